"""All tokenizations of some lines, as a graph: a position for each byte, an edge for each token.

A line has three more positions: one before its start mark, one after its bytes and one after its
end. Unknown tokens stand only where the tokenizer put them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.base.errors import Unfit
from lmlab.data.tokens import END, START, UNKNOWN
from lmlab.data.vocabulary import Vocabulary
from lmlab.trained.cuts import Cuts
from lmlab.trained.marginal import lattice_kernels as kernels
from lmlab.trained.scoring import Scores


@dataclass(frozen=True, eq=False)
class SortedPieces:
    """A vocabulary in an order in which pieces that begin alike are neighbours."""

    vocabulary: Vocabulary
    ids: Array
    """By rank: the end, the pieces that begin with white space, the others, and unknown."""
    keys: Strings
    """By rank, the piece in `kernels.KEYS`."""

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "SortedPieces":
        keys = Strings(kernels.KEYS[vocabulary.pieces.data], vocabulary.pieces.offsets)
        filled = sorted(np.flatnonzero(keys.lengths).tolist(), key=list(keys).__getitem__)
        ids = np.array([END, *filled, UNKNOWN], np.int32)
        return cls(vocabulary, ids, keys.take(ids))

    @cached_property
    def ranks(self) -> Array:
        """By id. Those that spell nothing come after all others."""
        ranks = np.full(len(self.vocabulary), len(self.ids))
        ranks[self.ids] = np.arange(len(self.ids))
        return ranks

    @cached_property
    def boundaries(self) -> int:
        """How many ranks, from the first, close a word."""
        return 1 + int((self.keys.data[self.keys.offsets[1:-2]] < kernels.WHITE).sum())


class Covers(NamedTuple):
    """The tokens that lead from a position past a cut, each time a range of ranks."""

    offsets: Array  # by position
    cuts: Array
    lows: Array
    highs: Array


@dataclass(frozen=True, eq=False)
class Lattice:
    pieces: SortedPieces
    usual: Scores
    """The tokenizer's own tokens."""
    lines: Array  # offsets into the positions
    usual_stops: Array
    """By prediction, the position that it leads to."""
    offsets: Array  # by position, into the edges
    ids: Array  # by edge
    stops: Array  # by edge
    spelling: Array
    """By position: the log-probability of the text of the unknown token that begins there."""
    cuts: Array  # their positions
    covers: Covers

    @property
    def ends(self) -> Array:
        return self.lines[1:] - 1

    @classmethod
    def of(cls, pieces: SortedPieces, usual: Scores, cuts: Cuts | None = None) -> "Lattice":
        tokens, targets = usual.tokens, usual.tokens.targets()
        spelled = pieces.vocabulary.pieces_of(tokens)
        if not spelled.lengths.all():
            raise Unfit("tokenizations can't be summed, since some tokens spell nothing")
        bounds = spelled.offsets[tokens.offsets]
        lines = bounds + 3 * np.arange(len(bounds))
        size, firsts, lasts = int(lines[-1]), lines[:-1], lines[1:] - 2
        pads = np.concatenate([bounds[:-1], bounds[1:], bounds[1:]])
        keys = np.insert(kernels.KEYS[spelled.data].astype(np.int16), pads, kernels.NO_BYTE)
        lengths = np.insert(spelled.lengths, tokens.offsets[1:], 1)
        usual_stops = lengths.cumsum() + 2 * ragged.row_of(tokens.prediction_offsets) + 1
        unknown_stops = usual_stops[targets == UNKNOWN]
        unknown = unknown_stops - lengths[targets == UNKNOWN]
        spelling = np.zeros(size)
        spelling[unknown] = usual.spelling[targets == UNKNOWN]

        # Decoding drops a space that the tokenizer added, so tokens without it spell the same.
        added = (keys[firsts + 1] == kernels.SPACE) & (pieces.vocabulary.spacing == "prefix")
        bare = firsts[added & (keys[firsts + 2] != kernels.SPACE)]
        places, kinds = np.empty(0, np.int64), np.zeros(size, np.int8)
        if cuts:
            places = (firsts + 1 + added)[ragged.row_of(cuts.offsets)] + cuts.stops
            kinds[places] = np.where(cuts.closes_word, kernels.CLOSES_WORD, kernels.PLAIN)

        matches, crossing = kernels.match(keys, kinds, pieces.keys)
        matches[1] = pieces.ids[matches[1]]
        edges = _by_position(
            size,
            matches,
            (firsts, START, firsts + 1),
            (bare, START, bare + 2),
            (unknown, UNKNOWN, unknown_stops),
            (lasts, END, lasts + 1),
        )
        last = len(pieces.ids)
        closing = kinds[places] == kernels.CLOSES_WORD
        spaced = unknown[kinds[unknown] == kernels.CLOSES_WORD]  # so their text is a boundary
        at_cut = places, places, 0, np.where(closing, pieces.boundaries, last)
        covers = _by_position(size, crossing, at_cut, (spaced, spaced, last - 1, last))
        offsets, ids, stops = edges
        found = offsets, ids.astype(np.int32), stops
        return cls(pieces, usual, lines, usual_stops, *found, spelling, places, Covers(*covers))


def _by_position(size: int, *groups: Array | tuple[Array | int, ...]) -> list[Array]:
    """Groups of columns, joined and sorted by the first. That becomes offsets into the others."""
    parts = zip(*(np.broadcast_arrays(*group) for group in groups), strict=True)
    positions, *others = map(np.concatenate, parts)
    order = np.argsort(positions, kind="stable")
    return [ragged.offsets_of(np.bincount(positions, minlength=size)), *(c[order] for c in others)]


def members(offsets: Array, positions: Array) -> tuple[Array, Array]:
    """The edges or covers of these positions; and for each, which of the positions has it."""
    bounds = ragged.offsets_of(offsets[positions + 1] - offsets[positions])
    rows = ragged.row_of(bounds)
    return np.arange(bounds[-1]) + (offsets[positions] - bounds[:-1])[rows], rows
