"""The loop behind BPE and its variants: count adjacent pairs of symbols, and merge one of them."""

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.base.errors import InputError
from lmlab.data.tokens import RESERVED, Tokens
from lmlab.subwords import merge_kernels as kernels
from lmlab.subwords import pair_tables
from lmlab.subwords.merge_kernels import MERGE, SPLIT

_PLACES_A_CALL = 1 << 16
_MOST_SYMBOLS = 1 << 26
_STEPS_A_CALL = 256  # Ctrl-C waits for a call
_MOST = np.iinfo(np.int32).max
_TOO_MUCH = "this is too much text to learn merges from; give the corpus a limit="


class MergeLoop:
    """Counted pre-tokens, as rows of symbols, with the count of every adjacent pair.

    A symbol is a token id. Row i of `rows` occurs `counts[i]` times. A step is a row
    of (kind, left, right, merged), whose kind is `MERGE` or `SPLIT`.
    """

    MERGE, SPLIT = MERGE, SPLIT

    def __init__(self, rows: Tokens, counts: Array) -> None:
        if len(rows.ids) > _MOST // 8 or counts.max(initial=0) > 2 * _MOST:
            raise InputError(_TOO_MUCH)
        if len(counts) != len(rows) or rows.ids.min(initial=RESERVED) < RESERVED:
            raise ValueError("a merge loop needs one count a row, and no reserved ids")
        self._offsets, counts = rows.offsets, counts.astype(np.int64, copy=False)
        self._sizes = np.zeros(1, pair_tables.SIZES)
        self._sizes[["pairs", "lists", "floor"]] = 1, 1, pair_tables.NO_FLOOR
        self._tokens, self._needed = self._sizes["tokens"], self._sizes["needed"]
        self._places = np.empty(len(rows.ids), pair_tables.PLACE)
        self._symbols = np.zeros(0, pair_tables.SYMBOL)
        self._pairs, self._slots = np.zeros(1, pair_tables.PAIR), np.zeros(2, np.int32)
        self._lists = np.empty(4 * len(rows.ids) + 1, np.int32)
        self._changes, self._heap = np.empty((0, 2), np.int32), np.empty((0, 2), np.int64)
        self._make_room(min(len(rows.ids), _PLACES_A_CALL), rows.ids.max(initial=RESERVED))
        for start in range(0, len(rows.ids), _PLACES_A_CALL):
            stop = min(start + _PLACES_A_CALL, len(rows.ids))
            while not pair_tables.add(self.state, rows.ids, rows.offsets, counts, start, stop):
                self._make_room_if_needed()

    def count(self, symbol: int) -> int:
        """How often the symbol occurs now."""
        return self._counts.item(symbol) if symbol < len(self._counts) else 0

    @property
    def tokens(self) -> int:
        """The length of the whole text now."""
        return self._tokens.item()

    def pop(self) -> tuple[int, int, int]:
        """The most frequent pair, as (left, right, count); the count is 0 if none is left. Of
        equal counts, the lowest symbols win. A pair is offered only once, unless it gains uses."""
        return kernels.pop_most_frequent(self.state)

    def merge(self, left: int, right: int, merged: int) -> int:
        """Replace the pair everywhere, from left to right. Returns how often it was replaced."""
        return self._step(MERGE, left, right, merged)

    def split(self, left: int, right: int, merged: int) -> int:
        """Undo that merge in all the uses of `merged` that are left, and return their number."""
        return self._step(SPLIT, left, right, merged)

    def replay(self, steps: Array) -> None:
        """Take all these steps, in order."""
        steps, done = np.ascontiguousarray(steps, np.int32).reshape(-1, 4), 0
        self._know(steps.view(np.uint32).max(initial=0))  # a negative one becomes too high
        while done < len(steps):
            done = kernels.replay(self.state, steps, done, min(done + _STEPS_A_CALL, len(steps)))
            self._make_room_if_needed()

    def run(self, symbol: int, stop: int) -> Array:
        """Plain BPE: merge the most frequent pair into each of the symbols from `symbol` to
        `stop`, for as long as there are pairs. Returns the steps."""
        steps, done = np.empty((max(stop - symbol, 0), 4), np.int32), 0
        self._know(stop)
        while done < len(steps):
            goal = min(done + _STEPS_A_CALL, len(steps))
            done = kernels.merge_most_frequent(self.state, steps, done, goal, symbol + done)
            if done < goal and not self._make_room_if_needed():
                break
        return steps[:done]

    def rows(self) -> Tokens:
        """The symbols of each pre-token now."""
        pairs = self._places["pair"]
        kept = np.flatnonzero(pairs)
        return Tokens(self._pairs["left"][pairs[kept]], np.searchsorted(kept, self._offsets))

    def _step(self, kind: int, left: int, right: int, merged: int) -> int:
        self._know((left | right | merged) & 0xFFFFFFFF)  # at least the highest of them
        while (uses := kernels.step(self.state, kind, left, right, merged)) < 0:
            self._make_room_if_needed()
        return uses

    def _know(self, symbol: int) -> None:
        if symbol >= len(self._symbols):
            self._make_room(0, symbol)

    def _make_room_if_needed(self) -> bool:
        if needed := self._needed.item():
            self._make_room(needed)
        return bool(needed)

    def _make_room(self, changing: int, symbol: int = 0) -> None:
        if symbol >= _MOST_SYMBOLS:
            raise ValueError(f"the symbols of a merge loop are from 0 to {_MOST_SYMBOLS - 1}")
        known = len(self._symbols)
        self._symbols = _grown(self._symbols, known, int(symbol) + 1)
        self._symbols["width"][known:], self._counts = 1, self._symbols["count"]
        pairs, lists, _, heap = self._sizes[0].item()[:4]
        if lists + 3 * changing > _MOST:
            raise InputError(_TOO_MUCH)
        new_pairs = min(changing, max(3 * len(self._symbols), _PLACES_A_CALL))
        self._pairs = _grown(self._pairs, pairs, pairs + new_pairs)
        self._lists = _grown(self._lists, lists, lists + 3 * changing)
        self._changes = _grown(self._changes, 0, changing)
        self._heap = _grown(self._heap, heap, max(heap + new_pairs, len(self._pairs)))
        if len(self._slots) < 2 * len(self._pairs):
            self._slots = np.zeros(2 * len(self._pairs), np.int32)
            pair_tables.rehash(self._pairs[:pairs], self._slots)
        self._sizes["needed"] = 0
        self.state = (
            *(self._sizes, self._places, self._pairs, self._slots, self._symbols),
            *(self._lists, self._changes, self._heap),
        )


def _grown(array: Array, used: int, size: int) -> Array:
    """With room for `size` rows. A new array's length is a power of two."""
    if size <= len(array):
        return array
    larger = np.zeros((1 << (size - 1).bit_length(), *array.shape[1:]), array.dtype)
    larger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)  # faster than field by field
    return larger
