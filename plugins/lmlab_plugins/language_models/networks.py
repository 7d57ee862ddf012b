"""The modules of `fixed-window` and `lstm`, apart from their options so that those need no torch.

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
