"""The 1-grams of an ARPA file, which are its vocabulary."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lmlab import END, RESERVED, START, UNKNOWN, Array, InputError, Strings
from lmlab.arrays import Interner
from lmlab_plugins.language_models.arpa.parsing import Block


@dataclass(frozen=True)
class Words:
    names: Interner
    ids: Array  # by line, as are the numbers
    probabilities: Array
    backoffs: Array

    @classmethod
    def read(cls, path: Path, blocks: Iterator[Block]) -> tuple["Words", list[Block]]:
        """Also gives the block that was taken after the last 1-gram, if there is one."""
        names, numbers, taken = Interner(), [], []
        for block in blocks:
            if block.order > 1:
                taken.append(block)
                break
            entries, before = block.parse(), len(names)
            found = names.spans(block.data, entries.starts, entries.stops, add=True)
            new = found == before + np.arange(len(found))
            block.require(new, entries.lines, "this word is listed twice")
            numbers.append(np.stack([entries.probabilities, entries.backoffs]))
        start, end, unknown, upper = names.find(Strings.of(["<s>", "</s>", "<unk>", "<UNK>"]))
        if end < 0:
            raise InputError(f"{path} has no </s> among its 1-grams, so it can't end a line")
        ids = np.full(len(names), -1, np.int32)
        for mark, line in {
            START: start,
            END: end,
            UNKNOWN: unknown if unknown >= 0 else upper,
        }.items():
            if line >= 0:
                ids[line] = mark
        ids[ids < 0] = np.arange(np.count_nonzero(ids < 0)) + RESERVED
        return cls(names, ids, *np.concatenate(numbers, axis=1)), taken

    @property
    def vocabulary_size(self) -> int:
        """With the start and the unknown token, whether or not the file lists them."""
        return max(int(self.ids.max()) + 1, RESERVED)

    def ordinary(self) -> Strings:
        """All but the start, end and unknown, as the file writes them, by id from `RESERVED`."""
        return self.names.strings().take(self.ids >= RESERVED)

    def by_id(self) -> tuple[Array, Array]:
        """Each id's probability and back-off: 0 and 1 if the file doesn't list it."""
        probabilities = np.zeros(self.vocabulary_size, np.float32)
        backoffs = np.ones(self.vocabulary_size, np.float32)
        probabilities[self.ids], backoffs[self.ids] = self.probabilities, self.backoffs
        return probabilities, backoffs
