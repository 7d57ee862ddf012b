"""Rankings side by side: those of one evaluator on several corpora, or on the parts of one."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lmlab.evaluation import across_texts
from lmlab.evaluation.across_texts import Mean, Scores
from lmlab.report import short_names
from lmlab.report.ranking import CellRows, Ranking
from lmlab.report.titles import scored_lines, shared_model, trained_on


@dataclass(frozen=True, eq=False)
class Across:
    """One cell on every text."""

    cells: list[CellRows | None]
    rank: Mean | None
    relative_difference: Mean | None
    index: int
    """Its place in `Summary.scores`."""

    def spec(self, part: str) -> str:
        return next(filter(None, self.cells)).spec(part)


@dataclass(frozen=True, eq=False)
class Summary:
    texts: list[Ranking]

    @property
    def metric(self) -> str:
        return self.texts[0].metric

    @property
    def noun(self) -> str:
        return "parts" if self.texts[0].part else "corpora"

    @cached_property
    def names(self) -> list[str]:
        return short_names.of_texts(self.texts)

    @property
    def title(self) -> str:
        first, where = self.texts[0], f"{len(self.texts)} {self.noun}"
        if first.part:
            where = f"the {where} of {first.on or first.corpus}"
        splits = " or ".join(dict.fromkeys(map(scored_lines, self.texts)))
        one_model = len({text.corpus for text in self.texts}) == 1
        trained = max(map(trained_on, self.texts)) if one_model else ""
        return f"{first.evaluator} on {where}, {splits}{trained}"

    @property
    def with_model(self) -> str:
        """The end of a title: it names the model, if all lines share one."""
        return shared_model([cell for text in self.texts for cell in text.cells if cell.done])

    @cached_property
    def scores(self) -> list[Scores]:
        sign, found = 1 if self.texts[0].better == "lower" else -1, []
        for column in zip(*self._cells, strict=True):
            scored = [cell if cell and cell.has(self.metric) else None for cell in column]
            values = [cell.value(self.metric) if cell else None for cell in scored]
            found.append(Scores.of(values, [c.bootstrap if c else None for c in scored], sign))
        return found

    @cached_property
    def lines(self) -> list[Across]:
        """Best first, by mean relative difference. Those that lack a score somewhere come last."""
        ranks = across_texts.mean_ranks(self.scores)
        differences = across_texts.mean_relative_differences(self.scores)
        found = map(Across, self._cells, ranks, differences, range(len(ranks)))

        def place(line: Across) -> list[float]:
            return [m.value if m else math.inf for m in (line.relative_difference, line.rank)]

        return sorted(found, key=place)

    @property
    def sentence_metric(self) -> str | None:
        """The metric per sentence, if the texts hold the same sentences."""
        alignments = {text.text_fact("alignment") for text in self.texts}
        name = across_texts.per_sentence(self.metric)
        is_aligned = len(alignments) == 1 and None not in alignments
        differ = len({text.text_fact("text_digest") for text in self.texts}) > 1
        return name if is_aligned and differ and name in self.texts[0].metrics else None

    @cached_property
    def _cells(self) -> list[list[CellRows | None]]:
        by_key = [{cell.key: cell for cell in text.cells} for text in self.texts]
        keys = dict.fromkeys(cell.key for text in self.texts for cell in text.cells if cell.done)
        return [[cells.get(key) for cells in by_key] for key in keys]


def families(rankings: Sequence[Ranking]) -> list[list[Ranking]]:
    """The rankings of each evaluator. Valid and test of one corpus never meet in a family."""
    ranked = [ranking for ranking in rankings if ranking.ranked]
    splits = Counter((r.evaluator, r.corpus, r.on) for r in ranked if r.split != "all")
    both = {evaluator for (evaluator, _, _), count in splits.items() if count > 1}
    found: dict[tuple[str, str, bool], list[Ranking]] = {}
    for r in ranked:
        is_test = r.evaluator in both and r.split == "test"
        found.setdefault((r.evaluator, r.metric, is_test), []).append(r)
    return list(found.values())


def summaries(rankings: Sequence[Ranking]) -> list[Summary]:
    """For each evaluator: that of each corpus's parts, and then that of all corpora."""
    found = []
    for family in families(rankings):
        parts = ([part for part in ranking.parts if part.ranked] for ranking in family)
        found += [Summary(texts) for texts in (*parts, family) if len(texts) > 1]
    return found
