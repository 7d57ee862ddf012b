"""The rows of a run, and the ways to show them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lmlab.base.errors import InputError
from lmlab.data.files import read_lines
from lmlab.report.rows import Row

if TYPE_CHECKING:
    from pandas import DataFrame

_SPECS = ("corpus", "tokenizer", "model", "evaluator")


@dataclass(frozen=True)
class Results:
    rows: list[Row]

    @classmethod
    def read(cls, path: str | Path) -> "Results":
        """Rows that `--format jsonl` wrote."""
        from lmlab.report.rows import parse_row

        rows = []
        for number, line in enumerate(read_lines(Path(path)), 1):
            if line.strip():
                rows.append(parse_row(line, f"{path}, line {number},"))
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

    def format(self, format: str = "table", *, confounds: bool = False) -> str:
        """As `table`, `jsonl`, `csv`, `markdown` or `latex`."""
        from lmlab import report

        return report.render(self.rows, format, confounds=confounds)

    def report(self, path: str | Path) -> None:
        """Write one self-contained HTML page."""
        from lmlab import report

        report.write_html(self.rows, Path(path))

    def plots(self, folder: str | Path, format: str = "png") -> list[Path]:
        """Save each of the report's plots as `png`, `svg` or `pdf`."""
        from lmlab import report

        return report.write_plots(self.rows, folder, format)

    def __str__(self) -> str:
        return self.format()
