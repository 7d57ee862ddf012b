"""The fixed-window language model (Bengio et al. 2003, A Neural Probabilistic Language Model).

    x = the concatenated embeddings of the last `window` tokens
    h = tanh(Wx + b)
    P = softmax(Uh + c), or softmax(Uh + Dx + c) with direct connections

Similar tokens get similar embeddings, so an unseen context still gets a good prediction. Nothing
before the window can matter.
"""

import math
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import Field

from lmlab.neural import (
    Clip,
    DropoutRate,
    EmbedDim,
    NeuralLanguageModel,
    Reader,
    Windows,
)

if TYPE_CHECKING:
    from torch import nn

_WINDOW_CHARACTERS = 22


class FixedWindow(NeuralLanguageModel):
    """A feed-forward network over the embeddings of the last few tokens."""

    base_rate: ClassVar[float] = 0.015  # much lower, and weight decay keeps tanh linear

    window: int | float | None = Field(
        None,
        ge=1,
        le=256,
        description="The tokens that a prediction sees; by default 22 characters' worth. With 4.5, "
        "it sees half of the fifth token's embedding.",
    )
    embed_dim: EmbedDim = None
    hidden: int | None = Field(None, ge=1, le=16_384, description="Units in the hidden layer.")
    activation: Literal["tanh", "relu", "gelu"] = Field(
        "tanh", description="The hidden layer's non-linearity."
    )
    dropout: DropoutRate = 0.05
    direct: bool = Field(False, description="Also connect the embeddings to the softmax directly.")
    clip: Clip = 0.0

    def for_text(self, characters: int, tokens: int, lines: int) -> Self:
        # With whole tokens, the network would change in a jump at some sizes of vocabulary.
        window = max(round(_WINDOW_CHARACTERS * tokens / characters, 2), 1)
        return super().for_text(characters, tokens, lines).with_defaults({"window": window})

    def widths(self, size: int) -> dict[str, int]:
        # A long window gets narrower embeddings, or they would leave nothing for the hidden layer.
        return {"embed_dim": max(int(1.5 * size / math.sqrt(self.window or 4)), 1), "hidden": size}

    def reader(self) -> Reader:
        assert self.window
        return Windows(math.ceil(self.window), self.window % 1 or 1)

    def network(self, vocabulary_size: int) -> "nn.Module":
        from lmlab_plugins.language_models.networks import FixedWindowNetwork

        assert self.window and self.embed_dim and self.hidden
        sizes = vocabulary_size, self.window, self.embed_dim, self.hidden
        return FixedWindowNetwork(*sizes, self.activation, self.dropout, self.direct)
