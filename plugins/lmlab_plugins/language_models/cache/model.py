"""A cache (Kuhn and De Mori 1990; Clarkson and Robinson 1997): what a document has said, it is
likely to say again. With c the last few tokens, and P₀ the model that the cache sits on,

    Pₖ(x | c) = (count(c x) + P₀(x)) ÷ (count(c) + 1)
    P(x) = λ₀ P₀(x) + Σₖ λₖ Pₖ(x | c)

The counts are those of the document so far, and fade: an occurrence d tokens back counts
exp(−d ÷ span). Each k is one length of c and one span, and the weights λ are tuned on valid.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, cast

import numpy as np
from pydantic import Field

import lmlab
from lmlab import (
    Array,
    Context,
    Contexts,
    Corpus,
    FittedLanguageModel,
    LanguageModel,
    Stepper,
    Tokenizer,
    Tokens,
    TrainingData,
)
from lmlab.arrays import save_in
from lmlab_plugins.language_models.cache.counts import FadingCounts
from lmlab_plugins.language_models.ngram.model import Ngram

# In characters, so that every tokenizer gets the same.
_CONTEXTS = (3, 6, 12, 24)
_SPANS = (500, 5000)
_RUN = 1 << 18  # predictions; also about as many as the weights are tuned on


@dataclass(eq=False)
class FittedCache(FittedLanguageModel):
    base: FittedLanguageModel
    counts: FadingCounts
    weights: Array
    """That of the base, and then one for each of the counts."""

    def use(self, context: Context) -> None:
        self.base.use(context)

    def next_probabilities(self, contexts: Contexts) -> Array:
        return self.counts.mixed(contexts, self.base.next_probabilities(contexts), self.weights)

    def stepper(self) -> Stepper:
        step = self.base.stepper()
        return lambda contexts, kept: self.counts.mixed(
            contexts, step(contexts, kept), self.weights
        )

    def score(self, tokens: Tokens) -> Array:
        return np.concatenate(list(self.score_in_runs(tokens, _RUN)))

    def score_in_runs(self, tokens: Tokens, size: int) -> Iterator[Array]:
        for probabilities in _estimates(self.base, self.counts, tokens, size):
            with np.errstate(divide="ignore"):
                scores = np.log(np.einsum("k,kt->t", self.weights, probabilities))
            yield scores

    def summary(self) -> dict[str, Any]:
        """The base's, but for its context: the cache reaches further."""
        facts = {k: v for k, v in self.base.summary().items() if k != "context_tokens"}
        return facts | {"cache": {**asdict(self.counts), "weights": self.weights.tolist()}}

    def save(self, folder: Path) -> None:
        save_in(folder / "base", self.base)
        save_in(folder / "counts", self.counts)
        np.save(folder / "weights.npy", self.weights)


def _estimates(
    base: FittedLanguageModel, counts: FadingCounts, tokens: Tokens, size: int
) -> Iterator[Array]:
    """(1 + counts, predictions): P₀ and each Pₖ of the targets, `size` predictions at a time."""
    for index, scores in enumerate(base.score_in_runs(tokens, size)):
        yield counts.estimates(tokens, index * size, np.exp(np.asarray(scores, np.float64)))


class Cache(LanguageModel):
    """Fading counts of the n-grams in the document so far. In a mixture such as `ngram+cache` it
    adapts the other models to the document; alone, it adapts the unigrams of train."""

    deterministic: ClassVar[bool] = True

    model: LanguageModel = Field(
        default_factory=lambda: Ngram(order=1),
        description="The model to adapt. In a mixture it is by default all the others.",
    )

    def on_top_of(self, others: LanguageModel) -> LanguageModel | None:
        is_default = self.model == Ngram(order=1)
        return self.model_copy(update={"model": others}) if is_default else None

    def parts(self) -> Sequence[LanguageModel]:
        return [self.model]

    def tunes(self) -> bool:
        return True

    def tokenizer(self, given: Tokenizer) -> Tokenizer:
        return type(self.model).tokenizer(self.model, given)

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        return type(self.model).unfit(self.model, corpus, labelled)

    def fit(self, data: TrainingData, context: Context) -> FittedCache:
        assert data.valid is not None
        base = cast(FittedLanguageModel, data.parts[0])
        per_character = data.train.predictions / data.train_characters
        lengths = sorted({0, 1, 2, *(round(size * per_character) for size in _CONTEXTS)})
        counts = FadingCounts(lengths, [max(size * per_character, 1) for size in _SPANS])
        step = -(-data.valid.predictions // _RUN)
        sample = [run[:, ::step].copy() for run in _estimates(base, counts, data.valid, _RUN)]
        return FittedCache(base, counts, lmlab.mixing_weights(np.concatenate(sample, axis=1)))

    def load(self, folder: Path) -> FittedCache:
        base = cast(FittedLanguageModel, type(self.model).load(self.model, folder / "base"))
        counts = FadingCounts.load(folder / "counts")
        return FittedCache(base, counts, np.load(folder / "weights.npy"))
