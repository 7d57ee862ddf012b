"""`lmlab check`."""

from itertools import groupby

import click

from lmlab.cli.completion import complete_names
from lmlab.cli.list import columns


def _expected(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in (item.split("=") for item in given)}
    except ValueError:
        raise click.BadParameter("write METRIC=NUMBER, as in accuracy=0.5") from None


@click.command("check")
@click.argument("specs", nargs=-1, required=True, shell_complete=complete_names(None))
@click.option(
    "-c",
    "--corpus",
    metavar="SPEC",
    shell_complete=complete_names("corpus"),
    help="Fit on the first lines of this corpus.",
)
@click.option(
    "-t",
    "--tokenizer",
    metavar="SPEC",
    shell_complete=complete_names("tokenizer"),
    help="Fit models with this tokenizer.",
)
@click.option(
    "--expect",
    multiple=True,
    metavar="METRIC=VALUE",
    callback=_expected,
    help="An evaluator's right answer on a model that gives every byte 1/256.",
)
@click.option("--plugin", multiple=True, type=click.Path(), help="A Python file of components.")
def command(
    specs: tuple[str, ...],
    corpus: str | None,
    tokenizer: str | None,
    expect: dict[str, float],
    plugin: tuple[str, ...],
) -> None:
    """Check that components keep the promises of their kind.

    Each of SPECS is a name, with any options that the component needs: arpa:path=model.arpa.
    """
    from lmlab.testing import check

    verdicts = check(*specs, corpus=corpus, tokenizer=tokenizer, expected=expect, plugins=plugin)
    rows = []
    for (label, kind), own in groupby(verdicts, lambda verdict: (verdict.component, verdict.kind)):
        rows.append([f"{label} ({kind})"])
        for v in own:
            status = "FAILED" if v.status == "failed" else v.status
            rows.append([f"  {status}", v.name, v.detail if status == "skipped" else v.promise])
            if v.status == "failed":
                rows += [["", "  found:", v.detail], ["", "  remedy:", v.remedy]]
    counts = {s: sum(v.status == s for v in verdicts) for s in ("ok", "failed", "skipped")}
    click.echo(columns([*rows, [", ".join(f"{count} {s}" for s, count in counts.items())]]))
    if counts["failed"]:
        raise SystemExit(1)
