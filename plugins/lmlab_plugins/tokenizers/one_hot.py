"""Words or characters, each standing for a vector with a single 1 at its id."""

import unicodedata
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

import lmlab
from lmlab import Context, FittedTokenizer, InputError, Text, Vocabulary, WholeWords
from lmlab.data import Encoding, Spacing, read_lines
from lmlab_plugins.tokenizers.characters import Characters, count_characters


class OneHot(lmlab.Tokenizer):
    """Words or characters over a learned or a given vocabulary. `lmlab tokenize` shows their
    vectors, and `model.one_hot(text)` gives the sparse tokens × vocabulary matrix."""

    deterministic: ClassVar[bool] = True
    shows_vectors: ClassVar[bool] = True

    unit: Literal["word", "char"] = Field("word", description="What a token is.")
    vocab: Path | None = Field(
        None, description="A file with one token a line, in the order of their ids from 3."
    )
    min_count: int = Field(1, ge=1, description="Rarer tokens stay out of a learned vocabulary.")
    encoding: Encoding = "utf-8"

    def check(self) -> None:
        super().check()
        if self.vocab:
            self._given(self.vocab)

    def fit(self, train: Text, context: Context) -> FittedTokenizer:
        spacing: Spacing = "between" if self.unit == "word" else "none"
        if self.vocab:
            return self._fitted(Vocabulary.of(self._given(self.vocab), spacing))
        lexicon = train.lexicon if self.unit == "word" else count_characters(train)
        return self._fitted(Vocabulary.most_frequent(lexicon, spacing, self.min_count))

    def load(self, folder: Path) -> FittedTokenizer:
        return self._fitted.load(folder)

    @property
    def _fitted(self) -> type[WholeWords] | type[Characters]:
        return WholeWords if self.unit == "word" else Characters

    def _given(self, path: Path) -> list[str]:
        tokens = []
        for number, line in enumerate(read_lines(path, self.encoding), 1):
            if self.unit == "char" and line == " ":
                tokens.append(line)
                continue
            found = [word.decode() for word in unicodedata.normalize("NFC", line).encode().split()]
            if len(found) > 1 or (found and self.unit == "char" and len(found[0]) > 1):
                raise InputError(f"{path}, line {number}: {line[:30]!r} is not one {self.unit}")
            tokens += found
        if not tokens:
            raise InputError(f"{path} has no tokens")
        return list(dict.fromkeys(tokens))
