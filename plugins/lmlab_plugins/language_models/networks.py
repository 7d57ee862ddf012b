"""The torch modules of the neural models, apart from their options so that those need no torch.

Each maps ids to features; the trainer adds the softmax. For generation, `advance` reads on from a
state: a list of tensors with one row for each line.
"""

import torch
from torch import Tensor, nn

from lmlab.neural import Dropout

State = list[Tensor]
_ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU, "gelu": nn.GELU}


class FixedWindowNetwork(nn.Module):
    def __init__(
        self,
        vocabulary_size: int,
        window: float,
        embed_dim: int,
        hidden: int,
        activation: str,
        dropout: float,
        direct: bool,
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, embed_dim)
        self.hidden = nn.Linear(round(window * embed_dim), hidden)
        self.activation = _ACTIVATIONS[activation]()
        self.dropout = Dropout(dropout)
        self.direct = direct

    def forward(self, ids: Tensor) -> Tensor:  # (batch, window)
        x = self.embedding(ids).flatten(1)
        if x.shape[1] > self.hidden.in_features:  # the window holds part of its oldest token
            x = x[:, -self.hidden.in_features :]
        x = self.dropout(x)  # (batch, window · embed_dim)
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
        return self.advance(ids, None)[0]

    def advance(self, ids: Tensor, state: State | None) -> tuple[Tensor, State]:
        x, new_state = self.dropout(self.embedding(ids)), []
        for index, layer in enumerate(self.layers):
            memory = state and (state[2 * index][None], state[2 * index + 1][None])
            x, (h, c) = layer(x, memory)  # (batch, time, hidden)
            x = self.dropout(x)
            new_state += [h[0], c[0]]
        return x, new_state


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
        self.blocks = nn.ModuleList(Block(embed_dim, hidden, heads, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(embed_dim)

    def forward(self, ids: Tensor) -> Tensor:  # (batch, time)
        return self.advance(ids, None)[0]

    def advance(self, ids: Tensor, state: State | None) -> tuple[Tensor, State]:
        """The state is each block's keys and values. After one, `ids` is a single token."""
        read, new_state = state[0].shape[2] if state else 0, []
        x = self.dropout(self.embedding(ids) + self.positions.weight[read : read + ids.shape[1]])
        for index, block in enumerate(self.blocks):
            x, keys_and_values = block(x, state and state[2 * index : 2 * index + 2])
            new_state += keys_and_values
        return self.norm(x), new_state  # (batch, time, embed_dim)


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

    def forward(self, x: Tensor, earlier: State | None) -> tuple[Tensor, State]:
        # x is (batch, time, width)
        projected = self.attention_in(x).unflatten(2, (3, self.heads, -1))
        q, k, v = projected.permute(2, 0, 3, 1, 4)  # each (batch, heads, time, width ÷ heads)
        if earlier:
            k, v = torch.cat([earlier[0], k], 2), torch.cat([earlier[1], v], 2)
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=not earlier)
        x = x + self.dropout(self.attention_out(mixed.transpose(1, 2).flatten(2)))
        return x + self.dropout(self.feed_forward(x)), [k, v]
