"""The tokenizer interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored, has_own_load, load_fields, returned_class
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.base.errors import LmlabError
from lmlab.base.manifest import Kind
from lmlab.components.component import Component, methods, options_of_type
from lmlab.components.corpus import Corpus
from lmlab.components.trainable import load_fitted
from lmlab.data.text import Text
from lmlab.data.tokens import UNKNOWN, Tokens
from lmlab.data.vocabulary import Vocabulary


class FittedTokenizer(Stored, ABC):
    vocabulary: Vocabulary

    @abstractmethod
    def encode(self, text: Text) -> Tokens:
        """The tokens of each line, with the text of the unknown ones."""

    def encode_for_training(self, text: Text, rng: np.random.Generator) -> Tokens:
        """Other cuts than `encode` gives, as in BPE dropout; see `Tokenizer.regularizes`."""
        return self.encode(text)

    def decode(self, tokens: Tokens) -> Strings:
        return self.vocabulary.decode(tokens)

    def spans(self, text: Text, tokens: Tokens) -> Array:
        """(tokens, 2): the byte range of each token in its line. Override it if text is lost."""
        return self.vocabulary.spans(tokens)


class WordTokenizer(FittedTokenizer):
    """A tokenizer whose tokens never cross a space, so each distinct word is encoded once."""

    @abstractmethod
    def encode_words(self, words: Strings) -> Tokens:
        """One line of tokens for each word, as it is cut after a space."""

    def encode(self, text: Text) -> Tokens:
        words = text.lexicon.types
        # The batches of one text share their lexicon.
        last, by_word = vars(self).get("_last_lexicon", (None, None))
        if last is not words:
            by_word = self.encode_words(words)
            vars(self)["_last_lexicon"] = words, by_word
        return by_word.joined(text.word_ids, text.word_offsets)


@dataclass(eq=False)
class WholeWords(WordTokenizer):
    """Each word is one token."""

    vocabulary: Vocabulary

    def encode_words(self, words: Strings) -> Tokens:
        return self.vocabulary.encode(words, np.arange(len(words) + 1))


class Tokenizer(Component):
    kind: ClassVar[Kind] = "tokenizer"
    shows_vectors: ClassVar[bool] = False
    """Whether `lmlab tokenize` prints each token's one-hot vector."""

    # The core hands `fit` that corpus's text, so the option is left out of `model_dump`.
    corpus: Corpus | None = Field(
        None, exclude=True, description="Fit it on this corpus, in place of the model's."
    )

    @abstractmethod
    def fit(self, train: Text, context: Context) -> FittedTokenizer:
        """Learn from the training text. The return annotation tells `load` what to make."""

    def load(self, folder: Path) -> FittedTokenizer:
        return load_fitted(self, Tokenizer, folder)

    def regularizes(self) -> bool:
        """Whether models train on `encode_for_training`, which depends on the seed."""
        return False

    def source(self, sweep: Sequence["Tokenizer"]) -> "Tokenizer | None":
        """Another tokenizer whose fit `derive` can turn into exactly this one's."""
        return None

    def derive(self, source: FittedTokenizer) -> FittedTokenizer:
        """What `fit` would give, made from the fitted `source`."""
        raise NotImplementedError


class WrappingTokenizer(Tokenizer):
    """A tokenizer built on others. They are fitted first, and shared with the rest of a sweep."""

    def parts(self) -> Sequence[Tokenizer]:
        """The tokenizers that it is built on: by default, those among its options."""
        return options_of_type(self, Tokenizer)  # type: ignore[type-abstract]

    @abstractmethod
    def wrap(
        self, parts: Sequence[FittedTokenizer], train: Text, context: Context
    ) -> FittedTokenizer:
        """Build on the fitted parts. To keep them, give the returned dataclass a field of the
        type `FittedTokenizer` for each, in their order."""

    def fit(self, train: Text, context: Context) -> FittedTokenizer:
        parts = [part.fit(train, context.inner(i)) for i, part in enumerate(methods(self).parts())]
        return self.wrap(parts, train, context)

    def load(self, folder: Path) -> FittedTokenizer:
        if not (cls := returned_class(self.wrap)):
            raise LmlabError(f"annotate what {type(self).__name__}.wrap returns")
        if has_own_load(cls):
            return cls.load(folder)
        parts = iter(methods(self).parts())
        return load_fields(cls, folder, lambda path: methods(next(parts)).load(path))


def corpus_of(component: Component) -> Corpus | None:
    """A tokenizer's `corpus`, unless its class uses that name for an option of its own."""
    if not isinstance(component, Tokenizer):
        return None
    ours, theirs = (cls.model_fields["corpus"] for cls in (Tokenizer, type(component)))
    return component.corpus if ours.description == theirs.description else None


def without_corpus(tokenizer: Tokenizer) -> Tokenizer:
    return tokenizer.model_copy(update={"corpus": None}) if corpus_of(tokenizer) else tokenizer


def checked(tokens: Tokens, text: Text, vocabulary: Vocabulary) -> Tokens:
    """Refuse a tokenizer's output that would mislead a model or crash a kernel."""
    if len(tokens) != len(text):
        raise LmlabError(f"the tokenizer gave {len(tokens)} lines of tokens for {len(text)} lines")
    if len(tokens.ids) and not UNKNOWN <= tokens.ids.min() <= tokens.ids.max() < len(vocabulary):
        raise LmlabError(f"the tokenizer gave ids outside {UNKNOWN}..{len(vocabulary) - 1}")
    if np.count_nonzero(tokens.ids == UNKNOWN) != len(tokens.unknown):
        raise LmlabError("the tokenizer must give the text of each unknown token")
    return tokens
