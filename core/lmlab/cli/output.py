"""Writing results to stdout."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lmlab.report import printable

if TYPE_CHECKING:
    from lmlab.report.results import Results


def write_lines(lines: Iterable[str]) -> None:
    """UTF-8 whatever the locale, since the lines hold users' text."""
    sys.stdout.flush()
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    sys.stdout.buffer.flush()


def write_listing(headings: list[str], batches: Iterable[Any], format: str, *how: str) -> None:
    """See `listing.lines`."""
    from lmlab.report import listing

    for lines in listing.lines(headings, batches, format, *how):
        write_lines(lines)


def note(message: str | None) -> None:
    """Tell the user on stderr, if there is something to tell."""
    if message:
        click.echo(f"Note: {printable(message)}.", err=True)


def show(
    results: "Results", format: str, confounds: bool, report: Path | None, summary: bool = False
) -> None:
    """Print the rows and write the report. If a cell failed, exit with 1; if all that failed did
    so on bad input, with 2."""
    write_lines([results.format(format, confounds=confounds, summary=summary)])
    if report:
        results.report(report)
    if failed := [row for row in results.rows if row["status"] == "failed"]:
        click.echo(
            f"{len(failed)} of {len(results.rows)} rows failed; --debug shows where.", err=True
        )
        bad_input = all(row["provenance"].get("input_error") for row in failed)
        click.get_current_context().exit(2 if bad_input else 1)
