"""Writing a trie as an ARPA file.

An interpolated model has an exact back-off form: a listed n-gram gets its whole probability,
lower orders included, and its context keeps the same back-off weight.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import lmlab
from lmlab import START, Array, Strings, Unfit, Vocabulary, kernel
from lmlab.trie import Trie

_BLOCK = 1 << 15
_NUMBER = 12  # bytes, at most: -99.1234567 and a separator
u64 = np.uint64


def write(path: Path, trie: Trie, vocabulary: Vocabulary, threads: int) -> None:
    if trie.rule == "top-order" and trie.order > 1:
        raise Unfit("mle and add-k have no exact back-off form; choose another smoothing for ARPA")
    if trie.rule == "back-off":
        raise Unfit("this model was read from an ARPA file; use that file")
    names = Strings.of(vocabulary.names())
    with lmlab.create_binary(path) as file:
        file.write(b"\\data\\\n")
        for n, level in enumerate(trie.levels, 1):
            file.write(b"ngram %d=%d\n" % (n, len(level.tokens)))
        for text in _sections(trie, names, threads):
            file.write(text)
        file.write(b"\n\\end\\\n")


def _sections(trie: Trie, names: Strings, threads: int) -> Iterator[bytes | memoryview]:
    lengths = names.lengths
    # Of the level above: each n-gram's probability, and its node without its first token.
    above, above_suffixes = np.array([trie.uniform]), np.zeros(1, np.int32)

    def lines(task: tuple[int, int, Array, Array]) -> memoryview:
        n, first, probabilities, suffixes = task
        level, share = trie.levels[n], trie.shares[n]
        block = slice(first, min(first + _BLOCK, len(level.tokens)))
        ids, parents = trie.ngrams(n + 1, block.start, block.stop)
        if n > 1:
            suffixes[block] = trie.levels[n - 1].children(above_suffixes[parents], ids[-1])
        else:
            suffixes[block] = ids[-1] * n
        shorter = _backoffs(trie, n, parents) * above[suffixes[block]]
        probabilities[block] = exact = share * level.weights[block] + shorter
        exact[ids[-1] == START] = 0
        backoffs = _backoffs(trie, n + 1, block) if n + 1 < trie.order else np.ones(len(exact))
        text = np.empty(lengths[ids].sum() + len(exact) * (n + 1 + 2 * _NUMBER), np.uint8)
        size = _format(_log10(exact), ids, _log10(backoffs), names.data, names.offsets, text)
        return text[:size].data

    for n, level in enumerate(trie.levels):
        yield b"\n\\%d-grams:\n" % (n + 1)
        size = len(level.tokens)
        made = np.empty(size, np.float32), np.empty(size, np.int32)
        tasks = [(n, first, *made) for first in range(0, size, _BLOCK)]
        yield from lmlab.thread_map(lines, tasks, threads)
        above, above_suffixes = made


def _backoffs(trie: Trie, n: int, contexts: Array | slice) -> Array:
    share = trie.shares[n]
    return 1 - share + share * trie.levels[n].backoffs[contexts].astype(np.float64)


def _log10(values: Array) -> Array:
    """In units of 1e-7. By convention, -99 stands for the logarithm of 0."""
    return np.rint(np.log10(np.maximum(values, 1e-99)) * 1e7).astype(np.int64)


@kernel
def _format(
    probabilities: Array, ids: Array, backoffs: Array, names: Array, offsets: Array, text: Array
) -> int:
    at = 0
    for line in range(len(probabilities)):
        at = _number(probabilities[line], text, at)
        for position in range(len(ids)):
            text[u64(at)] = 32 if position else 9
            at += 1
            token = ids[position, line]
            for i in range(offsets[u64(token)], offsets[u64(token + 1)]):
                text[u64(at)] = names[u64(i)]
                at += 1
        if backoffs[line]:
            text[u64(at)] = 9
            at = _number(backoffs[line], text, at + 1)
        text[u64(at)] = 10
        at += 1
    return at


@kernel
def _number(value: int, text: Array, at: int) -> int:
    text[u64(at)] = 45
    at += value < 0
    digits = np.uint32(abs(value))
    stop = at + 9 + (digits >= 100_000_000)
    for i in range(stop - 1, at - 1, -1):
        if i == stop - 8:
            text[u64(i)] = 46
        else:
            text[u64(i)] = 48 + digits % np.uint32(10)
            digits = np.uint32(digits // np.uint32(10))
    return stop
