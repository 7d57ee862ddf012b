"""The fields of a row that depend on the other rows of its run."""

from collections.abc import Sequence
from typing import Any

from lmlab.report.ranking import CellRows, Ranking, rankings
from lmlab.report.rows import Row
from lmlab.report.summary import Across, summaries


def with_comparisons(rows: Sequence[Row]) -> list[Row]:
    """The rows, each with its cell's mean over seeds, its difference from the best cell, and its
    figures from the summaries."""
    tables = rankings(rows)
    copies = {id(row): _uncompared(row) for row in rows}
    of_part = {}  # by the id of a part's row, the copy of the whole's
    for ranking in tables:
        for line in ranking.ranked:
            for row in line.done:
                copies[id(row)]["comparison"] = _comparison(ranking, line)
        for part in ranking.parts:
            for whole, line in zip(ranking.cells, part.cells, strict=True):
                found = _comparison(part, line) if part.better and line.has(part.metric) else None
                for row, own in zip(whole.done, line.done, strict=True):
                    of_part[id(own)] = copies[id(row)]
                    if part.part in row.get("parts", ()):
                        copies[id(row)]["parts"][part.part]["comparison"] = found
    for summary in summaries(tables):
        field, known = (
            ("summary_of_parts", of_part) if summary.texts[0].part else ("summary", copies)
        )
        for across in summary.lines:
            for row in (row for cell in across.cells if cell for row in cell.done):
                known[id(row)][field] = _means(across)
    return [copies[id(row)] for row in rows]


def _uncompared(row: Row) -> Row:
    copy = {key: value for key, value in row.items() if key not in ("summary", "summary_of_parts")}
    if row.get("parts"):
        copy["parts"] = {name: {**part, "comparison": None} for name, part in row["parts"].items()}
    return copy | {"comparison": None}


def _comparison(ranking: Ranking, line: CellRows) -> dict[str, Any]:
    return {
        "mean": line.value(ranking.metric),
        "mean_interval": line.interval(ranking.metric),
        "best": line is ranking.ranked[0],
        "difference": ranking.gap(line),
        "difference_interval": ranking.paired(line),
        "tied": ranking.tied(line),
    }


def _means(across: Across) -> dict[str, Any]:
    means = {"mean_rank": across.rank, "mean_relative_difference": across.relative_difference}
    found: dict[str, Any] = {}
    for name, mean in means.items():
        found |= {name: mean and mean.value, f"{name}_interval": mean and mean.interval}
    return found
