"""The rows of a run, and the ways to show them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lmlab import report
from lmlab.base.errors import InputError
from lmlab.data.files import read_lines
from lmlab.report.comparisons import with_comparisons
from lmlab.report.rows import Row, parse_row, with_parts

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Results:
    rows: list[Row]
    inputs: tuple[Path, ...] = field(default=(), compare=False)
    """The files that they came from, which no report may replace."""

    @classmethod
    def of(cls, rows: list[Row], inputs: tuple[Path, ...] = ()) -> "Results":
        """These rows, compared with each other."""
        return cls(with_comparisons(rows), inputs)

    @classmethod
    def read(cls, *paths: str | Path) -> "Results":
        """Rows that `--format jsonl` wrote. Those of several runs are compared as if of one."""
        rows = []
        for path in paths:
            lines = [(n, line) for n, line in enumerate(read_lines(Path(path)), 1) if line.strip()]
            if not lines:
                raise InputError(f"{path} has no rows")
            rows += [parse_row(line, f"{path}, line {number},") for number, line in lines]
        return cls.of(rows, tuple(Path(path).absolute() for path in paths))

    @property
    def failed(self) -> bool:
        return any(row["status"] == "failed" for row in self.rows)

    def to_pandas(self) -> "DataFrame":
        """One row for each of `rows` and each of their parts, with a column for each metric."""
        from pandas import DataFrame

        from lmlab.report.records import leading_columns

        rows = with_parts(self.rows)
        keys = leading_columns(rows)
        flat: list[dict[str, Any]] = [{k: r.get(k) for k in keys} | r["metrics"] for r in rows]
        return DataFrame(flat)

    def format(
        self, format: str = "table", *, confounds: bool = False, summary: bool = False
    ) -> str:
        """As `table`, `jsonl`, `csv`, `markdown` or `latex`; with `summary`, only the tables that
        span several corpora or parts."""
        return report.render(self.rows, format, confounds=confounds, summary=summary)

    def report(self, path: str | Path) -> None:
        """Write one self-contained HTML page."""
        report.write_html(self.rows, path, self.inputs)

    def plots(self, folder: str | Path, format: str = "png") -> list[Path]:
        """Save each of the report's plots as `png`, `svg` or `pdf`."""
        return report.write_plots(self.rows, folder, format, self.inputs)

    def __str__(self) -> str:
        return self.format()
