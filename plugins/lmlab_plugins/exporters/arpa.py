"""Writing a trie as an ARPA file.

An interpolated model has an exact back-off form: a listed n-gram gets its whole probability,
lower orders included, and its context keeps the same back-off weight.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lmlab import (
    START,
    Array,
    Exporter,
    FittedModel,
    FittedTokenizer,
    Strings,
    Unfit,
    Vocabulary,
    kernel,
)
from lmlab.arrays import index_type, thread_map
from lmlab.data import create_binary
from lmlab.trie import Trie
from lmlab_plugins.language_models.ngram.model import FittedNgram

_BLOCK = 1 << 15
_NUMBERS = 24  # bytes in a line, at most: twice -99.1234567 and a separator
_PADDING = 8
u64 = np.uint64


class Arpa(Exporter):
    """An n-gram model as an ARPA file. A name ending in .gz, .bz2 or .xz is compressed."""

    def write(self, path: Path, tokenizer: FittedTokenizer, model: FittedModel) -> None:
        if not isinstance(model, FittedNgram):
            raise Unfit("only an n-gram model has an ARPA form")
        _write(path, model.trie, tokenizer.vocabulary, model.context.threads)


def _write(path: Path, trie: Trie, vocabulary: Vocabulary, threads: int) -> None:
    if trie.rule == "top-order" and trie.order > 1:
        raise Unfit("mle and add-k have no exact back-off form; choose another smoothing for ARPA")
    if trie.rule == "back-off":
        raise Unfit("this model was read from an ARPA file; use that file")
    names = Strings.of([*vocabulary.names(), " " * _PADDING])
    with create_binary(path) as file:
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
        backoffs = np.zeros(len(exact), np.int64)
        if n + 1 < trie.order:
            backoffs = _log10(_backoffs(trie, n + 1, block))
        text = np.empty(lengths[ids].sum() + len(exact) * (n + 1 + _NUMBERS), np.uint8)
        size = _format(_log10(exact), ids, backoffs, names.data, names.offsets, text)
        return text[:size].data

    for n, level in enumerate(trie.levels):
        yield b"\n\\%d-grams:\n" % (n + 1)
        size = len(level.tokens)
        made = np.empty(size, np.float32), np.empty(size, index_type(size))
        tasks = [(n, first, *made) for first in range(0, size, _BLOCK)]
        yield from thread_map(lines, tasks, threads)
        above, above_suffixes = made


def _backoffs(trie: Trie, n: int, contexts: Array | slice) -> Array:
    share = trie.shares[n]
    return 1 - share + share * trie.levels[n].backoffs[contexts].astype(np.float64)


def _log10(values: Array) -> Array:
    """In units of 1e-7. By convention, -99 stands for the logarithm of 0."""
    return np.rint(np.log(np.maximum(values, 1e-99)) * (1e7 / np.log(10))).astype(np.int64)


@kernel
def _format(
    probabilities: Array, ids: Array, backoffs: Array, names: Array, offsets: Array, text: Array
) -> int:
    at = 0
    for line in range(len(probabilities)):
        for is_backoff in range(1 + (backoffs[line] != 0)):
            value = backoffs[line] if is_backoff else probabilities[line]
            text[u64(at)] = 45  # the minus sign stays only if it is needed, as does the tens digit
            at += value < 0
            whole, digits = u64(abs(value)) // u64(10**7), u64(abs(value)) % u64(10**7)
            text[u64(at)] = u64(48) + whole // u64(10)
            at += int(whole >= 10)
            text[u64(at)], text[u64(at + 1)] = u64(48) + whole % u64(10), 46
            for i in range(7):
                text[u64(at + 8 - i)] = u64(48) + digits % u64(10)
                digits //= u64(10)
            text[u64(at + 9)] = 9
            at += 10
            for position in range(0 if is_backoff else len(ids)):
                token = u64(ids[position, line])
                start, size = offsets[token], offsets[token + u64(1)] - offsets[token]
                for i in range(_PADDING):  # a fixed count is faster; the surplus is overwritten
                    text[u64(at + i)] = names[u64(start + i)]
                for i in range(_PADDING, size):
                    text[u64(at + i)] = names[u64(start + i)]
                text[u64(at + size)] = 32
                at += size + 1
            text[u64(at - 1)] = 9
        text[u64(at - 1)] = 10
    return at
