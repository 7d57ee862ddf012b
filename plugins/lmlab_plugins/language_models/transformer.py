"""A small causal transformer (Vaswani et al. 2017), with each block's input normalised.

x = the token's embedding + its position's
x += attention(norm(x)),  attention = softmax(QKᵀ ÷ √d) V over the positions so far
x += W₂ gelu(W₁ norm(x))
P = softmax(U norm(x) + c)
"""

from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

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


class Transformer(NeuralLanguageModel):
    """Layers of attention over all the earlier tokens of the line."""

    embed_dim: EmbedDim = 64
    layers: int = Field(2, ge=1, le=48, description="Blocks of attention and feed-forward layers.")
    heads: int = Field(4, ge=1, le=64, description="Attention heads; they share out embed_dim.")
    dropout: DropoutRate = 0.05
    context: ContextLength = 256

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.embed_dim % self.heads:
            raise ValueError(f"embed_dim={self.embed_dim} must be a multiple of heads={self.heads}")
        return self

    def reader(self) -> Reader:
        return Prefixes(self.context)

    def network(self, vocabulary_size: int) -> "nn.Module":
        from lmlab_plugins.language_models.networks import TransformerNetwork

        return TransformerNetwork(self, vocabulary_size)
