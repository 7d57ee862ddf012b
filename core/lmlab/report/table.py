"""A ranking as a title, columns of text and notes: what every format for reading lays out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lmlab.report import costs, notes
from lmlab.report.numbers import MISSING, TIED, decimals_for, number, words
from lmlab.report.ranking import CellRows, Ranking
from lmlab.report.titles import title


@dataclass(frozen=True)
class Column:
    header: str
    cells: list[str]
    is_spec: bool = False
    """Specs are text, set to the left; all else is set to the right."""
    strong: Sequence[bool] = ()
    """For each cell, whether it is set in bold where the format has that."""


@dataclass(frozen=True)
class Table:
    title: str
    keys: list[Column]
    """The rank and the specs, which say what a line is."""
    scores: list[Column]
    """The ranked metric and what is known about it."""
    costs: list[Column]
    """What each cell pays for its score."""
    others: list[Column]
    notes: list[str]
    by_text: bool = False
    """Whether `others` has a column for each of several texts, to be set in even blocks."""

    @property
    def columns(self) -> list[Column]:
        return self.keys + self.scores + self.costs + self.others

    def blocks(self, fits: Callable[[list[Column]], bool]) -> list[list[Column]]:
        """Of a table `by_text`: the whole if it `fits`; or else its scores, and then its other
        columns in as few blocks as fit."""
        if fits(self.columns):
            return [self.columns]
        specs, size = [column for column in self.keys if column.is_spec], len(self.others)
        for count in range(1, size + 1):
            ends = [-(-size * number // count) for number in range(count + 1)]
            found = [specs + self.others[start:stop] for start, stop in pairwise(ends)]
            if all(map(fits, found)):
                break
        return [self.keys + self.scores, *found] if self.scores else found

    @classmethod
    def of(
        cls,
        ranking: Ranking,
        confounds: bool,
        every_metric: bool = True,
        bounds: bool = True,
        with_costs: bool = True,
    ) -> "Table":
        """Without `bounds`, an interval shows as `±` half its width."""
        lines = ranking.lines
        reasons = list(dict.fromkeys(reason for line in lines for reason in line.reasons))
        keys = [
            Column(part, specs, is_spec=True)
            for part in ("tokenizer", "model")
            if any(specs := [line.spec(part) for line in lines])
        ]
        if len(lines) > 1 and ranking.ranked:
            keys.insert(0, Column("#", _ranks(ranking)))
        scores = _scores(ranking, brief=not bounds)
        if reasons:
            marks = ["".join(f"({reasons.index(r) + 1})" for r in line.reasons) for line in lines]
            scores.append(Column("note", marks))
        chief = {name for line in lines for row in line.rows for name in row["columns"]}
        shown = [name for name in ranking.metrics[1:] if name in chief or every_metric]
        measured = [(words(name), [line.value(name) for line in lines]) for name in shown]
        others = [
            _numbers(header, values, lines)
            for header, values in measured
            if any(value is not None for value in values)
        ]
        others += _facts(costs.CONFOUNDS, lines) if confounds else []
        said = notes.of(ranking, not bounds, with_costs)
        said += [f"({n}) {text}" for n, text in enumerate(reasons, 1)]
        paid = _facts(costs.shown(lines), lines) if with_costs else []
        return cls(title(ranking), keys, scores, paid, others, said)


def fits_in(characters: int, columns: list[Column]) -> bool:
    """With two between columns. A very long spec counts for less, since no layout can help it."""
    widths = [max(map(len, [column.header, *column.cells])) + 2 for column in columns]
    return sum(min(width, characters // 2) for width in widths) <= characters


def _facts(facts: Sequence[costs.Fact], lines: list[CellRows]) -> list[Column]:
    """A column for each fact that some cell has."""
    columns = []
    for fact in facts:
        values = [line.fact(fact.name) for line in lines]
        if any(value is not None for value in values):
            pairs = zip(values, lines, strict=True)
            cells = [_or_missing(fact, value) if line.done else "" for value, line in pairs]
            columns.append(Column(fact.header, cells))
    return columns


def _or_missing(fact: costs.Fact, value: float | None) -> str:
    return MISSING if value is None else fact.show(value)


def _numbers(header: str, values: Sequence[float | None], lines: list[CellRows]) -> Column:
    """With the same decimals throughout, so that the digits line up."""
    sizes = [abs(value) for value in values if isinstance(value, float) and value != math.inf]
    decimals = max(decimals_for(max(sizes)), min(1, decimals_for(min(sizes)))) if sizes else None
    pairs = zip(values, lines, strict=True)
    return Column(header, [number(value, decimals) if line.done else "" for value, line in pairs])


def _ranks(ranking: Ranking) -> list[str]:
    places = enumerate(ranking.ranked, 1)
    ranks = [f"{TIED}{n}" if ranking.tied(line) else str(n) for n, line in places]
    return ranks + [""] * (len(ranking.lines) - len(ranks))


def _is_lopsided(value: float, bounds: list[float], decimals: int) -> bool:
    """Then `±` would mislead, as for an accuracy near 1."""
    near, far = sorted(abs(bound - value) for bound in bounds)
    return far > 1.5 * near and far - near > 3 * 10**-decimals


def estimate(
    value: float | None,
    bounds: list[float] | None,
    decimals: int | None,
    brief: bool,
    sign: str = "",
) -> str:
    """A number and its interval: with `brief`, as `±` half its width where that is fair."""
    text = number(value, decimals, sign)
    if bounds and brief and not _is_lopsided(value or 0, bounds, decimals or 0):
        return f"{text} ±{number((bounds[1] - bounds[0]) / 2, decimals)}"
    return f"{text} [{', '.join(number(b, decimals, sign) for b in bounds)}]" if bounds else text


def score_decimals(lines: Sequence[CellRows], metric: str) -> int | None:
    """Enough to show the intervals; None for whole numbers."""
    finite = [line.value(metric) or 0 for line in lines if line.has(metric)]
    decimals = (
        None if all(isinstance(v, int) for v in finite) else decimals_for(min(map(abs, finite)))
    )
    widths = [bounds[1] - bounds[0] for line in lines if (bounds := line.interval(metric))]
    if decimals is not None and widths and 0 < max(widths) < 4 * 10**-decimals:
        decimals += 1
    return decimals


def _scores(ranking: Ranking, brief: bool) -> list[Column]:
    metric, lines, ranked = ranking.metric, ranking.lines, set(ranking.ranked)
    decimals = score_decimals(lines, metric)

    def score(line: CellRows) -> str:
        if not line.done:
            return line.status
        return estimate(line.value(metric), line.interval(metric), decimals, brief)

    def spread(line: CellRows) -> str:
        return "" if line.spread(metric) is None else number(line.spread(metric), decimals)

    def gap(line: CellRows) -> str:
        if line not in ranked or len(ranked) < 2:
            return ""
        if line is lines[0]:
            return "best"
        return estimate(ranking.gap(line), ranking.paired(line), decimals, brief, "+")

    makers: list[tuple[str, Callable[[CellRows], str]]]
    makers = [(words(metric), score), ("seed sd", spread), ("from best", gap)]
    return [Column(header, cells) for header, make in makers if any(cells := [*map(make, lines)])]
