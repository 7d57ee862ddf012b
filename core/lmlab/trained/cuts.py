"""Where the regions of lines end: after each word, or as an experimenter divided them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.data.cleaning import Cleaning
from lmlab.data.passages import Join, is_spaced
from lmlab.data.text import Text


class Cuts(NamedTuple):
    """The end of each region. They rise within each line."""

    stops: Array
    """In bytes from the start of the line."""
    closes_word: Array
    """Whether the region is complete only once white space or the line's end follows."""
    in_word: Array
    """Whether the next region goes on with no space between."""
    offsets: Array  # by line

    @classmethod
    def after_words(cls, text: Text) -> "Cuts":
        """A line break is a word that is complete, whatever follows it."""
        stops = text.word_spans()[1] - text.lines.offsets[ragged.row_of(text.word_offsets)]
        closes_word = text.word_ids != text.lexicon.line_break
        return cls(stops, closes_word, np.zeros_like(closes_word), text.word_offsets)

    def take(self, lines: Array) -> "Cuts":
        """Those of the lines where this mask is true."""
        counts = np.diff(self.offsets)
        kept = np.repeat(lines, counts)
        columns = self.stops[kept], self.closes_word[kept], self.in_word[kept]
        return Cuts(*columns, ragged.offsets_of(counts[lines]))


def joined(
    passages: Sequence[Sequence[str]], join: Join, cleaning: Cleaning
) -> tuple[Text, Cuts, Array]:
    """Each passage as one clean line; the ends of its regions; and which regions aren't blank,
    since only those have an end."""
    regions = cleaning.clean_each(region.strip() for passage in passages for region in passage)
    filled = regions.lengths > 0
    counts = ragged.row_sums(filled, ragged.offsets_of([len(passage) for passage in passages]))
    offsets, regions = ragged.offsets_of(counts.astype(np.int64)), regions.take(filled)
    follows = np.ones(len(regions) + 1, np.bool_)  # another region of its line
    follows[offsets] = False
    spaced = follows.copy()
    spaced[1:-1] &= np.array([is_spaced(*pair, join) for pair in pairwise(regions.texts())], bool)
    data = np.insert(regions.data, regions.offsets[spaced], 32)
    bounds = regions.offsets + ragged.offsets_of(spaced[:-1])
    stops = bounds[1:] - bounds[offsets][ragged.row_of(offsets)]
    in_word = (follows & ~spaced)[1:]
    return Text.of(Strings(data, bounds[offsets])), Cuts(stops, ~in_word, in_word, offsets), filled
