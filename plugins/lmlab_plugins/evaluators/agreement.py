"""Subject-verb agreement across distracting nouns (Linzen et al. 2016)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

import lmlab
from lmlab import Capability, Corpus, Evaluation, Metric, Ratio, Series, Trial
from lmlab_plugins.evaluators import minimal_pairs

_MODIFIERS = range(5)


class Agreement(lmlab.Evaluator):
    """Whether a model prefers `the dog near the cats runs` to `… run`, with 0 to 4 modifiers
    between subject and verb. The corpus supplies the items, as `toy` does."""

    needs: ClassVar[frozenset[Capability]] = frozenset({"line scores"})
    metrics: ClassVar[Sequence[Metric]] = (
        minimal_pairs.ACCURACY,
        *(Metric(f"accuracy_{n}", "higher", f"With {n} modifiers.") for n in _MODIFIERS),
        minimal_pairs.TIE_RATE,
        *(
            Metric(f"distance_{n}", None, f"Mean words from subject to verb with {n}.", False)
            for n in _MODIFIERS
        ),
    )

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        if "agreement" in corpus.supplies:
            return None
        return "the corpus has no agreement items; use toy, or pairs:data=PATH"

    def evaluate(self, trial: Trial) -> Evaluation:
        good, bad, *numbers = zip(*trial.corpus.supply("agreement"), strict=True)
        modifiers, distances = np.array(numbers).astype(np.int64)
        credit = minimal_pairs.judge(trial, good, bad)
        items = minimal_pairs.overall(credit)
        items |= {f"accuracy_{n}": Ratio(credit[modifiers == n]) for n in _MODIFIERS}
        metrics = {name: item.value() for name, item in items.items()}
        metrics |= {f"distance_{n}": distances[modifiers == n].mean() for n in _MODIFIERS}
        points = {str(n): metrics[f"accuracy_{n}"] for n in _MODIFIERS}
        curve = Series("Agreement", "modifiers between subject and verb", "accuracy", points)
        return Evaluation(metrics, items, series=[curve])
