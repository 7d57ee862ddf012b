"""The LSTM language model (Hochreiter and Schmidhuber 1997; Sundermeyer et al. 2012).

    iₜ, fₜ, oₜ = σ(W[xₜ, hₜ₋₁] + b)       the input, forget and output gates
    cₜ = fₜ ⊙ cₜ₋₁ + iₜ ⊙ tanh(W′[xₜ, hₜ₋₁] + b′)
    hₜ = oₜ ⊙ tanh(cₜ)
    P = softmax(Uhₜ + c)

The state starts afresh with each line or document, and in a long one with each window of `context`
tokens.
"""

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from lmlab.neural import (
    ContextLength,
    DropoutRate,
    EmbedDim,
    NeuralLanguageModel,
    Prefixes,
    Reader,
)

if TYPE_CHECKING:
    from torch import nn


class Lstm(NeuralLanguageModel):
    """A recurrent network with gated memory."""

    base_rate: ClassVar[float] = 0.018

    embed_dim: EmbedDim = None
    hidden: int | None = Field(None, ge=1, le=8192, description="The width of the state.")
    layers: int = Field(1, ge=1, le=16, description="LSTMs on top of each other.")
    dropout: DropoutRate = 0.1
    context: ContextLength = None
    train_context: int | None = Field(
        None, ge=1, le=8192, description="A shorter context for training, which is quicker."
    )

    def lengths(self) -> dict[str, int]:
        return {"context": 256}

    def widths(self, size: int) -> dict[str, int]:
        return {"embed_dim": max(size // 2, 1), "hidden": size}

    def reader(self) -> Reader:
        assert self.context
        return Prefixes(self.context, training_length=self.train_context)

    def network(self, vocabulary_size: int) -> "nn.Module":
        from lmlab_plugins.language_models.networks import LstmNetwork

        assert self.embed_dim and self.hidden
        return LstmNetwork(vocabulary_size, self.embed_dim, self.hidden, self.layers, self.dropout)
