"""Do the metrics that need no model predict the models' scores? And do the models agree?

Each is Spearman's correlation over the tokenizers, which are its sample.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from lmlab.evaluation.intervals import Interval, rank_correlation_interval
from lmlab.evaluation.statistics import RankCorrelation
from lmlab.report.numbers import MISSING, words
from lmlab.report.ranking import Ranking
from lmlab.report.table import Column, Table
from lmlab.report.titles import title

FEWEST = 5  # tokenizers
Values = dict[str, float]  # by tokenizer
_INTERVALS = "Brackets hold its 95% interval, with the tokenizers as the sample."


@dataclass(frozen=True)
class Correlation:
    value: float
    interval: Interval
    tokenizers: list[str]

    @classmethod
    def of(cls, first: Values, second: Values) -> "Correlation | None":
        """None if too few tokenizers have both values, or one of them is the same for all."""
        shared = [tokenizer for tokenizer in first if tokenizer in second]
        columns = [np.array([values[name] for name in shared]) for values in (first, second)]
        if len(shared) < FEWEST or not np.isfinite(value := RankCorrelation(*columns).value()):
            return None
        return cls(value, rank_correlation_interval(value, len(shared)), shared)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.value:+.2f} [{low:+.2f}, {high:+.2f}]"


@dataclass(frozen=True, eq=False)
class Predictors:
    scored: Ranking
    cheap: list[Ranking]
    """Those of the same text whose evaluators need only a tokenizer."""

    @cached_property
    def scores(self) -> dict[str, Values]:
        """By model."""
        found: dict[str, Values] = {}
        for cell in self.scored.cells:
            if cell.has(self.scored.metric):
                value = cell.value(self.scored.metric) or 0
                found.setdefault(cell.spec("model"), {})[cell.spec("tokenizer")] = value
        return {model: values for model, values in found.items() if len(values) >= FEWEST}

    @cached_property
    def metrics(self) -> dict[str, Values]:
        """By name, those that have a correlation with some model."""
        names = [metric for ranking in self.cheap for metric in ranking.metrics]
        found = {}
        for ranking in self.cheap:
            for metric in ranking.metrics:
                cells = [cell for cell in ranking.cells if cell.has(metric)]
                values = {cell.spec("tokenizer"): cell.value(metric) or 0 for cell in cells}
                owner = f" ({ranking.evaluator})" if names.count(metric) > 1 else ""
                if any(Correlation.of(values, scores) for scores in self.scores.values()):
                    found[words(metric) + owner] = values
        return found

    def tables(self) -> Iterator[Table]:
        score, where = words(self.scored.metric), title(self.scored)
        if self.metrics:
            columns = [
                Column(
                    model, [str(Correlation.of(v, own) or MISSING) for v in self.metrics.values()]
                )
                for model, own in self.scores.items()
            ]
            helps = "negative" if self.scored.better == "lower" else "positive"
            note = f"Spearman's correlation with {score}: where it is {helps}, more of the metric "
            note += f"goes with a better model. {_INTERVALS}"
            keys = [Column("metric", list(self.metrics), is_spec=True)]
            yield Table(f"Cheap metrics against {where}", keys, [], [], columns, [note], True)
        pairs = {
            (first, second): found
            for first, second in combinations(self.scores, 2)
            if (found := Correlation.of(self.scores[first], self.scores[second]))
        }
        if pairs:
            headers = zip(("model", "other model"), zip(*pairs, strict=True), strict=True)
            keys = [Column(header, list(names), is_spec=True) for header, names in headers]
            sizes = Column("tokenizers", [str(len(found.tokenizers)) for found in pairs.values()])
            values = Column("rank correlation", list(map(str, pairs.values())))
            note = f"Spearman's correlation of {score}: at +1 two models put the tokenizers in the "
            note += f"same order. {_INTERVALS}"
            yield Table(
                f"Agreement of the models in {where}", keys, [values, sizes], [], [], [note]
            )


def of_rankings(rankings: Sequence[Ranking]) -> list[Predictors]:
    """One for each text and metric of models."""
    by_text: dict[tuple[str, str | None, str], list[Ranking]] = {}
    for ranking in rankings:
        by_text.setdefault((ranking.corpus, ranking.on, ranking.split), []).append(ranking)
    found = []
    for own in by_text.values():
        cheap = [ranking for ranking in own if not ranking.cells[0].spec("model")]
        by_metric: dict[str, Ranking] = {}
        for ranking in own:
            if ranking not in cheap:
                by_metric.setdefault(ranking.metric, ranking)
        found += [Predictors(ranking, cheap) for ranking in by_metric.values()]
    return [one for one in found if one.metrics or len(one.scores) > 1]
