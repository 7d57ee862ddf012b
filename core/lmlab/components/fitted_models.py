"""What a model's `fit` returns: vectors, class scores or probabilities."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array, Matrix
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.base.errors import LmlabError, Unfit
from lmlab.data.tokens import END, UNKNOWN, Contexts, Tokens
from lmlab.data.vocabulary import Vocabulary
from lmlab.trie.model import Trie

Stepper = Callable[[Contexts, Array], Array]
"""`next_probabilities` for lines that are being generated, all of one length. From the second call
on, each context is one of the last call's with one more token, and the array says which. A
context may go on in several ways, or in none."""


@dataclass(frozen=True)
class Stateless:
    """The stepper of a model that reads each context anew, so lines can be batched in any way."""

    next_probabilities: Callable[[Contexts], Array]

    def __call__(self, contexts: Contexts, kept: Array) -> Array:
        return self.next_probabilities(contexts)


def _used_context(model: "FittedModel") -> Context:
    return vars(model).get("_used_context") or Context()


class _UsedContext:
    """Reads the context that `use` stored, unless the fitted class has a field of this name."""

    def __get__(self, model: "FittedModel | None", owner: type | None = None) -> Context:
        if model is None:  # or a dataclass would take this object for the field's default
            raise AttributeError("context")
        return _used_context(model)


class FittedModel(Stored):
    """Implement the methods behind the capabilities that the model `offers`."""

    context = _UsedContext()
    """The threads and device to compute with; `use` sets it after loading."""

    def use(self, context: Context) -> None:
        vars(self)["_used_context"] = context

    def summary(self) -> dict[str, Any]:
        """JSON facts for the row's provenance. Tables and reports know `parameters`, `counts`,
        `order`, `context_tokens`, `epochs`, `steps`, `train_flops`, `repeatable` and `curves`
        (`train` and `valid` loss by epoch)."""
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


class FittedLanguageModel(FittedModel):
    """log P(line) = Σₜ log P(xₜ | x₁ … xₜ₋₁), over the line's tokens and its end.

    Write `next_probabilities`, `score` or both. The one that is left out is computed from the
    other, which is right but slow.
    """

    def next_probabilities(self, contexts: Contexts) -> Array:
        """(contexts, vocabulary): rows sum to 1, and `START` gets 0."""
        size = _used_context(self).vocabulary_size
        if size is None or type(self).score is FittedLanguageModel.score:
            raise LmlabError(f"{type(self).__name__} needs a next_probabilities or a score method")
        probabilities = np.zeros((len(contexts), size))
        for row, context in zip(probabilities, contexts, strict=True):
            # Score the context as it is, for its end, and then with each token after it.
            longer = np.column_stack(
                [np.tile(context, (size - UNKNOWN, 1)), np.arange(UNKNOWN, size)]
            )
            ids = np.concatenate([context, longer.ravel()]).astype(np.int32)
            offsets = np.append(0, len(context) + np.arange(size - END) * (len(context) + 1))
            unknown = Strings.of(["?"]).take(np.zeros(np.count_nonzero(ids == UNKNOWN), np.int64))
            lines = Tokens(ids, offsets, unknown)
            row[END:] = np.exp(
                np.asarray(self.score(lines))[lines.prediction_offsets[:-1] + len(context)]
            )
        return probabilities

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
            # einsum rather than BLAS, which would use every core
            masses[rows] = np.einsum("rv,v->r", probabilities, members.astype(np.float64))
        return masses

    def score_with_mass(self, tokens: Tokens, members: Array, at: Array) -> tuple[Array, Array]:
        """`score` and `mass`, which words need together. Override it if one pass can give both."""
        scores = np.concatenate(list(self.score_in_runs(tokens, 1 << 18)))
        return scores, self.mass(tokens, members, at)

    def stepper(self) -> Stepper:
        """Override it to keep a state from token to token, so that none is read twice."""
        return Stateless(self.next_probabilities)

    def as_trie(self) -> Trie | None:
        """The trie whose probabilities are this model's, if there is one. With it, sums over
        tokenizations are exact."""
        return None

    def first_token_needed(self, position: int) -> int | None:
        """How many tokens could be cut from a line's beginning, with no change in the scores from
        token `position` on. With None, a long line is always scored in one piece."""
        return None

    def score_in_runs(self, tokens: Tokens, size: int) -> Iterator[Array]:
        """What `score` gives, `size` predictions at a time."""
        firsts, offsets = range(0, tokens.predictions, size), tokens.prediction_offsets
        if len(firsts) < 2 or self.first_token_needed(0) is None:
            yield from np.split(np.asarray(self.score(tokens)), firsts[1:])
            return
        for first in firsts:
            position = first - int(offsets[np.searchsorted(offsets, first, "right") - 1])
            lead = position - (self.first_token_needed(position) or 0)
            yield self.score(tokens.excerpt(first - lead, first + size))[lead : lead + size]

    def _distributions(self, contexts: Contexts) -> Iterator[tuple[slice, Array]]:
        start, size = 0, 1
        while start < len(contexts):
            rows = slice(start, start + size)
            probabilities = np.asarray(self.next_probabilities(contexts.select(rows)))
            yield rows, probabilities
            start, size = start + size, max(1, (1 << 21) // probabilities.shape[1])
