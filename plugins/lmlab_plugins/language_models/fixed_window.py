"""The fixed-window language model (Bengio et al. 2003, A Neural Probabilistic Language Model).

    x = the concatenated embeddings of the last `window` tokens
    h = tanh(Wx + b)
    P = softmax(Uh + c), or softmax(Uh + Dx + c) with direct connections

Similar tokens get similar embeddings, so an unseen context still gets a good prediction. Nothing
before the window can matter.
"""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from lmlab.neural import (
    Clip,
    DropoutRate,
    EmbedDim,
    LearningRate,
    NeuralLanguageModel,
    Reader,
    Windows,
)

if TYPE_CHECKING:
    from torch import nn


class FixedWindow(NeuralLanguageModel):
    """A feed-forward network over the embeddings of the last few tokens."""

    window: int = Field(4, ge=1, le=256, description="The tokens that a prediction sees.")
    embed_dim: EmbedDim = 96
    hidden: int = Field(128, ge=1, le=16_384, description="Units in the hidden layer.")
    activation: Literal["tanh", "relu", "gelu"] = Field(
        "tanh", description="The hidden layer's non-linearity."
    )
    dropout: DropoutRate = 0.05
    direct: bool = Field(False, description="Also connect the embeddings to the softmax directly.")
    lr: LearningRate = 0.015  # much lower, and weight decay keeps tanh in its linear range
    clip: Clip = 0.0

    def reader(self) -> Reader:
        return Windows(self.window)

    def network(self, vocabulary_size: int) -> "nn.Module":
        from lmlab_plugins.language_models.networks import FixedWindowNetwork

        return FixedWindowNetwork(self, vocabulary_size)
