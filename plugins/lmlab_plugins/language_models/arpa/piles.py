"""N-grams that wait on disk, in piles that are small enough to sort.

An n-gram is a row of int32: its ids, then the bits of its probability and of its back-off. Rows
are dealt onto piles by their first token. A pile that is still too large is dealt again, by the
first token that its rows differ in. So the piles are consecutive ranges of the sorted n-grams.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lmlab import START, Array, kernel, ragged
from lmlab.arrays import thread_map

u64 = np.uint64
NUMBERS = 2  # columns after the ids
MOST_PILES = 256  # in one dealing; with more, each would be read in too many small parts
_RUN = 8 << 20  # bytes of rows that are dealt at once


@dataclass(frozen=True)
class Pile:
    path: Path
    parts: Array  # (parts, 3), by rising order: the order, the place in the file, and the rows
    shared: int = 0
    """How many first tokens all its rows share with the last row of the pile before."""

    def __len__(self) -> int:
        return int(self.parts[:, 2].sum())

    def read(self) -> list[Array]:
        """Its rows: an array for each order that it has."""
        tables = []
        with self.path.open("rb") as file:
            for order in np.unique(self.parts[:, 0]):
                parts, done = self.parts[self.parts[:, 0] == order], 0
                tables.append(np.empty((parts[:, 2].sum(), order + NUMBERS), np.int32))
                for _, place, count in parts.tolist():
                    file.seek(place)
                    file.readinto(tables[-1][done : done + count].data)
                    done += count
        return tables

    def portions(self, rows: int) -> Iterator["Pile"]:
        """Piles of about this many rows, or of one part."""
        for first, stop in ragged.row_ranges(ragged.offsets_of(self.parts[:, 2]), rows):
            yield replace(self, parts=self.parts[first:stop])


def rows_of(ids: Array, probabilities: Array, backoffs: Array) -> Array:
    """No line holds the start anywhere but first, so n-grams that do are left out."""
    rows = np.empty((len(ids), ids.shape[1] + NUMBERS), np.int32)
    numbers = (np.ascontiguousarray(column).view(np.int32) for column in (probabilities, backoffs))
    return rows[: _join(np.ascontiguousarray(ids), *numbers, rows)]


def deal(
    tables: Iterable[Array], column: int, expected: Array, count: int, path: Path, threads: int = 1
) -> list[Pile]:
    """Append rows of rising order to the file, in about `count` piles by the token in `column`.

    `expected` is in proportion to the rows that each token will have. Rows that end before
    `column` go on the pile of the first expected token.
    """
    middles = np.cumsum(expected, dtype=np.float64) - expected / 2
    pile_of = (middles * (count / expected.sum())).astype(np.int32).clip(max=count - 1)
    first = pile_of[(expected > 0).argmax()]

    def deal_run(placed: tuple[int, list[Array]]) -> Array:
        start, run = placed
        width = run[0].shape[1]
        if width - NUMBERS > column:
            piles = [pile_of.take(table[:, column]) for table in run]
        else:
            piles = [np.full(len(table), first) for table in run]
        sizes = np.sum([np.bincount(some, minlength=count) for some in piles], axis=0)
        offsets = ragged.offsets_of(sizes) * width
        buffer = np.empty(offsets[-1], np.int32)
        places = start + offsets[:-1] * buffer.itemsize
        for table, some in zip(run, piles, strict=True):
            _scatter(table, some, offsets, buffer)
        with path.open("r+b") as file:
            file.seek(start)
            file.write(buffer.data)
        return np.stack([np.full(count, width - NUMBERS), places, sizes], 1)[:, None]

    path.touch()
    placed = _runs(tables, path.stat().st_size)
    runs = [np.empty((count, 0, 3), np.int64), *thread_map(deal_run, placed, threads)]
    made = (Pile(path, parts[parts[:, 2] > 0]) for parts in np.concatenate(runs, axis=1))
    return [pile for pile in made if len(pile)]


def within(limit: int, pile: Pile, vocabulary_size: int, column: int = 0) -> Iterator[Pile]:
    """The pile as piles of at most `limit` rows, in order. Its rows agree before `column`."""
    if len(pile) <= limit:
        yield pile
        return

    def tables() -> Iterator[Array]:
        return (table for portion in pile.portions(limit // 4) for table in portion.read())

    counts = np.zeros(vocabulary_size, np.int64)
    for table in tables():
        if table.shape[1] - NUMBERS > column:
            np.add.at(counts, table[:, column], 1)
    if not counts.any():  # the rows repeat a few n-grams, as sorting some of them will report
        yield next(pile.portions(limit // 4))
    elif np.count_nonzero(counts) == 1:
        yield from within(limit, pile, vocabulary_size, column + 1)
    else:
        count = min(4 * len(pile) // limit, MOST_PILES)
        for index, part in enumerate(deal(tables(), column, counts, count, pile.path)):
            shared = column if index else pile.shared
            yield from within(limit, replace(part, shared=shared), vocabulary_size, column)


def _runs(tables: Iterable[Array], place: int) -> Iterator[tuple[int, list[Array]]]:
    """Consecutive tables of one order, of about `_RUN` bytes together, and their place in a file
    that holds them all from `place` on."""
    run: list[Array] = []
    size = 0
    for table in tables:
        if run and (size + table.nbytes > _RUN or table.shape[1] != run[0].shape[1]):
            yield place, run
            place, run, size = place + size, [], 0
        run.append(table)
        size += table.nbytes
    if run:
        yield place, run


@kernel
def _scatter(table: Array, piles: Array, offsets: Array, buffer: Array) -> None:
    """Copy each row to its pile's offset, which moves on."""
    width = table.shape[1]
    for row in range(len(table)):
        at = offsets[u64(piles[row])]
        offsets[u64(piles[row])] = at + width
        for column in range(width):
            buffer[u64(at + column)] = table[row, column]


@kernel
def _join(ids: Array, probabilities: Array, backoffs: Array, rows: Array) -> int:
    kept, order = u64(0), ids.shape[1]
    for i in range(len(ids)):
        possible = True
        for column in range(order):
            rows[kept, column] = ids[i, column]
            possible &= (column == 0) | (ids[i, column] != START)
        rows[kept, u64(order)], rows[kept, u64(order + 1)] = probabilities[i], backoffs[i]
        kept += u64(possible)
    return int(kept)
