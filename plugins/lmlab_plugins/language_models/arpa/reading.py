"""From an ARPA file to a trie, in bounded memory and whatever the order of its lines.

One pass turns the lines into rows of ids, and deals those onto `piles` on disk. Then each pile
is sorted by itself (`sorting`), and appended to the trie's files.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from lmlab import END, START, Array, Context, InputError, Vocabulary
from lmlab.arrays import thread_map, unescape
from lmlab.trie import Trie
from lmlab_plugins.language_models.arpa import piles, sorting
from lmlab_plugins.language_models.arpa.budget import Budget
from lmlab_plugins.language_models.arpa.level_files import LevelFiles
from lmlab_plugins.language_models.arpa.parsing import Block, Reader
from lmlab_plugins.language_models.arpa.piles import Pile
from lmlab_plugins.language_models.arpa.word_cache import WordCache
from lmlab_plugins.language_models.arpa.words import Words

_PILE = 1 << 16  # rows that a pile should have, few enough to stay in the cache


def read(path: Path, encoding: str, context: Context) -> Trie:
    reader = Reader(path, encoding)
    blocks = iter(reader)
    words, taken = Words.read(path, blocks)
    budget, spilled = Budget.of(context, words), context.scratch / "arpa-rows"
    count = min(sum(reader.declared) // _PILE + 1, piles.MOST_PILES)
    try:
        tables = _tables(reader, chain(taken, blocks), words, budget.threads)
        dealt = piles.deal(tables, 0, _expected_shares(words), count, spilled, budget.threads)
        return _trie(dealt, len(reader.declared), words.vocabulary_size, budget, context.scratch)
    except sorting.Repeated as repeated:
        (ids,) = repeated.args
        names = Vocabulary.of(map(unescape, words.ordinary())).names()
        ngram = " ".join(names[token] for token in ids)
        raise InputError(f"{path} lists the {len(ids)}-gram '{ngram}' twice") from None
    finally:
        spilled.unlink(missing_ok=True)


def _expected_shares(words: Words) -> Array:
    """A guess at how many n-grams begin with each token. A bad one costs only time."""
    shares = words.by_id()[0].astype(np.float64)
    shares[START] = shares[END]  # it is never predicted, but occurs as often
    return shares + 0.1 / len(shares)


def _tables(reader: Reader, blocks: Iterable[Block], words: Words, threads: int) -> Iterator[Array]:
    """The rows of the 1-grams, and then those of each block."""
    cache = WordCache(words.names.strings(), words.ids, words.probabilities)

    def convert(block: Block) -> tuple[int, int, Array]:
        entries = block.parse()
        ids = cache.find(block.data, entries.starts, entries.stops)
        missed = np.flatnonzero(ids < 0)
        starts, stops = entries.starts[missed], entries.stops[missed]
        found = words.names.spans(block.data, starts, stops, add=False)
        lines = entries.lines[missed // block.order]
        block.require(found >= 0, lines, "a word is not among the 1-grams")
        ids[missed] = words.ids[found]
        rows = piles.rows_of(ids.reshape(-1, block.order), entries.probabilities, entries.backoffs)
        return block.order, len(entries.lines), rows

    yield piles.rows_of(np.arange(words.vocabulary_size, dtype=np.int32)[:, None], *words.by_id())
    counts = [len(words.ids)] + [0] * (len(reader.declared) - 1)
    for order, count, rows in thread_map(convert, blocks, threads):
        counts[order - 1] += count
        yield rows
    for order, (found, declared) in enumerate(zip(counts, reader.declared, strict=True), 1):
        if found != declared:
            problem = f"{found} {order}-grams end here, and the header says {declared}"
            raise InputError(f"{reader.path}, line {reader.heads[order]}: {problem}")


def _trie(dealt: list[Pile], order: int, size: int, budget: Budget, folder: Path) -> Trie:
    """`size` is that of the vocabulary."""

    def sort(pile: Pile) -> tuple[list[sorting.Nodes], int]:
        return sorting.sort(pile, size), pile.shared

    limit = min(budget.rows_in_pile(order), sorting.most_rows(size))
    small = (part for pile in dealt for part in piles.within(limit, pile, size))
    files = LevelFiles(folder, order, size)
    for levels, shared in thread_map(sort, small, budget.threads):
        files.append(levels, shared)
    return Trie(files.finish(), [1.0] * order, "back-off")
