"""The shortest way to a tokenizer: say how one word is cut."""

import re
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from lmlab.arrays import json_fields, ragged
from lmlab.arrays.interning import Interner
from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.components.component import methods
from lmlab.components.tokenizer import Tokenizer, WordTokenizer
from lmlab.data.text import Lexicon, Text
from lmlab.data.tokens import Tokens
from lmlab.data.vocabulary import Vocabulary

# A unit is a word, with the space before it if it has one, or any other white-space character.
_UNIT = re.compile(rb" ?\S+|\s")


@dataclass(eq=False)
class _Learned(Stored):
    vocabulary: Vocabulary
    state: Any


class FittedSegmenter(WordTokenizer):
    def __init__(self, segmenter: "Segmenter", learned: _Learned, prepared: Any) -> None:
        self.segmenter = segmenter
        self.learned = learned
        self.prepared = prepared
        self.vocabulary = learned.vocabulary

    def encode_words(self, words: Strings) -> Tokens:
        return self.vocabulary.encode(*_cut(self.segmenter, words.prefixed(b" "), self.prepared))

    def encode(self, text: Text) -> Tokens:
        if text.single_spaced:
            return super().encode(text)
        distinct = Interner()
        ids, offsets = _units(text, distinct)
        by_unit = self.vocabulary.encode(*_cut(self.segmenter, distinct.strings(), self.prepared))
        tokens = by_unit.take(ids)
        return Tokens(tokens.ids, tokens.offsets[offsets], tokens.unknown)

    def save(self, folder: Path) -> None:
        self.learned.save(folder)


class Segmenter(Tokenizer):
    """Write `segment`, and `learn` if it needs training. The rest is supplied: a word's first
    piece carries its space, and pieces that are rare in train become unknown and are spelled."""

    min_count: int = Field(1, ge=1, description="Rarer pieces become unknown.")

    def learn(self, counts: dict[str, int], context: Context) -> Any:
        """Anything that JSON can hold, learned from how often each word occurs in train."""
        return None

    def prepare(self, learned: Any) -> Any:
        """What `segment` gets, made once from what `learn` returned; it is not saved."""
        return learned

    @abstractmethod
    def segment(self, word: str, learned: Any) -> list[str]:
        """Pieces that join to `word`."""

    def fit(self, train: Text, context: Context) -> FittedSegmenter:
        state = methods(self).learn(train.lexicon.as_dict(), context)
        # The vocabulary must come from the state as it will be after loading.
        state = json_fields.to_json(state, Any, f"what {type(self).__name__}.learn returns")
        prepared, units = methods(self).prepare(state), _unit_counts(train)
        pieces, offsets = _cut(self, units.types, prepared)
        distinct = Interner()
        counts = np.bincount(distinct.add(pieces), units.counts[ragged.row_of(offsets)])
        lexicon = Lexicon(distinct.strings(), counts)
        vocabulary = Vocabulary.most_frequent(lexicon, "prefix", self.min_count)
        return FittedSegmenter(self, _Learned(vocabulary, state), prepared)

    def load(self, folder: Path) -> FittedSegmenter:
        learned = _Learned.load(folder)
        return FittedSegmenter(self, learned, methods(self).prepare(learned.state))


def _units(text: Text, distinct: Interner) -> tuple[Array, Array]:
    """The number of each unit in `distinct`, and offsets by line."""
    lines = [_UNIT.findall(b" " + line) if line else [] for line in text.lines]
    ids = distinct.add(Strings.of(unit for line in lines for unit in line))
    return ids, ragged.offsets_of(list(map(len, lines)))


def _unit_counts(text: Text) -> Lexicon:
    if text.single_spaced:
        return Lexicon(text.lexicon.types.prefixed(b" "), text.lexicon.counts)
    distinct, counts = Interner(), np.zeros(0, np.int64)
    for batch in text.batches():
        found = np.bincount(_units(batch, distinct)[0], minlength=len(distinct))
        counts = found + np.pad(counts, (0, len(found) - len(counts)))
    return Lexicon(distinct.strings(), counts)


def _cut(segmenter: Segmenter, units: Strings, prepared: Any) -> tuple[Strings, Array]:
    pieces, lengths = [], []
    for unit in units.texts():
        word = unit.lstrip(" \t\n\v\f\r")
        cut = segmenter.segment(word, prepared) if word else []
        first, *rest = [piece for piece in cut if piece] or [""]
        pieces += [unit.removesuffix(word) + first, *rest]
        lengths.append(1 + len(rest))
    return Strings.of(pieces), ragged.offsets_of(lengths)
