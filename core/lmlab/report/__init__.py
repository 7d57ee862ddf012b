"""Result rows as text, as an HTML page and as plots.

Each format is imported when it is asked for, so that printing a table never loads matplotlib.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lmlab.base.errors import InputError, suggest
from lmlab.report.escaping import printable

__all__ = ["FORMATS", "PLOT_FORMATS", "printable", "render", "write_html", "write_plots"]

FORMATS = ("table", "jsonl", "csv", "markdown", "latex")
PLOT_FORMATS = ("png", "svg", "pdf")


def render(
    rows: Sequence[dict[str, Any]],
    format: str = "table",
    *,
    width: int | None = None,
    confounds: bool = False,
    summary: bool = False,
) -> str:
    """The rows in one of `FORMATS`, with no final line end.

    A table fits into `width` columns, by default the terminal's. `confounds` adds each cell's
    vocabulary size, parameters and context to the three formats that are made for reading.
    `summary` leaves them only the tables that span several corpora or parts, if there are any.
    """
    if format not in FORMATS:
        raise InputError(f"there is no format '{format}'; {suggest(format, FORMATS)}")
    if summary:
        check_summary_format(format)
    if format in ("jsonl", "csv"):
        from lmlab.report import records

        return records.as_jsonl(rows) if format == "jsonl" else records.as_csv(rows)
    from lmlab.report import costs, markup, summary_tables, terminal
    from lmlab.report.ranking import rankings
    from lmlab.report.table import Table

    found, full = rankings(rows), format != "table"
    tables = summary_tables.of_rankings(found, brief=not full)
    if not (summary and tables):
        again = costs.repeated(found)
        tables = [Table.of(r, confounds, full, full, r not in again) for r in found] + tables
    if format == "table":
        return "\n\n".join(terminal.as_text(table, width) for table in tables)
    return "\n\n".join(map(markup.markdown if format == "markdown" else markup.latex, tables))


def check_summary_format(format: str) -> None:
    if format in ("jsonl", "csv"):
        raise InputError(f"--summary is for tables; each row of {format} holds its summary figures")


def write_html(
    rows: Sequence[dict[str, Any]], path: str | Path, inputs: Sequence[Path] = ()
) -> None:
    """One self-contained page, which works offline. It must not replace one of `inputs`."""
    from lmlab.report import page

    page.write(rows, Path(path), inputs)


def write_plots(
    rows: Sequence[dict[str, Any]],
    folder: str | Path,
    format: str = "png",
    inputs: Sequence[Path] = (),
) -> list[Path]:
    """Save each of the page's plots into `folder` as one of `PLOT_FORMATS`."""
    if format not in PLOT_FORMATS:
        raise InputError(f"there is no plot format '{format}'; {suggest(format, PLOT_FORMATS)}")
    from lmlab.report import plots

    return plots.write(rows, Path(folder), format, inputs)
