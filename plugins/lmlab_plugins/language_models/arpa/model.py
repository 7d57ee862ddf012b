"""An n-gram model that KenLM, SRILM or `lmlab export` wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from pydantic import Field

import lmlab
from lmlab import Array, Context, FittedTokenizer, Strings, Text, Tokenizer, Tokens, Vocabulary
from lmlab.data import Encoding
from lmlab.subwords import Notation
from lmlab_plugins.language_models.arpa import reading
from lmlab_plugins.language_models.arpa.budget import Budget
from lmlab_plugins.language_models.arpa.parsing import Reader
from lmlab_plugins.language_models.arpa.words import Words
from lmlab_plugins.language_models.ngram.model import FittedNgram
from lmlab_plugins.tokenizers.listed_pieces import pieces_of
from lmlab_plugins.tokenizers.pretrained import FittedPretrained, without_last_space


@dataclass(eq=False)
class _Renumbered(FittedTokenizer):
    vocabulary: Vocabulary
    inner: FittedTokenizer

    def encode(self, text: Text) -> Tokens:
        tokens = self.inner.encode(text)
        return self.vocabulary.encode(self.inner.vocabulary.pieces_of(tokens), tokens.offsets)

    def decode(self, tokens: Tokens) -> Strings:
        lines = super().decode(tokens)
        marks_word_ends = isinstance(self.inner, FittedPretrained) and self.inner.marks_word_ends
        return without_last_space(lines) if marks_word_ends else lines

    def spans(self, text: Text, tokens: Tokens) -> Array:
        return self.inner.spans(text, self.inner.encode(text))


class ArpaTokens(lmlab.WrappingTokenizer):
    """The cuts of another tokenizer, over an ARPA file's vocabulary."""

    deterministic: ClassVar[bool] = True

    inner: Tokenizer
    path: Path
    encoding: Encoding

    def wrap(self, parts: Sequence[FittedTokenizer], train: Text, context: Context) -> _Renumbered:
        (inner,) = parts
        listed, _ = Words.read(self.path, iter(Reader(self.path, self.encoding)))
        Budget.of(context, listed)  # refuses too little memory, before the words become objects
        words = list(listed.ordinary())
        own = Notation.of(inner.definition) if isinstance(inner, FittedPretrained) else None
        pieces = pieces_of(words, inner.vocabulary, self.path, takes_whole_words=False, own=own)
        return _Renumbered(Vocabulary.of(pieces, inner.vocabulary.spacing), inner)


class Arpa(lmlab.LanguageModel):
    """A back-off model from an ARPA file. `-t` cuts the text, and the file decides which tokens
    are known. The corpus's train split fits only the speller."""

    deterministic: ClassVar[bool] = True
    needs_training: ClassVar[bool] = False

    path: Path = Field(description="The ARPA file, plain or compressed.")
    encoding: Encoding = "utf-8"

    def check(self) -> None:
        super().check()
        next(iter(Reader(self.path, self.encoding)), None)

    def tokenizer(self, given: Tokenizer) -> Tokenizer:
        return ArpaTokens(inner=given, path=self.path, encoding=self.encoding)

    def fit(self, data: lmlab.TrainingData, context: Context) -> FittedNgram:
        with context.progress("reading the ARPA file", None):
            return FittedNgram(reading.read(self.path, self.encoding, context), {})
