"""n-gram models: P(x | c) from how often x followed c, the last `order − 1` tokens, in train.

`smoothing.py` has the formula of each method; `lmlab.trie` counts and looks up the n-grams.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

import lmlab
from lmlab import Array, Context, Contexts, Tokens, TrainingData
from lmlab.trie import MAX_ORDER, Smoothing, Trie, count
from lmlab_plugins.language_models.ngram import smoothing


@dataclass(eq=False)
class FittedNgram(lmlab.FittedLanguageModel):
    trie: Trie
    facts: dict[str, Any]
    """What smoothing estimated, for the row's provenance."""

    def next_probabilities(self, contexts: Contexts) -> Array:
        return self.trie.next_probabilities(contexts)

    def score(self, tokens: Tokens) -> Array:
        return self.trie.score(tokens, self.context.threads)

    def mass(self, tokens: Tokens, members: Array, at: Array) -> Array:
        if self.trie.rule == "back-off":
            return super().mass(tokens, members, at)
        return self.trie.mass(tokens.contexts().select(at), members)

    def summary(self) -> dict[str, Any]:
        sizes = [len(level.tokens) for level in self.trie.levels]
        reach = self.trie.order - 1
        return {
            "counts": sum(sizes),
            "counts_by_order": sizes,
            "context_tokens": reach,
        } | self.facts


class Ngram(lmlab.LanguageModel):
    """Smoothed counts of n-grams. The default is KenLM's: interpolated modified Kneser-Ney."""

    deterministic: ClassVar[bool] = True

    order: int = Field(3, ge=1, le=MAX_ORDER, description="The n: one more than the context.")
    smoothing: Literal["kneser-ney", "witten-bell", "interpolated", "add-k", "mle"] = Field(
        "kneser-ney", description="How unseen n-grams get probability."
    )
    k: float = Field(1, ge=1e-12, le=1e12, description="What add-k adds to every count.")

    @model_validator(mode="after")
    def _k_is_used(self) -> Self:
        if self.k != 1 and self.smoothing != "add-k":
            raise ValueError("k is an option of smoothing=add-k")
        return self

    def tunes(self) -> bool:
        return self.smoothing == "interpolated"

    def fit(self, data: TrainingData, context: Context) -> FittedNgram:
        size, order = len(data.vocabulary), self.order
        counts = count(data.train, size, order, context, self.smoothing == "kneser-ney")
        if self.smoothing == "kneser-ney":
            by_order = list(map(smoothing.kneser_ney, counts.counts_of_counts))
            facts = {"discounts": [one.discounts for one in by_order]}
            return FittedNgram(counts.smooth(by_order), facts)
        if self.smoothing == "witten-bell":
            return FittedNgram(counts.smooth([smoothing.WITTEN_BELL] * order), {})
        if self.smoothing == "interpolated":
            assert data.valid is not None
            trie = counts.smooth([smoothing.MAXIMUM_LIKELIHOOD] * order)
            shares = smoothing.interpolation_shares(trie, data.valid)
            return FittedNgram(replace(trie, shares=shares), {"shares": shares})
        top: Smoothing = smoothing.MAXIMUM_LIKELIHOOD
        if self.smoothing == "add-k":
            top = smoothing.add_k(self.k, outcomes=size - 1)
        return FittedNgram(replace(counts.smooth([top] * order), rule="top-order"), {})
