"""The one way to rank: rows gathered into a ranking for each text and evaluator."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lmlab.base import digests
from lmlab.evaluation.intervals import Bootstrap, Interval, over_seeds
from lmlab.report.rows import Row, part_row


@dataclass(frozen=True, eq=False)
class CellRows:
    """One tokenizer and model, over all their seeds."""

    rows: list[Row]

    @cached_property
    def done(self) -> list[Row]:
        return [row for row in self.rows if row["status"] == "ok"]

    @cached_property
    def key(self) -> str:
        """The same for this cell on every text."""
        return _cell(self.rows[0])

    @property
    def status(self) -> str:
        return "ok" if self.done else self.rows[0]["status"]

    @cached_property
    def bootstrap(self) -> Bootstrap | None:
        """Of the ranked metric's mean over seeds."""
        saved = [row.get("bootstrap") for row in self.done]
        if not saved or not all(saved) or not self.has(self.metric):
            return None
        # By name rather than place, so that an interval stays as it is when the sweep grows.
        draw = int(digests.of_value([self.rows[0]["tokenizer"], self.rows[0]["model"]]), 16)
        found = [Bootstrap.from_json(one) for one in saved if one]
        return over_seeds(found, self.values(self.metric), draw)

    @property
    def as_run(self) -> dict[str, Any]:
        """Rows of format 1 have no bootstrap. The comparison that their run made stands in for it,
        provided that it was made over just these seeds."""
        made, mean = (self.done and self.done[0]["comparison"]) or {}, self.value(self.metric)
        return made if made and mean is not None and math.isclose(made["mean"], mean) else {}

    @property
    def metric(self) -> str:
        return self.rows[0]["ranking"]["metric"]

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
        if len(set(self.values(metric))) > 1 and metric == self.metric:
            if self.bootstrap:
                return self.bootstrap.interval(self.value(metric) or 0)
            return self.as_run.get("mean_interval")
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
    cells: list[CellRows]
    """In the order of the sweep."""
    on: str | None = None
    """The corpus that was scored, if it is not the one that was trained on."""
    part: str | None = None
    """The part of the scored corpus, if it is not the whole."""

    @cached_property
    def parts(self) -> list["Ranking"]:
        names = (name for line in self.cells for row in line.done for name in row.get("parts", ()))
        return [
            replace(
                self,
                cells=[CellRows([part_row(r, name) for r in c.rows]) for c in self.cells],
                part=name,
            )
            for name in dict.fromkeys(names)
        ]

    def text_fact(self, name: str) -> Any:
        """Something from the provenance that is about the text, and so the same in every cell."""
        return next(
            (line.done[0]["provenance"].get(name) for line in self.cells if line.done), None
        )

    @property
    def metric(self) -> str:
        return self.cells[0].metric

    @property
    def better(self) -> str | None:
        return self.cells[0].rows[0]["ranking"]["better"]

    @property
    def metrics(self) -> list[str]:
        found = (name for line in self.cells for row in line.done for name in row["metrics"])
        return list(dict.fromkeys([self.metric, *found]))

    @cached_property
    def ranked(self) -> list[CellRows]:
        """Best first."""
        if not self.better:
            return []
        sign = 1 if self.better == "lower" else -1
        lines = [line for line in self.cells if line.has(self.metric)]
        return sorted(lines, key=lambda line: sign * (line.value(self.metric) or 0))

    @cached_property
    def lines(self) -> list[CellRows]:
        """The ranked ones, then those with no finite score, then skipped and failed ones."""
        ranked = set(self.ranked)
        rest = [line for line in self.cells if line not in ranked]
        return self.ranked + sorted(rest, key=lambda line: line.status != "ok")

    def gap(self, line: CellRows) -> float:
        """Of a ranked line, from the best."""
        return (line.value(self.metric) or 0) - (self.ranked[0].value(self.metric) or 0)

    def paired(self, line: CellRows) -> Interval | None:
        """The interval of the gap."""
        best, gap = self.ranked[0], self.gap(line)
        if line.bootstrap and best.bootstrap:
            return (
                [0.0, 0.0]
                if line is best
                else line.bootstrap.difference_interval(best.bootstrap, gap)
            )
        same_best = line.as_run and math.isclose(line.as_run["difference"], gap, abs_tol=1e-12)
        return line.as_run["difference_interval"] if same_best else None

    def tied(self, line: CellRows) -> bool:
        """Whether it can't be told from the best."""
        if not line.has(self.metric) or not self.ranked or line is self.ranked[0]:
            return False
        bounds = self.paired(line)
        return bounds is not None and bounds[0] <= 0 <= bounds[1]


def rankings(rows: Sequence[Row]) -> list[Ranking]:
    """Where rows of several runs repeat a cell and seed, the last one counts."""
    tables: dict[Any, dict[Any, dict[int, Row]]] = {}
    digest_of = {_title(row): _text(row) for row in reversed(rows) if any(_text(row))}
    for row in rows:
        # In format 1, a row that didn't finish has no digest.
        text = _text(row) if row["status"] == "ok" or any(_text(row)) else None
        key = *_title(row), text or digest_of.get(_title(row), _text(row))
        tables.setdefault(key, {}).setdefault(_cell(row), {})[row["seed"]] = row
    _join_other_names_of_one_text(tables)
    titles = Counter(key[:3] for key in tables)
    found = []
    for ((corpus, on), evaluator, split, text), table in tables.items():
        if titles[(corpus, on), evaluator, split] > 1:
            corpus += f" (text {digests.of_value(text)[:6]})"
        cells = [CellRows([seeds[seed] for seed in sorted(seeds)]) for seeds in table.values()]
        found.append(Ranking(corpus, evaluator, split, cells, on))
    return found


def _title(row: Row) -> tuple[tuple[str, str | None], str, str]:
    return (row["corpus"], row.get("on")), row["evaluator"], row["split"]


def _text(row: Row) -> tuple[str | None, str | None]:
    """What was evaluated. A name doesn't say, since two files can have the same one."""
    return row["provenance"].get("data_digest"), row["provenance"].get("evaluator_digest")


def _cell(row: Row) -> str:
    options = [row["options"].get(part) for part in ("tokenizer", "model")]
    return repr([row["tokenizer"], row["model"], options, row["provenance"].get("training_digest")])


def _join_other_names_of_one_text(tables: dict[Any, dict[Any, Any]]) -> None:
    """As `a.txt` and `./a.txt` from two runs. A sweep over corpora has each cell in each table."""
    first_with: dict[Any, Any] = {}
    for key in list(tables):
        first = first_with.setdefault(key[1:], key)
        if first != key and key[3][0] and tables[first].keys().isdisjoint(tables[key]):
            tables[first] |= tables.pop(key)


def _mean(values: list[Any]) -> float | None:
    if not values or not all(isinstance(value, int | float) for value in values):
        return None
    return values[0] if len(set(values)) == 1 else float(np.mean(values))
