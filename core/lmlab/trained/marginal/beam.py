"""Summing over a lattice for any model, by following the likeliest tokenizations token by token.

The usual tokens are always followed. The others are detours from them, and only a few are kept:

- `sample` keeps them at random, and divides each weight by the chance that it was kept (priority
  sampling, Duffield et al. 2007). That is importance sampling, so its sums are unbiased.
- `search` keeps the best. A detour that has taken the usual tokens again for a while is merged
  with them, so that old variants don't crowd out new ones in a long passage.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array, kernel
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.data.tokens import END, UNKNOWN, Contexts
from lmlab.trained.marginal.lattice import Lattice, members

_WIDTH = 32  # of `search`
_MERGE_AFTER = 4  # usual tokens in a row
# As shares of a line's best path. Below them, `search` drops a path and `sample` may.
_NEGLIGIBLE, _SMALL = 1e-5, 1e-3
_CELLS = 1 << 23  # the most probabilities in one step


class _Paths(NamedTuple):
    """Beginnings of tokenizations, each with the same number of tokens."""

    lines: Array
    positions: Array
    weights: Array  # log-probabilities
    origins: Array
    """The position where it left the usual tokens. If it hasn't, its own."""
    agreed: Array
    """How many of its last tokens are usual ones."""

    def take(self, rows: Array) -> "_Paths":
        return _Paths(*(column[rows] for column in self))


class _Step(NamedTuple):
    paths: _Paths
    probabilities: Array  # (paths, vocabulary)
    longer: _Paths
    """Each path with each token that fits."""
    finished: Array
    """Which of those have ended, or are merged with the usual tokens."""


def sample(
    model: FittedLanguageModel, lattice: Lattice, width: int, rng: np.random.Generator
) -> Array:
    """By position, an estimate of the log-probability of the tokens that end there."""
    reached = np.full(lattice.lines[-1], -np.inf)
    for step in _steps(model, lattice, width, np.inf, rng):
        np.logaddexp.at(reached, step.longer.positions, step.longer.weights)
    return reached


def search(model: FittedLanguageModel, lattice: Lattice) -> tuple[Array, Array]:
    """The log-probability of each line; and by position, that of the prefix that is cut there."""
    usual, covered, merged = np.full(lattice.lines[-1], -np.inf), [], []
    for paths, probabilities, longer, finished in _steps(model, lattice, _WIDTH, _MERGE_AFTER):
        covers, rows = members(lattice.covers.offsets, paths.positions)
        cuts, lows, highs = (column[covers] for column in lattice.covers[1:])
        masses = _log_masses(probabilities, lattice.pieces.ids, rows, lows, highs)
        covered.append((cuts, paths.origins[rows], paths.weights[rows] + masses))
        is_usual = longer.origins == longer.positions
        usual[longer.positions[is_usual]] = longer.weights[is_usual]
        merged.append(longer.take(finished & ~is_usual)[1:4])
    positions, weights, origins = map(np.concatenate, zip(*merged, strict=True))
    order = np.argsort(positions, kind="stable")
    order = order[usual[positions[order]] > -np.inf]
    ratios = weights[order] - usual[positions[order]]
    gains = _gains(lattice.lines, positions[order], origins[order], ratios)
    cuts, origins, weights = map(np.concatenate, zip(*covered, strict=True))
    prefixes = np.full(len(usual), -np.inf)
    np.logaddexp.at(prefixes, cuts, gains[origins] + weights)
    return (gains + usual)[lattice.ends], prefixes


