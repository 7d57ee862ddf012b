"""Rankings whose corpora differ only in `limit`. They score the same text, so they are paired."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lmlab.evaluation.intervals import Interval
from lmlab.report.ranking import CellRows, Ranking
from lmlab.report.swept import Curve, name_in
from lmlab.report.titles import scored_lines, shared_model


@dataclass(frozen=True, eq=False)
class LearningCurves:
    steps: list[Ranking]
    """From the least training text to the most."""

    @property
    def sizes(self) -> list[int]:
        return [step.text_fact("train_lines") for step in self.steps]

    @property
    def metric(self) -> str:
        return self.steps[0].metric

    @property
    def corpus(self) -> str:
        """Its spec, without the limit."""
        return Curve([(None, step.cells[0]) for step in self.steps]).spec("corpus")

    @property
    def title(self) -> str:
        last = self.steps[-1]
        where = f"{last.evaluator} on {last.on or self.corpus}, {scored_lines(last)}"
        trained = f", trained on {self.corpus}" if last.on else ""
        return where + trained + shared_model(last.ranked)

    @cached_property
    def curves(self) -> list[list[CellRows | None]]:
        """Each cell at each step where it has a score, the best at the last step first."""
        by_key = [{cell.key: cell for cell in step.ranked} for step in self.steps]
        return [[cells.get(key) for cells in by_key] for key in by_key[-1]]

    def gap(self, cell: CellRows, last: CellRows) -> tuple[float, Interval | None]:
        """From the same cell with the most training text, and its paired interval."""
        gap = (cell.value(self.metric) or 0) - (last.value(self.metric) or 0)
        if cell is last or not (cell.bootstrap and last.bootstrap):
            return gap, None
        return gap, cell.bootstrap.difference_interval(last.bootstrap, gap)


def of_rankings(rankings: Sequence[Ranking]) -> list[LearningCurves]:
    families: dict[str, dict[int, Ranking]] = {}
    for ranking in rankings:
        if ranking.ranked and (size := ranking.text_fact("train_lines")):
            options = {**ranking.ranked[0].rows[0]["options"].get("corpus", {}), "limit": None}
            scored = [ranking.text_fact(name) for name in ("text_digest", "evaluator_digest")]
            key = name_in(ranking.corpus), options, ranking.on, ranking.evaluator, ranking.split
            families.setdefault(repr([key, scored]), {})[size] = ranking
    steps = ([family[size] for size in sorted(family)] for family in families.values())
    return [LearningCurves(found) for found in steps if len(found) > 1]
