"""Cutting by pieces alone: the longest match first, or the best sum of the pieces' scores."""

from typing import Any

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array, lean_kernel
from lmlab.arrays.strings import Strings
from lmlab.data.tokens import Tokens
from lmlab.subwords.containers import pair_key, pair_table, row_for

_BYTES_A_CALL = 1 << 20


class Matcher:
    """A trie of a vocabulary's pieces. Of two ids with the same bytes it takes the later, since
    vocabularies list their fallback bytes first. Every string that it gets must have some cut."""

    def __init__(self, pieces: Strings) -> None:
        self._lengths = pieces.lengths
        self._children = pair_table(len(pieces.data))  # from (node, byte); node 0 is the root
        self._ids = np.full(len(pieces.data) + 1, -1, np.int32)  # by node
        _insert(pieces.data, pieces.offsets, self._children, self._ids)

    def longest(self, strings: Strings) -> Tokens:
        """From the left, always the longest piece after which the rest can still be cut."""
        return self._cut(strings, np.zeros(0))

    def fewest(self, strings: Strings) -> Tokens:
        return self.likeliest(strings, np.full(len(self._lengths), -1.0))

    def likeliest(self, strings: Strings, scores: Array) -> Tokens:
        """Viterbi's cut. In a tie the later piece is the longer one, as in `tokenizers`."""
        return self._cut(strings, scores)

    def _cut(self, strings: Strings, scores: Array) -> Tokens:
        ids, lengths = np.empty(len(strings.data), np.int32), np.empty(len(strings), np.int64)
        places = int(strings.lengths.max(initial=0)) + 1
        trie, work = (self._children, self._ids), (np.empty(places, np.int32), np.empty(places))
        size = 0
        for start, stop in ragged.row_ranges(strings.offsets, _BYTES_A_CALL):
            part = strings.data, strings.offsets[start : stop + 1], lengths[start:stop]
            size = _cut_rows(*part, trie, self._lengths, scores, work, ids, size)
            if size < 0:
                raise ValueError("some text can't be cut into the vocabulary's pieces")
        return Tokens(ids[:size], ragged.offsets_of(lengths))


@lean_kernel
def _insert(data: Array, offsets: Array, children: Array, ids: Array) -> None:
    nodes = 1
    for piece in range(len(offsets) - 1):
        node = 0
        for byte in data[offsets[piece] : offsets[piece + 1]]:
            row = row_for(children, node, byte)
            if children[row, 1] < 0:
                children[row, 0], children[row, 1] = pair_key(node, byte), nodes
                nodes += 1
            node = children[row, 1]
        ids[node] = piece


@lean_kernel
def _longest(word: Array, trie: Any, chosen: Array) -> None:
    """`chosen[i]` becomes the piece that starts at i, or -1 if `word[i:]` has no cut."""
    children, ids = trie
    chosen[len(word)] = 0
    for start in range(len(word) - 1, -1, -1):
        chosen[start], node = -1, 0
        for at in range(start, len(word)):
            node = children[row_for(children, node, word[at]), 1]
            if node < 0:
                break
            if ids[node] >= 0 and chosen[at + 1] >= 0:
                chosen[start] = ids[node]


@lean_kernel
def _viterbi(word: Array, trie: Any, scores: Array, chosen: Array, best: Array) -> None:
    """`chosen[i]` becomes the last piece in the best cut of `word[:i]`, or -1 if it has none."""
    children, ids = trie
    for at in range(len(word) + 1):
        chosen[at], best[at] = -1, -np.inf
    chosen[0] = best[0] = 0
    for start in range(len(word)):
        node = 0
        for at in range(start, len(word)):
            node = children[row_for(children, node, word[at]), 1]
            if node < 0:
                break
            if ids[node] >= 0 and best[start] + scores[ids[node]] > best[at + 1]:
                chosen[at + 1], best[at + 1] = ids[node], best[start] + scores[ids[node]]


@lean_kernel
def _cut_rows(
    data: Array,
    offsets: Array,
    lengths: Array,
    trie: Any,
    widths: Array,
    scores: Array,
    work: Any,
    ids: Array,
    done: int,
) -> int:
    """Writes into `ids` from `done` on, and returns where they end; -1 if a row has no cut."""
    chosen, best = work
    for row in range(len(lengths)):
        word, first = data[offsets[row] : offsets[row + 1]], done
        if len(scores):
            _viterbi(word, trie, scores, chosen, best)
            at, goal, direction = len(word), 0, -1
        else:
            _longest(word, trie, chosen)
            at, goal, direction = 0, len(word), 1
        if chosen[at] < 0:
            return -1
        while at != goal:
            ids[done] = chosen[at]
            at += direction * widths[ids[done]]
            done += 1
        lengths[row] = done - first
        for i in range(lengths[row] // 2 if direction < 0 else 0):
            ids[first + i], ids[done - 1 - i] = ids[done - 1 - i], ids[first + i]
    return done
