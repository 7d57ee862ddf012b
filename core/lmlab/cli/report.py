"""`lmlab report`: stored rows as a page, as plots or in another text format."""

from pathlib import Path

import click

from lmlab import report
from lmlab.base.errors import InputError
from lmlab.cli import flags
from lmlab.cli.output import write_lines

_PATH = click.Path(path_type=Path, allow_dash=True)


@click.command("report")
@click.argument("results", nargs=-1, required=True, type=_PATH)
@click.option("-o", "--output", type=_PATH, metavar="FILE.html", help="Write the page here.")
@click.option("--plots", type=_PATH, metavar="DIR", help="Save each plot into this folder.")
@click.option("--plot-format", type=click.Choice(report.PLOT_FORMATS), help="[default: png]")
@click.option("--format", type=click.Choice(report.FORMATS), help="Print the rows in this format.")
@flags.summary
@click.option("--confounds", is_flag=True, help="Also show vocabulary, context and compute.")
def command(
    results: tuple[Path, ...],
    output: Path | None,
    plots: Path | None,
    plot_format: str | None,
    format: str | None,
    summary: bool,
    confounds: bool,
) -> None:
    """Make a report from the rows that `run --format jsonl` wrote.

    Without options, study.jsonl gives study.html, one page that works offline.
    """
    from lmlab.report.results import Results

    if plot_format and not plots:
        raise InputError("--plot-format needs --plots DIR")
    if output and output.suffix[1:].lower() in report.PLOT_FORMATS:
        raise InputError(f"-o writes HTML; use --plots DIR --plot-format {output.suffix[1:]}")
    found = Results.read(*results)
    if not (output or plots or format or confounds or summary):
        output = _beside(results[0])
    if format or confounds or summary:
        write_lines([found.format(format or "table", confounds=confounds, summary=summary)])
    written = found.plots(plots, plot_format or "png") if plots else []
    if output:
        found.report(output)
        written.append(output)
    for path in written:
        click.echo(report.printable(f"wrote {path}"), err=True)


def _beside(results: Path) -> Path:
    """A name that the user didn't choose may replace only an earlier report."""
    page = results.with_suffix(".html") if results.is_file() else Path("report.html")
    if page.is_file():
        with page.open("rb") as file:
            if b'<meta name="generator" content="lmlab">' not in file.read(400):
                raise InputError(f"{page} exists and is not an lmlab report; name the page with -o")
    return page
