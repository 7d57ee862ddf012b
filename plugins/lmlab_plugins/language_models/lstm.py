"""The LSTM language model (Hochreiter and Schmidhuber 1997; Sundermeyer et al. 2012).

    iₜ, fₜ, oₜ = σ(W[xₜ, hₜ₋₁] + b)       the input, forget and output gates
    cₜ = fₜ ⊙ cₜ₋₁ + iₜ ⊙ tanh(W′[xₜ, hₜ₋₁] + b′)
    hₜ = oₜ ⊙ tanh(cₜ)
    P = softmax(Uhₜ + c)

The state carries the whole line so far, and starts afresh with each line.
"""

from typing import TYPE_CHECKING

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

    embed_dim: EmbedDim = 64
    hidden: int = Field(128, ge=1, le=8192, description="The width of the state.")
    layers: int = Field(1, ge=1, le=16, description="LSTMs on top of each other.")
    dropout: DropoutRate = 0.1
    context: ContextLength = 256

    def reader(self) -> Reader:
        return Prefixes(self.context)

    def network(self, vocabulary_size: int) -> "nn.Module":
        from lmlab_plugins.language_models.networks import LstmNetwork

        return LstmNetwork(self, vocabulary_size)
