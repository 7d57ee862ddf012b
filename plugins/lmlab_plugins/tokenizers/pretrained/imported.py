"""What the tokenizers of other libraries share: lmlab's ids for theirs, and other ways to cut."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from lmlab import (
    RESERVED,
    UNKNOWN,
    Array,
    FittedTokenizer,
    Strings,
    Text,
    Tokens,
    Vocabulary,
    ragged,
)
from lmlab.subwords import Cut, Matcher


def numbering(pieces: Mapping[int, bytes], size: int) -> tuple[Vocabulary, Array]:
    """The ordinary pieces in the order of their ids, and lmlab's id for each of `size` ids."""
    kept, ids = sorted(pieces), np.full(size, UNKNOWN, np.int32)
    ids[kept] = np.arange(len(kept)) + RESERVED
    return Vocabulary.of(pieces[index] for index in kept), ids


@dataclass(eq=False)
class Imported(FittedTokenizer):
    vocabulary: Vocabulary
    cut: Cut | None = field(default=None, kw_only=True)
    """In place of the library's way."""

    @abstractmethod
    def library_tokens(self, lines: Strings) -> Tokens:
        """As the library cuts them, in lmlab's ids."""

    @abstractmethod
    def library_spans(self, lines: Strings) -> Array:
        """(tokens, 2): the byte range in its line of each of those tokens."""

    def pre_token_numbers(self, lines: Strings) -> Array | None:
        """For each of those tokens, a number that changes where a pre-token begins."""
        return None

    def with_spacing(self) -> Self:
        """This tokenizer, knowing whether it puts a space before a line."""
        spaced = self.vocabulary.joined(self.library_tokens(Strings.of(["a"])))[0].startswith(b" ")
        return (
            replace(self, vocabulary=Vocabulary(self.vocabulary.pieces, "prefix"))
            if spaced
            else self
        )

    def encode(self, text: Text) -> Tokens:
        return self.encode_lines(text.lines)

    def encode_lines(self, lines: Strings) -> Tokens:
        tokens = self.library_tokens(lines)
        if self.cut in (None, "merges"):
            return tokens
        # The known tokens of each pre-token are joined and cut again. Unknown ones stay.
        unknown = tokens.ids == UNKNOWN
        begins = np.append(unknown, True) | np.append(True, unknown)
        begins[tokens.offsets] = True
        if (numbers := self.pre_token_numbers(lines)) is not None:
            begins[1:-1] |= numbers[1:] != numbers[:-1]
        groups = np.flatnonzero(begins)
        joined = self.vocabulary.joined(Tokens(tokens.ids, groups))
        cut = (self._matcher.longest if self.cut == "longest" else self._matcher.fewest)(joined)
        stays = unknown[groups[:-1]]
        ids = np.insert(cut.ids, cut.offsets[:-1][stays], UNKNOWN)
        offsets = (cut.offsets + ragged.offsets_of(stays))[np.searchsorted(groups, tokens.offsets)]
        return Tokens(ids, offsets, tokens.unknown)

    def spans(self, text: Text, tokens: Tokens) -> Array:
        spans = self.vocabulary.spans(tokens)
        lost = ~self.vocabulary.decode(tokens).equals(text.lines)
        spans[np.repeat(lost, tokens.lengths)] = self._lost_spans(
            text.lines.take(lost), tokens.take(lost)
        )
        return spans

    def _lost_spans(self, lines: Strings, tokens: Tokens) -> Array:
        """Where the pieces don't join to the line, only the library knows their places."""
        spans = self.library_spans(lines)
        if self.cut in (None, "merges"):
            return spans
        # A boundary inside one of the library's tokens keeps its distance from that token's end.
        theirs = self.vocabulary.pieces_of(self.library_tokens(lines)).offsets
        ours = self.vocabulary.pieces_of(tokens).offsets
        first = np.searchsorted(theirs, ours[:-1], "right") - 1
        last = np.searchsorted(theirs, ours[1:]) - 1
        starts = spans[first, 1] - (theirs[first + 1] - ours[:-1])
        starts = np.where(theirs[first] == ours[:-1], 0, starts).clip(spans[first, 0])
        stops = (spans[last, 1] - (theirs[last + 1] - ours[1:])).clip(spans[last, 0])
        return np.stack([starts, stops], axis=1)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.vocabulary.pieces)
