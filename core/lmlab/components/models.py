"""The model interfaces: representations and language models."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array, Matrix
from lmlab.arrays.stored import Stored, fitted_class
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context, available_cores
from lmlab.base.errors import Unfit
from lmlab.base.manifest import Kind
from lmlab.components.component import Component
from lmlab.components.corpus import Corpus
from lmlab.components.tokenizer import Tokenizer
from lmlab.data.tokens import UNKNOWN, Contexts, Tokens
from lmlab.data.vocabulary import Vocabulary

Capability = Literal[
    "line scores", "next-token distributions", "token vectors", "document vectors", "class scores"
]

LANGUAGE_MODEL: frozenset[Capability] = frozenset({"line scores", "next-token distributions"})
VECTORS: frozenset[Capability] = frozenset({"token vectors", "document vectors"})


@dataclass(frozen=True)
class TrainingData:
    vocabulary: Vocabulary
    train: Tokens
    valid: Tokens | None = None
    """Present, and not empty, if the model `tunes`."""
    train_labels: Strings | None = None
    valid_labels: Strings | None = None
    parts: Sequence["FittedModel"] = ()
    """The fitted `Model.parts()`."""


class FittedModel(Stored):
    """Implement the methods behind the capabilities that the model `offers`."""

    context: Context = Context(threads=available_cores())
    """The threads and device to compute with; `use` sets it after loading."""

    def use(self, context: Context) -> None:
        vars(self)["context"] = context

    def summary(self) -> dict[str, Any]:
        """JSON facts for the row's provenance. Tables and reports know `parameters`, `counts`,
        `context_tokens`, `repeatable` and `curves` (`train` and `valid` loss by epoch)."""
        return {}

    def token_vectors(self) -> Matrix:
        """(vocabulary, dimensions)"""
        raise Unfit("the model has no token vectors")

    def known_words(self) -> Strings | None:
        """The model's own words, most frequent first, if they don't come from train."""
        return None

    def unknown_vectors(self, pieces: Strings) -> Matrix | None:
        """Vectors for unknown tokens from their text, if the model can make them."""
        return None

    def word_vectors(self, tokens: Tokens) -> Matrix:
        """The mean vector of each line's tokens. An unknown token with no vector is left out."""
        from scipy import sparse

        vectors, known = self.token_vectors(), tokens.ids != UNKNOWN
        extra = self.unknown_vectors(tokens.unknown) if len(tokens.unknown) else None
        rows = ragged.row_of(tokens.offsets)
        sizes = tokens.lengths if extra is not None else ragged.row_sums(known, tokens.offsets)
        shares = (1 / np.maximum(sizes, 1)).astype(np.float32)[rows]

        def pooled(which: Array, columns: Array, table: Matrix) -> Matrix:
            shape = len(tokens), table.shape[0]
            return sparse.csr_array((shares[which], (rows[which], columns)), shape) @ table

        means = pooled(known, tokens.ids[known], vectors)
        if extra is not None:
            means += pooled(~known, np.arange(len(tokens.unknown)), extra)
        return means

    def document_vectors(self, tokens: Tokens) -> Matrix:
        """(lines, dimensions); by default pooled like a word."""
        return self.word_vectors(tokens)

    def feature_names(self, features: Array, vocabulary: Vocabulary) -> list[str] | None:
        """What these dimensions of the document vectors stand for, if they stand for tokens."""
        return None

    def class_scores(self, tokens: Tokens) -> tuple[list[str], Array]:
        """The labels, and (lines, labels) scores of which the highest wins."""
        raise Unfit("the model has no class scores")


class FittedLanguageModel(FittedModel, ABC):
    """log P(line) = Σₜ log P(xₜ | x₁ … xₜ₋₁), over the line's tokens and its end."""

    @abstractmethod
    def next_probabilities(self, contexts: Contexts) -> Array:
        """(contexts, vocabulary): rows sum to 1, and `START` gets 0."""

    def score(self, tokens: Tokens) -> Array:
        """The float64 natural log-probability of each of `tokens.targets()`."""
        targets, scores = tokens.targets(), np.empty(tokens.predictions)
        for rows, probabilities in self._distributions(tokens.contexts()):
            scores[rows] = probabilities[np.arange(len(probabilities)), targets[rows]]
        with np.errstate(divide="ignore"):
            return np.log(scores)

    def mass(self, tokens: Tokens, members: Array, at: Array) -> Array:
        """At the predictions numbered `at` (ascending), the probability that the next id is
        one of those where the boolean mask `members` is true."""
        masses = np.empty(len(at))
        for rows, probabilities in self._distributions(tokens.contexts().select(at)):
            masses[rows] = probabilities @ members.astype(np.float64)
        return masses

    def _distributions(self, contexts: Contexts) -> Iterator[tuple[slice, Array]]:
        start, size = 0, 1
        while start < len(contexts):
            rows = slice(start, start + size)
            probabilities = np.asarray(self.next_probabilities(contexts.select(rows)))
            yield rows, probabilities
            start, size = start + size, max(1, (1 << 21) // probabilities.shape[1])


class Model(Component):
    """What `-m` takes."""

    offers: ClassVar[frozenset[Capability]]

    @abstractmethod
    def fit(self, data: TrainingData, context: Context) -> FittedModel:
        """Learn from `data.train`. The return annotation tells `load` what to make."""

    def load(self, folder: Path) -> FittedModel:
        return fitted_class(self).load(folder)

    def tunes(self) -> bool:
        """Whether `fit` needs `data.valid`."""
        return False

    def parts(self) -> Sequence["Model"]:
        """Models that are fitted first, shared with the rest of the sweep, and handed to `fit`."""
        return ()

    def tokenizer(self, given: Tokenizer) -> Tokenizer:
        """The tokenizer to use when `-t` is `given`. Override it to bring the model's own."""
        return given

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        """Why the model can't be fitted on this corpus, if it can't."""
        return None


class Representation(Model):
    kind: ClassVar[Kind] = "representation"
    offers: ClassVar[frozenset[Capability]] = VECTORS


class LanguageModel(Model):
    kind: ClassVar[Kind] = "language-model"
    offers: ClassVar[frozenset[Capability]] = LANGUAGE_MODEL
