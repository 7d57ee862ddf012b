"""`lmlab run`"""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from lmlab.base.errors import InputError
from lmlab.catalog import registry
from lmlab.cli import flags, output
from lmlab.cli.completion import complete_names
from lmlab.report import check_summary_format, printable

_CORPUS_SUFFIXES = (".txt", ".csv", ".tsv", ".jsonl", ".gz")  # as a glob without quotes gives


@click.command()
@click.argument("file", type=flags.PATH, required=False, metavar="[FILE.toml]")
@flags.together(flags.corpus, flags.tokenizers, flags.models, flags.evaluators)
@click.option(
    "--on",
    multiple=True,
    metavar="SPEC",
    shell_complete=complete_names("corpus"),
    help="Score every trained cell on this corpus too.",
)
@flags.together(flags.settings("split", "seeds"), flags.output, flags.summary)
@click.option("--dry-run", is_flag=True, help="Show the cells and which are stored.")
@flags.together(flags.settings("jobs", "scheduler"), flags.training)
@click.argument("extra", nargs=-1, metavar="")
@click.pass_context
def command(
    ctx: click.Context, file: Path | None, extra: tuple[str, ...], dry_run: bool, **given: Any
) -> None:
    """Evaluate every combination and print a ranked table.

    Repeat -c, -t, -m or -e to add alternatives, and sweep an option with a,b,c or 2..5. The
    defaults are -c toy -t whitespace -m ngram. Flags override the experiment file.

    \b
    lmlab run -c text.txt -t char -t bpe:vocab_size=500,8000 -m ngram:order=5
    """
    from lmlab.api import sweeps
    from lmlab.cli import experiment_file
    from lmlab.data.outputs import check_output

    if file and (
        extra or not file.exists() or (given["corpus"] and file.suffix in _CORPUS_SUFFIXES)
    ):
        _refuse_stray(extra[0] if extra and file.suffix == ".toml" else str(file))
    if file:
        source = ctx.get_parameter_source
        given |= experiment_file.read(
            file, **{k: v for k, v in given.items() if source(k) is ParameterSource.COMMANDLINE}
        )
    shown = [given.pop(name) for name in ("format", "confounds", "report")]
    if summary := given.pop("summary"):
        check_summary_format(shown[0])
    if shown[-1]:
        check_output(shown[-1], [file] if file else [])
    sweep = sweeps.sweep(**given, debug=ctx.meta["debug"])
    if shown[-1]:
        check_output(shown[-1], sweep.inputs)
    if dry_run:
        return _show_plan(sweep.plan(), shown[0])
    try:
        results = sweep.run(ctx.meta["command"])
    except sweeps.Interrupted as interrupted:
        if interrupted.results.rows:
            output.show(interrupted.results, shown[0], shown[1], None)
        click.echo("Finished stages are stored; the same command resumes.", err=True)
        raise
    output.show(results, shown[0], shown[1], shown[2], summary)


def _refuse_stray(word: str) -> None:
    """As in `-t bpe char`, where `char` would be taken for an experiment file."""
    if found := registry.matches(word.partition(":")[0]):
        flag = registry.typed_flag(found[0].record.kind)
        raise InputError(f"'{word}' needs a flag of its own, as in {flag} {word}")
    if Path(word).exists():
        raise InputError(f"'{word}' needs a flag; give -c for each corpus, or quote a glob")
    raise InputError(f"no such experiment file: {word}")


def _show_plan(plan: list[dict[str, Any]], format: str) -> None:
    if format == "jsonl":
        return output.write_lines(map(json.dumps, plan))
    keys = ["status", "corpus", "on", "tokenizer", "model", "evaluator", "seed"]
    keys = [key for key in keys if key not in ("corpus", "on", "seed") or _varies(plan, key)]
    table = [keys, *([printable(str(_or_dash(row[key]))) for key in keys] for row in plan)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    output.write_lines("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    counts = Counter(row["status"] for row in plan)
    click.echo(", ".join(f"{count} {status}" for status, count in counts.items()), err=True)


def _varies(plan: list[dict[str, Any]], key: str) -> bool:
    return len({row[key] for row in plan}) > 1


def _or_dash(value: Any) -> Any:
    return "-" if value is None else value
