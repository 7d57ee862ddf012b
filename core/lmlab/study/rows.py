"""Result rows: one for each cell and evaluator, as JSONL holds them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.base import digests
from lmlab.base.errors import Unfit, explain
from lmlab.catalog import options
from lmlab.catalog.specs import Choice
from lmlab.evaluation import statistics
from lmlab.evaluation.measurement import Measurement
from lmlab.report.rows import FORMAT, OWN_TOKENIZER, Row
from lmlab.study.grid import Cell


@dataclass(frozen=True)
class Finding:
    """What became of one evaluator in one cell. Workers send these back."""

    status: str
    reason: str | None = None
    outcome: Measurement | None = None
    provenance: dict[str, Any] | None = None

    @classmethod
    def of_error(cls, error: BaseException) -> "Finding":
        return cls("skipped" if isinstance(error, Unfit) else "failed", explain(error))


def make_rows(
    cells: list[Cell], findings: list[list[Finding]], shared: dict[str, Any]
) -> list[Row]:
    """The rows of these cells, each compared with the best. `shared` goes into all provenance."""
    rows, replicates = [], []
    for cell, found in zip(cells, findings, strict=True):
        for evaluator, finding in zip(cell.evaluators, found, strict=True):
            rows.append(_row(cell, evaluator, finding, shared))
            replicates.append(finding.outcome.replicates if finding.outcome else None)
    tables: dict[Any, dict[Any, list[tuple[Row, Array | None]]]] = defaultdict(dict)
    for row, values in zip(rows, replicates, strict=True):
        if row["ranking"]["better"] and row["status"] == "ok":
            table = tables[row["corpus"], row["evaluator"]]
            table.setdefault((row["tokenizer"], row["model"]), []).append((row, values))
    for table in tables.values():
        # A mean of only those seeds that gave a finite score would flatter the cell.
        if ranked := [c for c in table.values() if all(_score(row) is not None for row, _ in c)]:
            _compare(ranked)
    return rows


def _row(cell: Cell, evaluator: Choice, finding: Finding, shared: dict[str, Any]) -> Row:
    config, outcome, metrics = cell.config, finding.outcome, evaluator.component.metrics
    own = config.labels["tokenizer"] == OWN_TOKENIZER
    return {
        **config.labels,
        "evaluator": evaluator.label,
        "seed": config.seed,
        "split": cell.split,
        "status": finding.status,
        "reason": finding.reason,
        "metrics": {},
        "intervals": {},
        "infinite": [],
        "comparison": None,
        "ranking": {"metric": metrics[0].name, "better": metrics[0].better},
        "columns": [metric.name for metric in metrics if metric.in_table],
        "series": [],
        "details": {},
        **(outcome.fields if outcome else {}),
        "options": {
            "corpus": options.resolved(cell.corpus),
            "tokenizer": {} if own else options.resolved(config.tokenizer),
            "model": options.resolved(config.model) if config.model else {},
            "evaluator": options.resolved(evaluator.component),
        },
        "provenance": {
            **shared,
            **(finding.provenance or {}),
            **(outcome.facts if outcome else {}),
        },
        "format": FORMAT,
    }


def _compare(cells: list[list[tuple[Row, Array | None]]]) -> None:
    """Give every row its cell's mean over seeds and paired difference from the best cell."""
    means = [float(np.mean([_score(row) for row, _ in cell])) for cell in cells]
    lower = cells[0][0][0]["ranking"]["better"] == "lower"
    best = means.index(min(means) if lower else max(means))
    pooled = [_pooled(cell) for cell in cells]
    for index, cell in enumerate(cells):
        ours, theirs = pooled[index], pooled[best]
        paired = None if ours is None or theirs is None else statistics.interval(ours - theirs)
        for row, _ in cell:
            row["comparison"] = {
                "mean": means[index],
                "mean_interval": None if ours is None else statistics.interval(ours),
                "best": index == best,
                "difference": means[index] - means[best],
                "difference_interval": paired,
                "tied": index != best and paired is not None and paired[0] <= 0 <= paired[1],
            }


def _score(row: Row) -> Any:
    return row["metrics"][row["ranking"]["metric"]]


def _pooled(cell: list[tuple[Row, Array | None]]) -> Array | None:
    found = [replicates for _, replicates in cell if replicates is not None]
    if len(found) < len(cell):
        return None
    # By name rather than place, so that an interval stays as it is when the sweep grows.
    draw = int(digests.of_value([cell[0][0]["tokenizer"], cell[0][0]["model"]]), 16)
    return statistics.over_seeds(found, [_score(row) for row, _ in cell], draw)
