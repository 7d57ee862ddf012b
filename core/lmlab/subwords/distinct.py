"""Encoding each distinct word or pre-token once. The rest of encoding is a gather."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from lmlab.arrays.interning import Interner
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.data.text import Text
from lmlab.data.tokens import Tokens
from lmlab.subwords.splitting import Splitter

Encode = Callable[[Strings], Tokens]
"""From strings to one row of tokens for each."""
T = TypeVar("T")

_MOST_HELD = 1 << 25  # bytes of distinct pre-tokens; there are more only if few of them repeat


def for_batches_of(text: Text, owner: Any, make: Callable[[Text], T]) -> T:
    """`make(text)`, made once for all the batches of one text, which share their lexicon."""
    lexicon, made = vars(owner).get("_last_text", (None, None))
    if lexicon is not text.lexicon:
        made = make(text)
        vars(owner)["_last_text"] = text.lexicon, made
    return made


class ByWord:
    """For single-spaced text whose words, with the space before them, are encoded as they are
    alone. Without `prefix`, a line's first word has no space."""

    def __init__(self, words: Strings, encode: Encode, prefix: bool) -> None:
        self._words, self._encode, self._prefix = words, encode, prefix
        self._spaced = encode(words.prefixed(b" "))

    def encode(self, text: Text) -> Tokens:
        if self._prefix:
            return self._spaced.joined(text.word_ids, text.word_offsets)
        rows, firsts = text.word_ids.copy(), text.word_offsets[:-1][np.diff(text.word_offsets) > 0]
        words, which = np.unique(rows[firsts], return_inverse=True)
        rows[firsts] = len(self._words) + which
        both = Tokens.concatenate([self._spaced, self._encode(self._words.take(words))])
        return both.joined(rows, text.word_offsets)


class ByPreToken:
    """Numbers the distinct pre-tokens of one text as its batches come, and cuts each once."""

    def __init__(self, splitter: Splitter, cut: Encode, text: Text) -> None:
        self._splitter, self._cut, self._words = splitter, cut, text.lexicon.types
        self._by_word = splitter.goes_by_word(text)
        self._distinct, self._cuts = Interner(), Tokens.of([])

    @property
    def types(self) -> Strings:
        """The pre-tokens so far, by number."""
        return self._distinct.strings()

    def encode(self, text: Text) -> Tokens:
        if self._by_word:
            return self._word_tokens.encode(text)
        numbers = self.numbers(text)
        return self.joined(numbers.ids, numbers.offsets)

    def numbers(self, text: Text) -> Tokens:
        """For each line, the numbers of its pre-tokens. They hold until the next call."""
        if self._by_word:
            return self._word_numbers.encode(text)
        if len(self.types.data) > _MOST_HELD:
            self._distinct, self._cuts = Interner(), Tokens.of([])
        return self._number(self._splitter.prefixed(text.lines))

    def joined(self, numbers: Array, groups: Array) -> Tokens:
        """The tokens of these pre-tokens, in one row for each group; `groups` are offsets."""
        if len(self._cuts) < len(self._distinct):
            new = self.types.slice(len(self._cuts), len(self._distinct))
            self._cuts = Tokens.concatenate([self._cuts, self._cut(new)])
        return self._cuts.joined(numbers, groups)

    def _number(self, lines: Strings) -> Tokens:
        found, offsets = self._splitter.split(lines)
        return Tokens(self._distinct.add(found), offsets)

    @cached_property
    def _word_numbers(self) -> ByWord:
        return ByWord(self._words, self._number, self._splitter.prefix)

    @cached_property
    def _word_tokens(self) -> ByWord:
        def encode(words: Strings) -> Tokens:
            numbers = self._number(words)
            return self.joined(numbers.ids, numbers.offsets)

        return ByWord(self._words, encode, self._splitter.prefix)
