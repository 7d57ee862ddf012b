"""The formats for programs: one record for each row, in the order of the sweep, unrounded."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from lmlab.report.escaping import CONTROLS, for_csv
from lmlab.report.rows import Row, with_parts

_LEADING = (
    "corpus",
    "on",
    "part",
    "tokenizer",
    "model",
    "evaluator",
    "seed",
    "split",
    "status",
    "reason",
)
_FACTS = (
    *("vocabulary_size", "bytes_per_token", "order", "parameters", "counts", "context_bytes"),
    *("epochs", "steps", "train_flops", "lines", "lines_in_train"),
)


def as_jsonl(rows: Sequence[Row]) -> str:
    lines = (json.dumps(row, ensure_ascii=False, allow_nan=False) for row in rows)
    return "\n".join(CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", line) for line in lines)


def leading_columns(rows: Sequence[Row]) -> list[str]:
    """Those that say what a record is."""
    return [n for n in _LEADING if n not in ("on", "part") or any(row.get(n) for row in rows)]


def as_csv(rows: Sequence[Row]) -> str:
    """A column stands only if some row has a value for it, apart from the leading ones."""
    rows = with_parts(rows)
    parts = [(_metrics(row), _comparison(row) | _summaries(row), _facts(row)) for row in rows]
    header = dict.fromkeys(leading_columns(rows))
    for group in zip(*parts, strict=True):
        header |= dict.fromkeys(name for part in group for name in part)
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(for_csv, header))
    for row, (metrics, comparison, facts) in zip(rows, parts, strict=True):
        values = facts | comparison | metrics | {name: row.get(name) for name in _LEADING}
        writer.writerow(for_csv(v) if isinstance(v, str) else v for v in map(values.get, header))
    return file.getvalue().removesuffix("\n")


def _metrics(row: Row) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in row["metrics"].items():
        values[name] = float("inf") if name in row["infinite"] else value
        values |= _bounds(name, row["intervals"].get(name))
    return values


def _comparison(row: Row) -> dict[str, Any]:
    if not (found := row["comparison"]):
        return {}
    values = {name: found[name] for name in ("best", "tied", "difference")}
    return values | _bounds("difference", found["difference_interval"])


def _summaries(row: Row) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for field, prefix in ("summary", ""), ("summary_of_parts", "parts_"):
        for name in ("mean_rank", "mean_relative_difference") if row.get(field) else ():
            values[prefix + name] = row[field][name]
            values |= _bounds(prefix + name, row[field][f"{name}_interval"])
    return values


def _facts(row: Row) -> dict[str, Any]:
    return {name: value for name in _FACTS if (value := row["provenance"].get(name)) is not None}


def _bounds(name: str, interval: list[float] | None) -> dict[str, float]:
    return {f"{name}_low": interval[0], f"{name}_high": interval[1]} if interval else {}
