"""The tokenizer of one of lmlab's own model folders."""

from dataclasses import replace
from pathlib import Path
from typing import Self

import lmlab
from lmlab import Array, FittedTokenizer, Strings, Text, Tokens, TrainedModel


class SavedTokenizer(FittedTokenizer):
    """It may be any plugin's, so it is stored as a model folder with no model in it."""

    def __init__(self, trained: TrainedModel) -> None:
        self._trained, self.inner = trained, trained.tokenizer
        self.vocabulary = trained.vocabulary

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(lmlab.load(folder))

    def save(self, folder: Path) -> None:
        config = self._trained.config
        config = replace(config, tokenizer=config.effective_tokenizer, model=None)
        replace(self._trained, config=config, speller=None, training_lines=None).save(folder)

    def encode(self, text: Text) -> Tokens:
        return self.inner.encode(text)

    def decode(self, tokens: Tokens) -> Strings:
        return self.inner.decode(tokens)

    def spans(self, text: Text, tokens: Tokens) -> Array:
        return self.inner.spans(text, tokens)
