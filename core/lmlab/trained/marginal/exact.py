"""The exact sum over a lattice for an n-gram model, by the forward algorithm.

Tokenizations that reach one position with the same longest stored context have the same future,
so they are one state:

    α(state) = Σ α(earlier state) · P(token | earlier state)

The states are found one order at a time. Each links to its next shorter context, whose
probabilities the trie's recursion turns into its own.
"""

from typing import NamedTuple

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array, kernel
from lmlab.data.tokens import END, START, UNKNOWN
from lmlab.trained.marginal.lattice import Lattice, members
from lmlab.trie.model import MAX_ORDER, Trie

_WINDOW = 1 << 14  # positions whose states are held at once
_NODE_BITS = 36  # a key holds a position, a depth and a node


class _States(NamedTuple):
    positions: Array
    names: Array
    """The order and node of the context, which tell it from the others at its position."""
    offsets: Array  # into its position's edges
    scores: Array  # by edge
    targets: Array  # by edge: the state that it leads to
    masses: Array  # by cover of its position


def forward(trie: Trie, lattice: Lattice) -> tuple[Array, Array]:
    """By position: the log-probability of the tokens that end there; and of the prefix, if it is
    a cut."""
    size = int(lattice.lines[-1])
    reached, prefixes = np.full((2, size), -np.inf)
    longest = int((lattice.stops - ragged.row_of(lattice.offsets)).max())
    step = max(_WINDOW, longest * trie.order)
    begins = np.zeros(size, np.bool_)
    begins[lattice.lines[:-1]] = True
    waiting, values = np.empty(0, np.int64), np.empty(0)  # states that the last window led to
    for first in range(0, size, step):
        stop = min(first + step, size)
        lead = max(first - longest * (trie.order - 1), 0)
        states = _states(trie, lattice, lead, min(stop + longest, size))
        positions = states.positions
        keys = (positions - first) * (MAX_ORDER << _NODE_BITS) + states.names
        order = np.argsort(keys)
        alpha = np.where(begins[positions], 0, -np.inf)
        alpha[order[np.searchsorted(keys[order], waiting)]] = values
        inside = order[slice(*np.searchsorted(positions[order], [first, stop]))]
        _propagate(inside, states.offsets, states.scores, states.targets, alpha)
        np.logaddexp.at(reached, positions[inside], alpha[inside])

        covers, rows = members(lattice.covers.offsets, positions)
        live = ((first <= positions) & (positions < stop))[rows]
        np.logaddexp.at(
            prefixes, lattice.covers.cuts[covers[live]], (alpha[rows] + states.masses)[live]
        )
        ahead = (positions >= stop) & (alpha > -np.inf) & ~begins[positions]
        waiting, values = keys[ahead] - (stop - first) * (MAX_ORDER << _NODE_BITS), alpha[ahead]
    return reached, prefixes


def _states(trie: Trie, lattice: Lattice, first: int, stop: int) -> _States:
    """Those of a range of positions. The first ones are the empty context at each position."""
    positions, nodes = np.arange(first, stop), np.zeros(stop - first, np.int32)
    links, from_start = None, np.zeros(stop - first, np.bool_)
    edge_table, cover_table = _Table(lattice.offsets), _Table(lattice.covers.offsets)
    targets, by_order = np.empty(0, np.int64), []
    count = 0
    for depth, level in enumerate(trie.levels):
        count += len(positions)
        edges, rows, linked = edge_table.add_rows(positions, links)
        ids, stops = lattice.ids[edges], lattice.stops[edges]
        found = level.children(nodes[rows], ids) if depth else ids
        shorter = edge_table.values[linked] if depth else np.full(len(ids), trie.uniform)
        edge_table.extend(trie.lengthen(depth, nodes[rows], found, shorter))

        covers, owners, linked_covers = cover_table.add_rows(positions, links)
        if len(covers):
            lows, highs = lattice.covers.lows[covers], lattice.covers.highs[covers]
            uniform = (highs - lows) * trie.uniform
            shorter = cover_table.values[linked_covers] if depth else uniform
            sums = level.range_sums(nodes[owners], lattice.pieces.ranks, lows, highs)
            cover_table.extend(trie.lengthen_mass(depth, nodes[owners], sums, shorter, uniform))

        # Under `top-order`, a context that is shorter than the line allows is an unseen one.
        unseen = ~from_start & (trie.rule == "top-order" and depth < trie.order - 1)
        by_order.append((positions, (depth << _NODE_BITS) + nodes.astype(np.int64), unseen))
        leads = targets[linked] if depth else np.where(stops < stop, stops - first, -1)
        (longer,) = np.nonzero((found >= 0) & (ids != END) & (stops < stop))
        longer = longer[: len(longer) if depth < trie.order - 1 else 0]
        positions, nodes, links = stops[longer], found[longer], leads[longer]
        from_start = from_start[rows[longer]] | (ids[longer] == START)
        leads[longer] = count + np.arange(len(longer))
        targets = np.append(targets, leads)
        if not len(longer):
            break

    positions, names, unseen = map(np.concatenate, zip(*by_order, strict=True))
    edges, rows = members(lattice.offsets, positions)
    covers, owners = members(lattice.covers.offsets, positions)
    sizes = lattice.covers.highs[covers] - lattice.covers.lows[covers]
    with np.errstate(divide="ignore"):
        scores = np.log(np.where(unseen[rows], trie.uniform, edge_table.values))
        masses = np.log(np.where(unseen[owners], sizes * trie.uniform, cover_table.values))
    ids = lattice.ids[edges]
    scores[ids == START] = 0
    scores[ids == UNKNOWN] += lattice.spelling[positions[rows[ids == UNKNOWN]]]
    return _States(positions, names, edge_table.offsets, scores, targets, masses)


class _Table:
    """A row for each state, with a probability for each edge or cover of its position."""

    def __init__(self, by_position: Array) -> None:
        self._by_position = by_position
        self.offsets, self.values = np.zeros(1, np.int64), np.empty(0)

    def add_rows(self, positions: Array, links: Array | None) -> tuple[Array, Array, Array]:
        """For each new cell: its edge or cover, its row among these, and the same cell in the row
        of the linked state."""
        items, rows = members(self._by_position, positions)
        starts = self._by_position[positions]
        linked = items if links is None else items + (self.offsets[links] - starts)[rows]
        lengths = self._by_position[positions + 1] - starts
        self.offsets = np.append(self.offsets, self.offsets[-1] + lengths.cumsum())
        return items, rows, linked

    def extend(self, values: Array) -> None:
        self.values = np.append(self.values, values)


@kernel
def _propagate(order: Array, offsets: Array, scores: Array, targets: Array, alpha: Array) -> None:
    for state in order:
        if alpha[state] > -np.inf:
            for edge in range(offsets[state], offsets[state + 1]):
                target = targets[edge]
                alpha[target] = np.logaddexp(alpha[target], alpha[state] + scores[edge])
