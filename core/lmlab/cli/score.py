"""`lmlab score`"""

from pathlib import Path
from typing import Any

import click

from lmlab.base.errors import InputError
from lmlab.cli import flags, output


@click.command()
@flags.together(flags.saved_model, flags.input_file)
@click.option(
    "--unit",
    type=click.Choice(["sentence", "word", "token"]),
    help="One row for each; by default, for each line or row of FILE.",
)
def command(
    folder: Path, file: str, encoding: str, format: str, unit: str | None, **settings: Any
) -> None:
    """Print the log-probability of each line of FILE or stdin.

    MODEL is a saved model's folder, or one that needs no training. FILE may be a table with a
    text in each row, or with a word or region in each; its other columns are printed too.

    \b
    lmlab score model text.txt --unit token
    lmlab score hf:name=openai-community/gpt2 stimuli.csv:text=sentence
    lmlab score model words.csv:word=2:passage=item,condition:position=4

    Scores are natural logarithms and bits. Both include the line's end and the spelling of unknown
    tokens, and a line's words or tokens add up to its score. A model that was trained on documents
    reads FILE as documents too.
    """
    from lmlab.api import models as api
    from lmlab.cli import score_rows
    from lmlab.cli.input_file import InputFile

    source = InputFile.parse(file, encoding)
    if source.has_regions and unit not in (None, "word"):
        raise InputError(
            f"a table of words or regions gets one score a row; leave out --unit {unit}"
        )
    model = api.load(folder, **settings)
    model.require("line scores")
    if source.has_regions:
        output.write_listing(*score_rows.of_regions(model, source), format)
    else:
        output.write_listing(*score_rows.of_lines(model, source, unit or "sentence"), format)
