"""A ranking as a title, columns of text and notes: what every format for reading lays out."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lmlab.report.ranking import CellRows, Ranking

MISSING = "–"
TIED = "≈"
_CONFOUNDS = {
    "vocabulary_size": "vocabulary",
    "parameters": "parameters",
    "counts": "stored counts",
    "context_bytes": "context bytes",
}


@dataclass(frozen=True)
class Column:
    header: str
    cells: list[str]
    is_spec: bool = False
    """Specs are text, set to the left; all else is set to the right."""


@dataclass(frozen=True)
class Table:
    title: str
    keys: list[Column]
    """The rank and the specs, which say what a line is."""
    scores: list[Column]
    """The ranked metric and what is known about it."""
    others: list[Column]
    notes: list[str]

    @property
    def columns(self) -> list[Column]:
        return self.keys + self.scores + self.others

    @classmethod
    def of(
        cls, ranking: Ranking, confounds: bool, every_metric: bool = True, bounds: bool = True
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
        chief = lines[0].rows[0]["columns"]
        shown = [name for name in ranking.metrics[1:] if name in chief or every_metric]
        measured = [(words(name), [line.value(name) for line in lines]) for name in shown]
        for name, header in _CONFOUNDS.items() if confounds else ():
            measured.append((header, [line.fact(name) for line in lines]))
        others = [
            _numbers(header, values, lines)
            for header, values in measured
            if any(value is not None for value in values)
        ]
        notes = _legend(ranking, brief=not bounds) + [
            f"({n}) {text}" for n, text in enumerate(reasons, 1)
        ]
        return cls(title(ranking), keys, scores, others, notes)


def words(name: str) -> str:
    return re.sub(r"(?<=\d)_(?=\d)", "–", name).replace("_", " ")


def title(ranking: Ranking) -> str:
    part = "all lines" if ranking.split == "all" else f"{ranking.split} split"
    return f"{ranking.evaluator} on {ranking.corpus}, {part}"


def number(value: float | None, decimals: int | None = None, sign: str = "") -> str:
    if value is None or value == math.inf:
        return MISSING if value is None else "inf"
    if isinstance(value, int) and decimals is None:
        return f"{value:{sign},}"
    if abs(value) >= 1e7:
        return f"{value:{sign}.2e}"
    return f"{value:{sign},.{_decimals(value) if decimals is None else decimals}f}"


def _decimals(value: float) -> int:
    return 3 if abs(value) < 10 else 1 if abs(value) < 1000 else 0


def _numbers(header: str, values: Sequence[float | None], lines: list[CellRows]) -> Column:
    """With the same decimals throughout, so that the digits line up."""
    sizes = [abs(value) for value in values if isinstance(value, float) and value != math.inf]
    decimals = max(_decimals(max(sizes)), min(1, _decimals(min(sizes)))) if sizes else None
    pairs = zip(values, lines, strict=True)
    return Column(header, [number(value, decimals) if line.done else "" for value, line in pairs])


def _ranks(ranking: Ranking) -> list[str]:
    ranks = [TIED * ranking.tied(line) + str(n) for n, line in enumerate(ranking.ranked, 1)]
    return ranks + [""] * (len(ranking.lines) - len(ranks))


def _scores(ranking: Ranking, brief: bool) -> list[Column]:
    metric, lines, ranked = ranking.metric, ranking.lines, set(ranking.ranked)
    finite = [line.value(metric) or 0 for line in lines if line.has(metric)]
    decimals = None if all(isinstance(v, int) for v in finite) else _decimals(min(map(abs, finite)))
    widths = [bounds[1] - bounds[0] for line in lines if (bounds := line.interval(metric))]
    if decimals is not None and widths and 0 < max(widths) < 4 * 10**-decimals:
        decimals += 1

    def estimate(value: float | None, bounds: list[float] | None, sign: str = "") -> str:
        text = number(value, decimals, sign)
        if bounds and brief:
            return f"{text} ±{number((bounds[1] - bounds[0]) / 2, decimals)}"
        return (
            f"{text} [{', '.join(number(b, decimals, sign) for b in bounds)}]" if bounds else text
        )

    def score(line: CellRows) -> str:
        return estimate(line.value(metric), line.interval(metric)) if line.done else line.status

    def spread(line: CellRows) -> str:
        return "" if line.spread(metric) is None else number(line.spread(metric), decimals)

    def gap(line: CellRows) -> str:
        if line not in ranked or len(ranked) < 2:
            return ""
        return (
            "best" if line is lines[0] else estimate(ranking.gap(line), ranking.paired(line), "+")
        )

    makers: list[tuple[str, Callable[[CellRows], str]]]
    makers = [(words(metric), score), ("seed sd", spread), ("from best", gap)]
    return [Column(header, cells) for header, make in makers if any(cells := [*map(make, lines)])]


def _legend(ranking: Ranking, brief: bool) -> list[str]:
    lines, said = ranking.lines, []
    if len(ranking.ranked) > 1:
        said.append(f"{str(ranking.better).capitalize()} is better.")
    if (seeds := max(len(line.rows) for line in lines)) > 1:
        said.append(f"Means of {seeds} seeds, with their standard deviation (sd).")
    if any(line.interval(ranking.metric) for line in lines):
        paired = ", paired for differences" * any(map(ranking.paired, ranking.ranked[1:]))
        said.append(f"{'± spans' if brief else 'Brackets hold'} the 95% interval{paired}.")
    if any(map(ranking.tied, ranking.ranked)):
        said.append(f"{TIED} can't be told from the best.")
    if any(
        line.interval(ranking.metric) and not ranking.paired(line) for line in ranking.ranked[1:]
    ):
        said.append("Cells from separate runs have no paired interval; run them together.")
    notes = [" ".join(said)] if said else []
    first = next((line for line in lines if line.done), None)
    if first and (seen := first.fact("lines_in_train")) and (total := first.fact("lines")):
        share = f"{seen:,.0f} of the {total:,.0f} {ranking.split} lines ({seen / total:.1%})"
        notes.append(f"{share} also {'occurs' if seen == 1 else 'occur'} in train.")
    return notes
