"""n-gram models: P(x | c) from how often x followed c, the last `order − 1` tokens, in train.

`smoothing.py` has the formula of each method and `search.py` the choice of the order;
`lmlab.trie` counts and looks up the n-grams.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self, cast

from pydantic import Field, model_validator

import lmlab
from lmlab import Array, Context, Contexts, Tokens, TrainingData
from lmlab.trie import MAX_ORDER, Counts, Smoothing, Trie, count_orders, count_rising
from lmlab_plugins.language_models.ngram import search, smoothing


@dataclass(eq=False)
class FittedNgram(lmlab.FittedLanguageModel):
    trie: Trie
    facts: dict[str, Any]
    """What smoothing estimated, for the row's provenance."""

    def next_probabilities(self, contexts: Contexts) -> Array:
        return self.trie.next_probabilities(contexts)

    def score(self, tokens: Tokens) -> Array:
        return self.trie.score(tokens, self.context.threads)

    def as_trie(self) -> Trie:
        return self.trie

    def first_token_needed(self, position: int) -> int:
        return max(position - self.trie.order, 0)

    def mass(self, tokens: Tokens, members: Array, at: Array) -> Array:
        if self.trie.rule == "back-off":
            return super().mass(tokens, members, at)
        return self.trie.mass(tokens.contexts().select(at), members)

    def summary(self) -> dict[str, Any]:
        sizes = [len(level.tokens) for level in self.trie.levels]
        reach = self.trie.order - 1
        return {
            "order": self.trie.order,
            "counts": sum(sizes),
            "counts_by_order": sizes,
            "context_tokens": reach,
        } | self.facts


class Ngram(lmlab.LanguageModel):
    """Smoothed counts of n-grams. The default is KenLM's: interpolated modified Kneser-Ney."""

    deterministic: ClassVar[bool] = True

    order: Annotated[int, Field(ge=1, le=MAX_ORDER)] | Literal["auto"] = Field(
        "auto",
        description="The n: one more than the context. auto takes the order past which valid no "
        "longer gains.",
    )
    smoothing: Literal["kneser-ney", "witten-bell", "interpolated", "add-k", "mle"] = Field(
        "kneser-ney", description="How unseen n-grams get probability."
    )
    k: float = Field(1, ge=1e-12, le=1e12, description="What add-k adds to every count.")
    prune: int = Field(
        0, ge=0, description="Drop the n-grams above order 1 that occur at most this often."
    )

    @model_validator(mode="after")
    def _options_are_used(self) -> Self:
        if self.k != 1 and self.smoothing != "add-k":
            raise ValueError("k is an option of smoothing=add-k")
        if self.prune and self.smoothing not in ("kneser-ney", "witten-bell"):
            raise ValueError("prune needs a smoothing that backs off: kneser-ney or witten-bell")
        return self

    def tunes(self) -> bool:
        return self.order == "auto" or self.needs_valid()

    def spreads(self) -> bool:
        return self.order != "auto"

    def needs_valid(self) -> bool:
        return self.smoothing == "interpolated"

    def fit(self, data: TrainingData, context: Context) -> FittedNgram:
        if self.order != "auto":
            return self.fit_orders([self.order], data, context)[0]
        if data.valid:
            return self._search(data, context)
        # With no valid split, part of train chooses the order, and then all of it is counted.
        rest, held_out = search.hold_out(data.train)
        order = search.TOO_LITTLE_TEXT
        if len(rest) and len(held_out):
            order = self._search(replace(data, train=rest, valid=held_out), context).trie.order
        return self.fit_orders([order], data, context)[0]

    def fit_orders(
        self, orders: Sequence[int], data: TrainingData, context: Context
    ) -> list[FittedNgram]:
        counted = count_orders(
            data.train, len(data.vocabulary), orders, context, self._continuation, self.prune
        )
        return [self._smoothed(counted[order], data) for order in orders]

    def source(self, sweep: Sequence[lmlab.Model]) -> lmlab.Model | None:
        """The orders of a sweep are counted together."""
        alike = [
            o
            for o in sweep
            if type(o) is Ngram and o.model_copy(update={"order": self.order}) == self
        ]
        orders = sorted({other.order for other in alike if other.order != "auto"})
        if self.order not in orders or len(orders) < 2:
            return None
        return SeveralOrders(
            model=self.model_copy(update={"order": orders[-1]}), orders=tuple(orders)
        )

    def derive(self, source: lmlab.FittedModel) -> FittedNgram:
        (fitted,) = [m for m in cast(FittedOrders, source).models if m.trie.order == self.order]
        return replace(fitted, trie=fitted.trie.linked())

    @property
    def _continuation(self) -> bool:
        return self.smoothing == "kneser-ney"

    def _search(self, data: TrainingData, context: Context) -> FittedNgram:
        assert data.valid
        rising = count_rising(
            data.train, len(data.vocabulary), context, self._continuation, self.prune
        )
        models = (self._smoothed(counts, data) for counts in rising)
        characters_per_token = data.train_characters / data.train.predictions
        return search.best(models, data.valid, characters_per_token, context)

    def _smoothed(self, counts: Counts, data: TrainingData) -> FittedNgram:
        order = len(counts.levels)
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
            top = smoothing.add_k(self.k, outcomes=len(data.vocabulary) - 1)
        return FittedNgram(replace(counts.smooth([top] * order), rule="top-order"), {})


@dataclass(eq=False)
class FittedOrders(lmlab.FittedModel):
    models: list[FittedNgram]


class SeveralOrders(lmlab.Model):
    """The one count from which the n-gram models of a sweep are derived."""

    kind = "language-model"
    offers: ClassVar[frozenset[lmlab.Capability]] = frozenset()
    deterministic: ClassVar[bool] = True

    model: Ngram
    orders: tuple[int, ...]

    def tunes(self) -> bool:
        return self.model.tunes()

    def fit(self, data: TrainingData, context: Context) -> FittedOrders:
        return FittedOrders(self.model.fit_orders(self.orders, data, context))
