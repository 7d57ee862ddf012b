"""`lmlab fit`"""

from pathlib import Path
from typing import Any

import click

from lmlab.cli import flags


@click.command()
@flags.together(flags.corpus, flags.tokenizers, flags.models)
@click.option("-o", "--output", type=flags.PATH, required=True, metavar="DIR", help="The folder.")
@click.option("--hold-out", is_flag=True, help="Keep a single file's valid and test splits out.")
@click.option("--no-model", is_flag=True, help="Train and save only the tokenizer.")
@flags.together(flags.training, flags.settings("jobs", "scheduler"))
def command(
    corpus: Any, tokenizers: Any, models: Any, output: Path, no_model: bool, **settings: Any
) -> None:
    """Train one model and save it with its tokenizer.

    A single file is used whole, but for what the model needs for tuning.
    """
    from lmlab.api import models as api
    from lmlab.trained import model_folder

    model_folder.check_target(output)
    api.fit(corpus, tokenizers, models, no_model=no_model, **settings).save(output)
    saved = "tokenizer" if no_model else "model"
    click.echo(f"Saved the {saved} in {click.format_filename(output)}", err=True)
