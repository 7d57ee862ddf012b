"""Tokens as the workspace holds them: on disk, in the narrowest integer that fits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from lmlab.arrays import ragged
from lmlab.arrays.arrayfile import release
from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings
from lmlab.data.tokens import UNKNOWN, Tokens

_BATCH = 1 << 20


@dataclass(frozen=True, eq=False)
class _Files(Stored):
    ids: Array
    offsets: Array
    unknown: Strings


class PackedTokens(Tokens):
    """`ids` are int32 as ever, since arithmetic on narrower ones would overflow unnoticed. But they
    are made only when asked for, and going through the tokens in batches needs only one batch."""

    _packed: Array

    def __init__(self, ids: Array, offsets: Array, unknown: Strings) -> None:
        ragged.check_offsets(offsets, len(ids))
        vars(self).update(_packed=ids, offsets=offsets, unknown=unknown)

    @cached_property
    def ids(self) -> Array:
        if self._packed.dtype == np.int32:
            return self._packed
        ids = self._packed.astype(np.int32)
        release(self._packed)
        return ids

    def save(self, folder: Path) -> None:
        _Files(self._packed, self.offsets, self.unknown).save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**vars(_Files.load(folder)))

    def runs(self, ranges: Iterable[tuple[int, int]]) -> Iterator[Tokens]:
        if "ids" in vars(self):  # its user may have changed them
            yield from super().runs(ranges)
            return
        first = 0
        for start, stop in ranges:
            ids, offsets = ragged.slice_rows(self._packed, self.offsets, start, stop)
            last = first + int(np.count_nonzero(ids == UNKNOWN))
            batch = Tokens(ids.astype(np.int32), offsets, self.unknown.slice(first, last))
            release(self._packed, self.offsets)
            yield batch
            first = last

    def marked(self, dtype: DTypeLike = np.int32) -> Array:
        stream, done = np.empty(self.predictions + len(self), dtype), 0
        for batch in self.batches(_BATCH):
            part = batch.marked(dtype)
            stream[done : done + len(part)] = part
            done += len(part)
        return stream

    def counts(self, vocabulary_size: int) -> Array:
        counts = np.zeros(vocabulary_size, np.int64)
        for batch in self.batches(_BATCH):
            np.add.at(counts, batch.ids, 1)
        return counts
