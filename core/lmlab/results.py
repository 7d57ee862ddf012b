"""The rows of a run, and the ways to show them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lmlab.errors import InputError
from lmlab.files import read_lines
from lmlab.rows import FORMAT, Row

if TYPE_CHECKING:
    from pandas import DataFrame

_SPECS = ("corpus", "tokenizer", "model", "evaluator")
_REQUIRED = {*_SPECS, "seed", "split", "status", "reason", "metrics", "intervals", "ranking"}


@dataclass(frozen=True)
class Results:
    rows: list[Row]

    @classmethod
    def read(cls, path: str | Path) -> "Results":
        """Rows that `--format jsonl` wrote."""
        rows = []
        for number, line in enumerate(read_lines(Path(path)), 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
                newer = row["format"] > FORMAT
                whole = row.keys() >= _REQUIRED
            except (ValueError, KeyError, TypeError):
                newer = whole = False
            if newer:
                found = f"{path}, line {number}, has result format {row['format']}"
                raise InputError(f"{found}, and this lmlab reads up to {FORMAT}; upgrade lmlab")
            if not whole:
                raise InputError(f"{path}, line {number}, is not a row of --format jsonl")
            rows.append(row)
        if not rows:
            raise InputError(f"{path} has no rows")
        return cls(rows)

    @property
    def failed(self) -> bool:
        return any(row["status"] == "failed" for row in self.rows)

    def to_pandas(self) -> "DataFrame":
        """One row for each of `rows`, with a column for each metric."""
        from pandas import DataFrame

        keys = (*_SPECS, "seed", "split", "status", "reason")
        flat: list[dict[str, Any]] = [{k: r[k] for k in keys} | r["metrics"] for r in self.rows]
        return DataFrame(flat)

    def format(self, format: str = "table") -> str:
        """As `table`, `jsonl`, `csv`, `markdown` or `latex`."""
        from lmlab import report

        return report.render(self.rows, format)

    def report(self, path: str | Path) -> None:
        """Write one self-contained HTML page."""
        from lmlab import report

        report.write_html(self.rows, Path(path))

    def __str__(self) -> str:
        return self.format()
