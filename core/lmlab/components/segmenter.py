"""The shortest way to a tokenizer: say how one word is cut."""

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
from lmlab.components.chunk_tokenizer import ChunkTokenizer
from lmlab.components.component import methods
from lmlab.components.tokenizer import Tokenizer
from lmlab.data.text import Lexicon, Text
from lmlab.data.tokens import UNKNOWN, Tokens
from lmlab.data.vocabulary import Vocabulary


@dataclass(eq=False)
class _Learned(Stored):
    vocabulary: Vocabulary
    state: Any


class FittedSegmenter(ChunkTokenizer):
    def __init__(self, segmenter: "Segmenter", learned: _Learned, prepared: Any) -> None:
        self.segmenter = segmenter
        self.learned = learned
        self.prepared = prepared
        self.vocabulary = learned.vocabulary

    def encode_chunks(self, chunks: Strings) -> Tokens:
        return self.vocabulary.encode(*_cut(self.segmenter, chunks, self.prepared, self.vocabulary))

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
        words = train.lexicon.as_dict()
        words.pop("\n", None)
        state = methods(self).learn(words, context)
        # The vocabulary must come from the state as it will be after loading.
        state = json_fields.to_json(state, Any, f"what {type(self).__name__}.learn returns")
        prepared, chunks = methods(self).prepare(state), train.chunk_counts()
        pieces, offsets = _cut(self, chunks.types, prepared)
        distinct = Interner()
        counts = np.bincount(distinct.add(pieces), chunks.counts[ragged.row_of(offsets)])
        lexicon = Lexicon(distinct.strings(), counts)
        vocabulary = Vocabulary.most_frequent(lexicon, "prefix", self.min_count)
        return FittedSegmenter(self, _Learned(vocabulary, state), prepared)

    def load(self, folder: Path) -> FittedSegmenter:
        learned = _Learned.load(folder)
        return FittedSegmenter(self, learned, methods(self).prepare(learned.state))


def _cut(
    segmenter: Segmenter, chunks: Strings, prepared: Any, vocabulary: Vocabulary | None = None
) -> tuple[Strings, Array]:
    """A run of white space is one piece, or one for each character if `vocabulary` lacks it."""
    whole = vocabulary.ids_of(chunks) != UNKNOWN if vocabulary else np.ones(len(chunks), np.bool_)
    pieces, lengths = [], []
    for chunk, is_piece in zip(chunks.texts(), whole.tolist(), strict=True):
        if word := chunk.lstrip(" \t\n\v\f\r"):
            first, *rest = [piece for piece in segmenter.segment(word, prepared) if piece] or [""]
            cut = [chunk.removesuffix(word) + first, *rest]
        else:
            cut = [chunk] if is_piece else list(chunk)
        pieces += cut
        lengths.append(len(cut))
    return Strings.of(pieces), ragged.offsets_of(lengths)
