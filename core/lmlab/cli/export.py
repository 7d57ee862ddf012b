"""`lmlab export`"""

from pathlib import Path
from typing import Any

import click

from lmlab.cli import flags
from lmlab.cli.completion import complete_names


@click.command()
@click.option(
    "--to",
    required=True,
    metavar="FORMAT",
    shell_complete=complete_names("exporter"),
    help="Such as arpa; lmlab list --kind exporter shows them all.",
)
@click.option(
    "-o", "--output", type=flags.PATH, required=True, metavar="PATH", help="The file, or folder."
)
@flags.saved_model
def command(folder: Path, to: str, output: Path, **settings: Any) -> None:
    """Write a saved model in a format that other tools read.

    An ARPA or word2vec file whose name ends in .gz, .bz2 or .xz is compressed.
    """
    from lmlab.api import models as api

    api.load(folder, **settings).export(to, output)
