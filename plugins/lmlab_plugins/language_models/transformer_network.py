"""The torch modules of `transformer`, whose docstring has their formulas."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lmlab.neural import Dropout
from lmlab_plugins.language_models.networks import State

_SLOWEST_TURN = 1 / 1000  # radians for each position
_SHORT = 128  # up to this length, torch's fused attention is the slower one on a CPU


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
        modern: bool,
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, embed_dim)
        self.positions = None if modern else nn.Embedding(context, embed_dim)
        self.dropout = Dropout(dropout)
        block = ModernBlock if modern else ClassicBlock
        self.blocks = nn.ModuleList(block(embed_dim, hidden, heads, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(embed_dim)

    def forward(self, ids: Tensor) -> Tensor:  # (batch, time)
        return self.advance(ids, None)[0]

    def advance(self, ids: Tensor, state: State | None) -> tuple[Tensor, State]:
        """The state is the blocks' own, one after another. After one, `ids` is a single token."""
        x, new_state = self.embedding(ids), []
        if self.positions is not None:
            x = x + self.positions.weight[_length(state) :][: ids.shape[1]]
        x, each = self.dropout(x), len(state or ()) // len(self.blocks)
        for index, block in enumerate(self.blocks):
            x, own = block(x, state and state[each * index : each * (index + 1)])
            new_state += own
        return self.norm(x), new_state  # (batch, time, embed_dim)


class ModernBlock(nn.Module):
    """Its state is the keys, the values, and the last input of each of its two halves."""

    def __init__(self, width: int, hidden: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.attention_in = nn.Linear(width, 3 * width, bias=False)
        self.attention_out = nn.Linear(width, width, bias=False)
        self.up = nn.Linear(width, hidden, bias=False)
        self.down = nn.Linear(hidden, width, bias=False)
        self.attention_shift, self.up_shift = Shift(width), Shift(width)
        self.dropout = Dropout(dropout)
        for output in self.attention_out, self.down:  # so that the block begins as the identity
            nn.init.zeros_(output.weight)

    def forward(self, x: Tensor, state: State | None) -> tuple[Tensor, State]:
        shifted, first = self.attention_shift(x, state[2] if state else None)
        queries_and_keys, v = _by_head(self.attention_in(shifted), self.heads).split([2, 1])
        q, k = rotate(queries_and_keys, _length(state))
        mixed, keys_and_values = _attend(q, k, v[0], state)
        x = x + self.dropout(self.attention_out(mixed))
        shifted, second = self.up_shift(x, state[3] if state else None)
        x = x + self.dropout(self.down(functional.gelu(self.up(shifted))))
        return x, [*keys_and_values, first, second]


class ClassicBlock(nn.Module):
    """Its state is the keys and the values."""

    def __init__(self, width: int, hidden: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.attention_in = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.attention_out = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width)
        )
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, state: State | None) -> tuple[Tensor, State]:
        q, k, v = _by_head(self.attention_in(x), self.heads)
        mixed, keys_and_values = _attend(q, k, v, state)
        x = x + self.dropout(self.attention_out(mixed))
        return x + self.dropout(self.feed_forward(x)), keys_and_values


class Shift(nn.Module):
    """Normalises each position, and blends it with the one before by a learned share."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.share = nn.Parameter(torch.full((width,), 0.5))

    def forward(self, x: Tensor, before: Tensor | None) -> tuple[Tensor, Tensor]:
        """Also returns the next call's `before`."""
        x = functional.layer_norm(x, x.shape[-1:])
        if before is None:
            before = functional.pad(x, (0, 0, 1, -1))
        return torch.lerp(x, before, self.share), x[:, -1:]


def rotate(x: Tensor, first: int) -> Tensor:
    """Turn each pair of units of (…, time, width) by an angle in proportion to its position, which
    counts from `first`. Unit i is paired with the i-th from the end."""
    length, width = x.shape[-2:]
    speeds = _SLOWEST_TURN ** (torch.arange(width // 2) / max(width // 2, 1))
    speeds = torch.cat([speeds, torch.zeros(width % 2), -speeds.flip(0)])
    angles = torch.outer(torch.arange(first, first + length), speeds).to(x.device)
    return torch.addcmul(x * angles.cos(), x.flip(-1), angles.sin())


def _length(state: State | None) -> int:
    """How many tokens have been read."""
    return state[0].shape[2] if state else 0


def _by_head(projected: Tensor, heads: int) -> Tensor:
    """From (batch, time, 3 · width) to (3, batch, heads, time, width ÷ heads)."""
    return projected.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4).contiguous()


def _attend(q: Tensor, k: Tensor, v: Tensor, state: State | None) -> tuple[Tensor, State]:
    """(batch, time, width) from each position and those before; and all keys and values so far."""
    length, width = q.shape[2:]
    if state:
        k, v = torch.cat([state[0], k], 2), torch.cat([state[1], v], 2)
    if state or length > _SHORT or not q.is_cpu:
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=not state)
    else:
        future = q.new_full((length, length), -torch.inf).triu(1)
        scores = torch.baddbmm(future, q.flatten(0, 1), k.flatten(0, 1).mT, alpha=width**-0.5)
        mixed = scores.softmax(-1).unflatten(0, q.shape[:2]) @ v
    return mixed.transpose(1, 2).flatten(2), [k, v]
