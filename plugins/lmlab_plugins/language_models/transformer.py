"""A small causal transformer (Vaswani et al. 2017), with each block's input normalised.

    x = the token's embedding
    x += attention(shift(norm(x))),  attention = softmax(QKᵀ ÷ √d) V over the positions so far
    x += W₂ gelu(W₁ shift(norm(x)))
    P = softmax(U norm(x) + c)

Q and K are rotated by their positions (Su et al. 2021), and shift blends each position with the one
before it (Peng et al. 2023). `blocks=classic` has neither, and adds the position's embedding to x.
"""

from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import Field, model_validator

from lmlab.neural import (
    ContextLength,
    DropoutRate,
    EmbedDim,
    NeuralLanguageModel,
    OptimizerName,
    Prefixes,
    Reader,
)

if TYPE_CHECKING:
    from torch import nn


class Transformer(NeuralLanguageModel):
    """Layers of attention over all the earlier tokens of the line."""

    share_of_epochs: ClassVar[float] = 0.5

    blocks: Literal["modern", "classic"] | None = Field(
        None,
        description="modern, the default, has rotary positions and a token shift; classic has "
        "learned positions.",
    )
    embed_dim: EmbedDim = None
    hidden: int | None = Field(None, ge=1, le=16_384, description="The feed-forward layer's width.")
    layers: int = Field(2, ge=1, le=48, description="Blocks of attention and feed-forward layers.")
    heads: int = Field(2, ge=1, le=64, description="Attention heads; they share out embed_dim.")
    dropout: DropoutRate = 0.0
    optimizer: OptimizerName = "muon"
    context: ContextLength = None

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.embed_dim and self.embed_dim % self.heads:
            raise ValueError(f"embed_dim={self.embed_dim} must be a multiple of heads={self.heads}")
        return self

    def for_text(self, characters: int, tokens: int, lines: int) -> Self:
        # The choice is saved with the weights. Weights that were saved without it are classic.
        return super().for_text(characters, tokens, lines).with_defaults({"blocks": "modern"})

    def lengths(self) -> dict[str, int]:
        return {"context": 256}

    def widths(self, size: int) -> dict[str, int]:
        size = max(size, 4 * self.heads)
        return {"embed_dim": size // (4 * self.heads) * self.heads, "hidden": size}

    def reader(self) -> Reader:
        assert self.context
        return Prefixes(self.context)

    def network(self, vocabulary_size: int) -> "nn.Module":
        from lmlab_plugins.language_models.transformer_network import TransformerNetwork

        assert self.context and self.embed_dim and self.hidden
        sizes = vocabulary_size, self.context, self.embed_dim, self.hidden
        return TransformerNetwork(
            *sizes, self.layers, self.heads, self.dropout, self.blocks == "modern"
        )
