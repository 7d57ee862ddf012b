"""Writing results to stdout."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from lmlab.report.results import Results


def write_lines(lines: Iterable[str]) -> None:
    """UTF-8 whatever the locale, since the lines hold users' text."""
    sys.stdout.flush()
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    sys.stdout.buffer.flush()


def show(results: "Results", format: str, confounds: bool, report: Path | None) -> None:
    """Print the rows, write the report, and exit with 1 if a cell failed."""
    from lmlab.report import render

    write_lines([render(results.rows, format, confounds=confounds)])
    if report:
        results.report(report)
    if results.failed:
        failed = sum(row["status"] == "failed" for row in results.rows)
        click.echo(f"{failed} of {len(results.rows)} rows failed; --debug shows where.", err=True)
        click.get_current_context().exit(1)
