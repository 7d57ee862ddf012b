"""The torch modules of the neural models, apart from their options so that those need no torch.

Each maps ids to features; the trainer adds the softmax.
"""

import torch
from torch import Tensor, nn

from lmlab.neural import Dropout

_ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU, "gelu": nn.GELU}


class FixedWindowNetwork(nn.Module):
    def __init__(
        self,
        vocabulary_size: int,
        window: int,
        embed_dim: int,
        hidden: int,
        activation: str,
        dropout: float,
        direct: bool,
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, embed_dim)
        self.hidden = nn.Linear(window * embed_dim, hidden)
        self.activation = _ACTIVATIONS[activation]()
        self.dropout = Dropout(dropout)
        self.direct = direct

    def forward(self, ids: Tensor) -> Tensor:  # (batch, window)
        x = self.dropout(self.embedding(ids).flatten(1))  # (batch, window · embed_dim)
        h = self.dropout(self.activation(self.hidden(x)))  # (batch, hidden)
        return torch.cat([h, x], 1) if self.direct else h  # Uh + Dx = [U D][h x]


class LstmNetwork(nn.Module):
    def __init__(
        self, vocabulary_size: int, embed_dim: int, hidden: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, embed_dim)
        widths = [embed_dim] + [hidden] * (layers - 1)
        self.layers = nn.ModuleList(nn.LSTM(width, hidden, batch_first=True) for width in widths)
        self.dropout = Dropout(dropout)
        for layer in self.layers:
            # An open forget gate lets early training reach far back (Gers et al. 2000).
            _, forget, _, _ = layer.get_parameter("bias_hh_l0").detach().chunk(4)
            forget.fill_(1.0)

    def forward(self, ids: Tensor) -> Tensor:  # (batch, time)
        x = self.dropout(self.embedding(ids))
        for layer in self.layers:
            x = self.dropout(layer(x)[0])  # (batch, time, hidden)
        return x


class TransformerNetwork(nn.Module):
    def __init__(
        self,
        vocabulary_size: int,
        context: int,
        embed_dim: int,
        hidden: int,
        layers: int,
        heads: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, embed_dim)
        self.positions = nn.Embedding(context, embed_dim)
        self.dropout = Dropout(dropout)
        self.blocks = nn.Sequential(
            *(Block(embed_dim, hidden, heads, dropout) for _ in range(layers))
        )
        self.norm = nn.LayerNorm(embed_dim)

    def forward(self, ids: Tensor) -> Tensor:  # (batch, time)
        x = self.embedding(ids) + self.positions.weight[: ids.shape[1]]
        return self.norm(self.blocks(self.dropout(x)))  # (batch, time, embed_dim)


class Block(nn.Module):
    def __init__(self, width: int, hidden: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.attention_in = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.attention_out = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width)
        )
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        projected = self.attention_in(x).unflatten(2, (3, self.heads, -1))
        q, k, v = projected.permute(2, 0, 3, 1, 4)  # each (batch, heads, time, width ÷ heads)
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.dropout(self.attention_out(mixed.transpose(1, 2).flatten(2)))
        return x + self.dropout(self.feed_forward(x))
