"""The parts of a text that intervals resample. They come from the text alone, so every tokenizer
has the same ones.

Resampling treats its items as independent, and the lines of one document are not. So the items
are whole documents, or long runs of text (the batch means of simulation studies).
"""

from dataclasses import dataclass

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.components.splits import Splits
from lmlab.components.tokenizer import FittedTokenizer
from lmlab.data.text import Text
from lmlab.data.tokens import Tokens
from lmlab.data.words import word_end

_BLOCKS = 20
"""In a text. Fewer would widen every interval; more would be too short to be independent."""
_FEW_DOCUMENTS = 5
_LEAST_BYTES, _LEAST_LINES = 500, 5  # in a block
_LONGEST_WORD = 100  # bytes; a block may end inside a longer one


@dataclass(frozen=True, eq=False)
class Blocks:
    """The rows of a text, or parts of them where they are few and long. Fields are by block."""

    byte_offsets: Array
    word_offsets: Array
    token_offsets: Array
    ends: Array
    """1 where the block ends its row, else 0. An end is a prediction, a byte and a word."""

    @classmethod
    def of(
        cls, text: Text, tokens: Tokens, tokenizer: FittedTokenizer, size: int | None
    ) -> "Blocks":
        """With a `size`, rows are divided into blocks of about that many bytes."""
        rows = text.lines.offsets
        if size is None:
            return cls(rows, text.word_offsets, tokens.offsets, np.ones(len(text), np.int64))
        by_row = ragged.offsets_of(np.maximum(np.round(np.diff(rows) / size), 1).astype(np.int64))
        row = ragged.row_of(by_row)
        part = np.arange(len(row)) - by_row[row]
        starts = rows[row] + np.diff(rows)[row] * part // np.diff(by_row)[row]
        first_tokens, spans = tokens.offsets[row], tokenizer.spans(text, tokens)
        for block in np.flatnonzero(part):
            starts[block] = word_end(text.lines.data, starts[block], starts[block] + _LONGEST_WORD)
            in_row = spans[first_tokens[block] : tokens.offsets[row[block] + 1], 0]
            first_tokens[block] += np.count_nonzero(in_row < starts[block] - rows[row[block]])
        bounds = np.append(starts, rows[-1])
        return cls(
            bounds,
            np.searchsorted(text.word_spans()[0], bounds),
            np.append(first_tokens, len(tokens.ids)),
            np.append(part[1:] == 0, True).astype(np.int64),
        )

    @property
    def bytes(self) -> Array:
        return np.diff(self.byte_offsets)

    @property
    def words(self) -> Array:
        return np.diff(self.word_offsets)

    @property
    def tokens(self) -> Array:
        return np.diff(self.token_offsets)

    @property
    def prediction_offsets(self) -> Array:
        return self.token_offsets + ragged.offsets_of(self.ends)


def block_size(text: Text) -> int | None:
    """The bytes in a block; None if there are enough rows to resample them whole."""
    size, longest = len(text.lines.data), text.lines.lengths.max(initial=0)
    too_few = len(text) < _FEW_DOCUMENTS or longest > 0.9 * size
    return max(size // _BLOCKS, _LEAST_BYTES) if too_few and longest > 2 * _LEAST_BYTES else None


def neighbours(text: Text) -> Array | None:
    """For each plain line, the number of the run of lines that it is resampled with, since
    neighbours often come from one document. Documents and labelled rows stand alone."""
    return _runs(len(text), text.has_line_breaks or text.labels is not None)


def resampled_together(splits: Splits, split: str) -> Array | None:
    """`neighbours`, also for a text of parts. There a line stays with its translations."""
    text = splits[split]
    if not splits.parts:
        return neighbours(text)
    if split not in splits.alignments or len(splits.parts) == 1:
        return _runs(len(text), text.has_line_breaks)
    row = np.arange(len(text)) // len(splits.parts)
    runs = _runs(row[-1] + 1, text.has_line_breaks)
    return row if runs is None else runs[row]


def _runs(rows: int, stand_alone: bool) -> Array | None:
    too_few = rows < _BLOCKS * _LEAST_LINES
    return None if stand_alone or too_few else np.arange(rows) * _BLOCKS // rows
