"""Splitting text into pre-tokens: the parts that no token reaches beyond."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from lmlab.arrays import ragged
from lmlab.arrays.interning import Interner
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.data.text import Lexicon, Text
from lmlab.subwords import library, patterns, scanning
from lmlab.subwords.characters import SPACE, flags_of

_SPLITS = {
    "words": patterns.WORDS,
    "gpt2": patterns.GPT2,
    "gpt4": patterns.GPT4,
    "spaces": patterns.SPACES,
}
_DIGITS = {1: patterns.SINGLE_DIGITS, 3: patterns.DIGITS_IN_THREES}
_BY_WORD = {patterns.WORDS, patterns.WORDS_OF_FORMAT_1, patterns.SPACES}
_BY_WORD_BUT_FOR_ODD_SPACES = {patterns.GPT2, patterns.GPT4}
_BY_WORD_BUT_FOR_ODD_SPACES |= {patterns.GPT4_WHOLE_NUMBERS, patterns.GPT4_SINGLE_DIGITS}


@dataclass(frozen=True)
class Splitter:
    """Each pattern splits the pieces of the one before. What lies between matches is kept."""

    patterns: tuple[str, ...]
    prefix: bool = True
    """Whether a space is put before each line, so that its first word is cut like any other."""

    @property
    def is_scanned(self) -> bool:
        """Whether kernels find all its matches."""
        return scanning.SCANNERS.keys() >= set(self.patterns)

    @property
    def stops_at_words(self) -> bool:
        """Whether, where words hold no white space of any script, each begins a pre-token."""
        return bool(self.patterns) and self.patterns[0] in _BY_WORD | _BY_WORD_BUT_FOR_ODD_SPACES

    def split(self, lines: Strings) -> tuple[Strings, Array]:
        """The pre-tokens of these lines as they are, and their offsets by line."""
        found = Strings(lines.data, np.append(0, lines.offsets[1:][lines.lengths > 0]))
        for pattern in self.patterns:
            starts = scanning.starts if pattern in scanning.SCANNERS else library.starts
            found = Strings(lines.data, np.append(starts(pattern, found), len(lines.data)))
        return found, np.searchsorted(found.offsets, lines.offsets)

    def prefixed(self, lines: Strings) -> Strings:
        if not self.prefix:
            return lines
        filled = lines.lengths > 0
        data = np.insert(lines.data, lines.offsets[:-1][filled], 32)
        return Strings(data, lines.offsets + ragged.offsets_of(filled))

    def goes_by_word(self, text: Text) -> bool:
        """Whether each word of this text, with the space before it, is split as it is alone."""
        if not (text.single_spaced and self.stops_at_words):
            return False
        # For the others, a no-break space may join a space.
        return self.patterns[0] in _BY_WORD or not (flags_of(text.lexicon.types.data) & SPACE).any()

    def count(self, text: Text) -> Lexicon:
        """The distinct pre-tokens of `text`, and how often each occurs."""
        distinct = Interner()
        if self.prefix and self.goes_by_word(text):
            found, offsets = self.split(self.prefixed(text.lexicon.types))
            counts = np.bincount(distinct.add(found), text.lexicon.counts.repeat(np.diff(offsets)))
            return Lexicon(distinct.strings(), counts.astype(np.int64))
        counts = np.zeros(0, np.int64)
        for batch in text.batches():
            numbers = distinct.add(self.split(self.prefixed(batch.lines))[0])
            if len(distinct) > len(counts):
                counts = np.append(counts, np.zeros(len(distinct), np.int64))
            np.add.at(counts, numbers, 1)
        return Lexicon(distinct.strings(), counts[: len(distinct)])


class SplitOptions(BaseModel):
    """The options that say how text is split before a subword tokenizer cuts it."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    split: Literal["words", "gpt2", "gpt4", "spaces", "none"] = Field(
        "words", description="The parts that no token crosses; words are runs of one kind of sign."
    )
    pattern: str | None = Field(
        None, min_length=1, description="A regular expression, in place of split."
    )
    digits: Literal["all", 1, 3] | None = Field(
        None, description="Keep numbers whole, or split them into digits or threes from the right."
    )

    @model_validator(mode="after")
    def _one_way_to_split(self) -> Self:
        if self.pattern and self.split not in (None, "words"):
            raise ValueError("give split= or pattern=, not both")
        if self.pattern:
            library.check_pattern(self.pattern)
        return self

    def splitter(self) -> Splitter:
        first = self.pattern or _SPLITS.get(self.split)
        if first == patterns.GPT4 and self.digits:
            first = patterns.GPT4_WHOLE_NUMBERS
        second = _DIGITS[self.digits] if isinstance(self.digits, int) else None
        return Splitter(tuple(filter(None, [first, second])))
