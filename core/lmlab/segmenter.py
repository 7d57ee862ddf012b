"""The shortest way to a tokenizer: say how one word is cut."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from lmlab import ragged
from lmlab.context import Context
from lmlab.interning import Interner
from lmlab.kernels import Array
from lmlab.stored import Stored
from lmlab.strings import Strings
from lmlab.text import Lexicon, Text
from lmlab.tokenizer import Tokenizer, WordTokenizer
from lmlab.tokens import Tokens
from lmlab.vocabulary import Vocabulary


@dataclass(eq=False)
class _Learned(Stored):
    vocabulary: Vocabulary
    state: Any


class FittedSegmenter(WordTokenizer):
    def __init__(self, segmenter: "Segmenter", learned: _Learned) -> None:
        self.segmenter = segmenter
        self.learned = learned
        self.vocabulary = learned.vocabulary

    def encode_words(self, words: Strings) -> Tokens:
        return self.vocabulary.encode(*_cut(self.segmenter, words, self.learned.state))

    def save(self, folder: Path) -> None:
        self.learned.save(folder)


class Segmenter(Tokenizer):
    """Write `segment`, and `learn` if it needs training. The rest is supplied: a word's first
    piece carries its space, and pieces that are rare in train become unknown and are spelled."""

    min_count: int = Field(1, ge=1, description="Rarer pieces become unknown.")

    def learn(self, counts: dict[str, int], context: Context) -> Any:
        """Anything that JSON can hold, learned from how often each word occurs in train."""
        return None

    @abstractmethod
    def segment(self, word: str, learned: Any) -> list[str]:
        """Pieces that join to `word`."""

    def fit(self, train: Text, context: Context) -> FittedSegmenter:
        state = self.learn(train.lexicon.as_dict(), context)
        pieces, offsets = _cut(self, train.lexicon.types, state)
        distinct = Interner()
        counts = np.bincount(distinct.add(pieces), train.lexicon.counts[ragged.row_of(offsets)])
        lexicon = Lexicon(distinct.strings(), counts)
        vocabulary = Vocabulary.most_frequent(lexicon, "prefix", self.min_count)
        return FittedSegmenter(self, _Learned(vocabulary, state))

    def load(self, folder: Path) -> FittedSegmenter:
        return FittedSegmenter(self, _Learned.load(folder))


def _cut(segmenter: Segmenter, words: Strings, state: Any) -> tuple[Strings, Array]:
    pieces, lengths = [], []
    for word in words.texts():
        first, *rest = [piece for piece in segmenter.segment(word, state) if piece] or [""]
        pieces += [f" {first}", *rest]
        lengths.append(1 + len(rest))
    return Strings.of(pieces), ragged.offsets_of(lengths)