def _steps(
    model: FittedLanguageModel,
    lattice: Lattice,
    width: int,
    merge_after: float,
    rng: np.random.Generator | None = None,
) -> Iterator[_Step]:
    usual_ids, par = _usual_path(lattice)
    by_length = np.argsort(lattice.usual.tokens.lengths, kind="stable")
    size = max(_CELLS // (width * len(lattice.pieces.vocabulary)), 1)
    for group in np.split(by_length, range(size, len(by_length), size)):
        edges, rows = members(lattice.offsets, lattice.lines[group])
        lines, zeros = group[rows], np.zeros(len(rows))
        paths = _Paths(lines, lattice.stops[edges], zeros, lattice.lines[lines] + 1, zeros)
        history = np.zeros((len(group) * max(width, 2), 16), np.int32)
        step, parents, length = model.stepper(), np.arange(len(rows)), 0
        while len(parents):
            starts = np.arange(len(parents)) * history.shape[1]
            probabilities = step(Contexts(history.ravel(), starts, starts + length), parents)
            edges, rows = members(lattice.offsets, paths.positions)
            ids, stops, before = lattice.ids[edges], lattice.stops[edges], paths.take(rows)
            with np.errstate(divide="ignore"):
                weights = before.weights + np.log(probabilities[rows, ids])
            weights += np.where(ids == UNKNOWN, lattice.spelling[before.positions], 0)
            agrees = ids == usual_ids[before.positions]
            is_usual = agrees & (before.origins == before.positions)
            origins, agreed = (
                np.where(is_usual, stops, before.origins),
                (before.agreed + 1) * agrees,
            )
            longer = _Paths(before.lines, stops, weights, origins, agreed)
            finished = (ids == END) | ((agreed >= merge_after) & ~is_usual)
            yield _Step(paths, probabilities, longer, finished)

            (going,) = np.nonzero(~finished & (is_usual | (weights > -np.inf)))
            priorities = (weights - par[stops])[going]
            kept, raised = _prune(longer.lines[going], priorities, is_usual[going], width, rng)
            kept = going[kept]
            paths, parents = longer.take(kept)._replace(weights=weights[kept] + raised), rows[kept]
            if length == history.shape[1]:
                history = np.pad(history, ((0, 0), (0, length)))
            needed = slice(model.first_token_needed(length), length)
            history[: len(kept), needed] = history[parents, needed]
            history[: len(kept), length] = ids[kept]
            length += 1


def _usual_path(lattice: Lattice) -> tuple[Array, Array]:
    """By position: the usual token that begins there, or -1; and about what the usual tokens
    score up to there, against which paths of different lengths can be compared."""
    tokens, stops = lattice.usual.tokens, lattice.usual_stops
    starts = np.append(0, stops[:-1])
    starts[tokens.prediction_offsets[:-1]] = lattice.lines[:-1] + 1
    ids = np.full(lattice.lines[-1], -1, np.int32)
    ids[starts] = tokens.targets()
    so_far = np.append(0, np.maximum(lattice.usual.total, -100).cumsum())
    known = np.stack([starts, stops], 1).ravel(), np.stack([so_far[:-1], so_far[1:]], 1).ravel()
    return ids, np.interp(np.arange(len(ids)), *known)


def _prune(
    lines: Array, priorities: Array, is_usual: Array, width: int, rng: np.random.Generator | None
) -> tuple[Array, Array]:
    """At most `width` paths of each line, and what to add to their weights. A line's paths are
    neighbours."""
    offsets = np.flatnonzero(np.diff(lines, prepend=-1, append=-1))
    if not len(lines):
        return offsets, priorities
    rows, firsts = ragged.row_of(offsets), offsets[:-1]
    best = np.maximum.reduceat(priorities, firsts)
    shares = np.where(is_usual, np.inf, priorities - np.where(np.isinf(best), 0, best)[rows])
    keys = shares + rng.exponential(size=len(shares)) if rng else shares
    ranked = keys[np.lexsort((-keys, rows))]
    bars = np.full(len(firsts), np.log(_SMALL if rng else _NEGLIGIBLE))
    full = np.diff(offsets) > width
    bars[full] = np.maximum(bars[full], ranked[firsts[full] + width])
    (kept,) = np.nonzero(keys > bars[rows])
    return kept, np.maximum(bars[rows[kept]] - shares[kept], 0)


@kernel
def _log_masses(probabilities: Array, ids: Array, rows: Array, lows: Array, highs: Array) -> Array:
    masses = np.zeros(len(rows))
    for i in range(len(rows)):
        for token in ids[lows[i] : highs[i]]:
            masses[i] += probabilities[rows[i], token]
    return np.log(masses)


@kernel
def _gains(lines: Array, positions: Array, origins: Array, ratios: Array) -> Array:
    """By position, the log of how many times likelier the text is with the detours that were
    merged up to there than with the usual tokens alone."""
    gains, detour = np.zeros(lines[-1]), 0
    for line in range(len(lines) - 1):
        gain = 0.0
        for position in range(lines[line], lines[line + 1]):
            while detour < len(positions) and positions[detour] == position:
                gain = np.logaddexp(gain, gains[origins[detour]] + ratios[detour])
                detour += 1
            gains[position] = gain
    return gains
