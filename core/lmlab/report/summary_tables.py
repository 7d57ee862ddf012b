"""The tables with a column for each text: summaries, scores per sentence and learning curves."""

import re
from collections.abc import Sequence

from lmlab.evaluation.across_texts import Mean
from lmlab.report import learning_curves
from lmlab.report.learning_curves import LearningCurves
from lmlab.report.numbers import MISSING, TIED, number, words
from lmlab.report.ranking import CellRows, Ranking
from lmlab.report.summary import Across, Summary, summaries
from lmlab.report.table import Column, Table, estimate, score_decimals


def of_rankings(rankings: Sequence[Ranking], brief: bool) -> list[Table]:
    """With `brief`, numbers are as short as they can be."""
    tables = [table for summary in summaries(rankings) for table in of_summary(summary, brief)]
    return tables + [of_curves(curves, brief) for curves in learning_curves.of_rankings(rankings)]


def of_summary(summary: Summary, brief: bool = False) -> list[Table]:
    lines, keys, shared = summary.lines, _specs(summary.lines), summary.with_model
    decimals = score_decimals([c for line in lines for c in line.cells if c], summary.metric)
    columns = []
    for index, (name, text) in enumerate(zip(summary.names, summary.texts, strict=True)):
        cells = [line.cells[index] for line in lines]
        shown = [difference(text, cell, decimals, brief) for cell in cells]
        columns.append(Column(name, shown, strong=[_is_best(text, cell) for cell in cells]))
    means = _means(lines) if len(lines) > 1 else []
    places = [Column("#", [str(n) if line.rank else "" for n, line in enumerate(lines, 1)])]
    title = f"Summary of {summary.title}{shared}"
    tables = [
        Table(title, (places if means else []) + keys, means, [], columns, _notes(summary), True)
    ]
    if metric := summary.sentence_metric:
        columns = [
            Column(c.header, [_value(line.cells[i], metric) for line in lines], strong=c.strong)
            for i, c in enumerate(columns)
        ]
        title = f"{words(metric).capitalize()}, from {summary.title}{shared}"
        note = "The columns hold the same sentences, so these figures compare across them."
        note += f" {words(summary.metric).capitalize()} don't, since scripts differ in their bytes."
        tables.append(Table(title, keys, [], [], columns, [note], True))
    return tables


def of_curves(found: LearningCurves, brief: bool = False) -> Table:
    lasts = [curve[-1] for curve in found.curves if curve[-1]]
    keys, decimals = _specs(lasts), score_decimals(lasts, found.metric)

    def shown(cell: CellRows | None, last: CellRows) -> str:
        if cell is last:
            return number(last.value(found.metric), decimals)
        return estimate(*found.gap(cell, last), decimals, brief, "+") if cell else MISSING

    columns = [
        Column(
            f"{size:,}", [shown(c[step], last) for c, last in zip(found.curves, lasts, strict=True)]
        )
        for step, size in enumerate(found.sizes)
    ]
    note = (
        f"Columns are training lines. The last has {words(found.metric)} ({found.steps[0].better} "
        "is better), and the others their difference from it, with its paired 95% interval."
    )
    return Table(f"Learning curves of {found.title}", keys, [], [], columns, [note], True)


def difference(text: Ranking, cell: CellRows | None, decimals: int | None, brief: bool) -> str:
    """The best cell's score, or another's difference from it."""
    if not cell or not cell.has(text.metric) or cell is text.ranked[0]:
        return _value(cell, text.metric, decimals)
    gap, mark = number(text.gap(cell), decimals, "+"), TIED if text.tied(cell) else ""
    if not brief:
        return mark + gap
    return (mark or gap[0]) + re.sub(r"^0(?=\.)", "", gap[1:])


def percent(mean: Mean) -> str:
    decimals = 2 if abs(mean.value) < 0.1 else 1
    value, *bounds = (100 * share for share in (mean.value, *(mean.interval or ())))
    interval = f" [{', '.join(number(bound, decimals) for bound in bounds)}]" if bounds else ""
    return f"{number(value, decimals)}%{interval}"


def _is_best(text: Ranking, cell: CellRows | None) -> bool:
    return len(text.ranked) > 1 and cell is text.ranked[0]


def _value(cell: CellRows | None, metric: str, decimals: int | None = None) -> str:
    if not cell:
        return MISSING
    return number(cell.value(metric), decimals) if cell.done else cell.status


def _specs(lines: Sequence[Across | CellRows]) -> list[Column]:
    """Without a model that all share, which the title names."""
    parts = ["tokenizer", "model"][: 1 + (len({line.spec("model") for line in lines}) > 1)]
    return [Column(part, [line.spec(part) for line in lines], is_spec=True) for part in parts]


def _means(lines: list[Across]) -> list[Column]:
    ranks = [r and estimate(r.value, r.interval, 1, False) for r in (line.rank for line in lines)]
    gaps = [line.relative_difference and percent(line.relative_difference) for line in lines]
    return [
        Column(header, [cell or MISSING for cell in cells])
        for header, cells in (("mean rank", ranks), ("mean relative difference", gaps))
    ]


def _notes(summary: Summary) -> list[str]:
    metric = f"{words(summary.metric)} ({summary.texts[0].better} is better)"
    said = [f"In each column the best has its {metric}, and the others their difference from it."]
    if alone := len(summary.lines) == 1:
        said = [f"Each column has {metric}."]
    if seeds := any(len(cell.done) > 1 for text in summary.texts for cell in text.ranked):
        said.append("Scores are means over seeds.")
    if any(text.tied(cell) for text in summary.texts for cell in text.ranked):
        said.append(f"{TIED} can't be told from the best.")
    if not alone and any(line.rank and line.rank.interval for line in summary.lines):
        said.append(
            f"Means weigh the {summary.noun} alike; brackets hold their 95% intervals over the "
            f"{'seeds and the ' if seeds else ''}test items of these {summary.noun}."
        )
    if not alone and not all(line.rank for line in summary.lines):
        said.append("A line that lacks a score in some column has no means.")
    notes = [" ".join(said)]
    worst = max(
        ((c.fact("lines_in_train") or 0) / (c.fact("lines") or 1), name)
        for name, text in zip(summary.names, summary.texts, strict=True)
        for c in text.ranked
    )
    if worst[0]:
        notes.append(
            f"Up to {worst[0]:.1%} of the scored lines, in {worst[1]}, also occur in train."
        )
    return notes
