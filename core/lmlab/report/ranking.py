"""Rows gathered into rankings: one for each corpus and evaluator, with a line for each cell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lmlab.report.rows import Row


@dataclass(frozen=True, eq=False)
class Line:
    """One tokenizer and model, over all their seeds."""

    rows: list[Row]

    @cached_property
    def done(self) -> list[Row]:
        return [row for row in self.rows if row["status"] == "ok"]

    @property
    def status(self) -> str:
        return "ok" if self.done else self.rows[0]["status"]

    @property
    def comparison(self) -> dict[str, Any]:
        return (self.done and self.done[0]["comparison"]) or {}

    @property
    def reasons(self) -> list[str]:
        found = [
            f"Seed {row['seed']} {row['status']}: {row['reason']}"
            if self.done and row["status"] != "ok"
            else row["reason"]
            for row in self.rows
        ]
        return list(dict.fromkeys(filter(None, found)))

    def spec(self, part: str) -> str:
        return self.rows[0][part] or ""

    def values(self, metric: str) -> list[Any]:
        return [
            math.inf if metric in r["infinite"] else r["metrics"].get(metric) for r in self.done
        ]

    def value(self, metric: str) -> float | None:
        """The mean over seeds; None if one of them has no value."""
        return _mean(self.values(metric))

    def spread(self, metric: str) -> float | None:
        """The sample standard deviation over seeds."""
        values = self.values(metric)
        return float(np.std(values, ddof=1)) if len(values) > 1 and self.has(metric) else None

    def has(self, metric: str) -> bool:
        return self.value(metric) not in (None, math.inf)

    def interval(self, metric: str) -> list[float] | None:
        """Over test items and seeds for the ranked metric; else it spans each seed's interval."""
        if not self.has(metric):
            return None
        if len(self.done) > 1 and metric == self.done[0]["ranking"]["metric"] and self.comparison:
            return self.comparison["mean_interval"]
        found = [row["intervals"].get(metric) for row in self.done]
        return [min(b[0] for b in found), max(b[1] for b in found)] if all(found) else None

    def fact(self, name: str) -> float | None:
        """A number from the provenance."""
        return _mean([row["provenance"].get(name) for row in self.done])


@dataclass(frozen=True, eq=False)
class Ranking:
    corpus: str
    evaluator: str
    split: str
    cells: list[Line]
    """In the order of the sweep."""

    @property
    def metric(self) -> str:
        return self.cells[0].rows[0]["ranking"]["metric"]

    @property
    def better(self) -> str | None:
        return self.cells[0].rows[0]["ranking"]["better"]

    @property
    def metrics(self) -> list[str]:
        found = (name for line in self.cells for row in line.done for name in row["metrics"])
        return list(dict.fromkeys([self.metric, *found]))

    @cached_property
    def ranked(self) -> list[Line]:
        """Best first."""
        if not self.better:
            return []
        sign = 1 if self.better == "lower" else -1
        lines = [line for line in self.cells if line.has(self.metric)]
        return sorted(lines, key=lambda line: sign * (line.value(self.metric) or 0))

    @cached_property
    def lines(self) -> list[Line]:
        """The ranked ones, then those with no finite score, then skipped and failed ones."""
        ranked = set(self.ranked)
        rest = [line for line in self.cells if line not in ranked]
        return self.ranked + sorted(rest, key=lambda line: line.status != "ok")

    def gap(self, line: Line) -> float:
        """Of a ranked line, from the best."""
        return (line.value(self.metric) or 0) - (self.ranked[0].value(self.metric) or 0)

    def paired(self, line: Line) -> list[float] | None:
        """The gap's interval; None if the line comes from a run that had another best."""
        stored = line.comparison.get("difference")
        same = stored is not None and math.isclose(stored, self.gap(line), abs_tol=1e-12)
        return line.comparison["difference_interval"] if same else None

    def tied(self, line: Line) -> bool:
        return bool(line.comparison.get("tied") and self.paired(line))


def rankings(rows: Sequence[Row]) -> list[Ranking]:
    """Where rows of several runs repeat a cell and seed, the last one counts."""
    tables: dict[tuple[str, str, str], dict[Any, dict[int, Row]]] = {}
    for row in rows:
        table = tables.setdefault((row["corpus"], row["evaluator"], row["split"]), {})
        table.setdefault((row["tokenizer"], row["model"]), {})[row["seed"]] = row
    return [
        Ranking(*key, [Line(list(seeds.values())) for seeds in table.values()])
        for key, table in tables.items()
    ]


def _mean(values: list[Any]) -> float | None:
    if not values or not all(isinstance(value, int | float) for value in values):
        return None
    return values[0] if len(set(values)) == 1 else float(np.mean(values))
