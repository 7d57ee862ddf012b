"""`lmlab export`"""

from pathlib import Path
from typing import Any

import click

from lmlab.cli import flags

_FORMATS = ("arpa", "word2vec", "word2vec-binary", "tokenizer-json")


@click.command()
@click.option("--to", type=click.Choice(_FORMATS), required=True, help="The format.")
@click.option("-o", "--output", type=flags.PATH, required=True, metavar="FILE", help="The file.")
@flags.saved_model
def command(folder: Path, to: Any, output: Path, **settings: Any) -> None:
    """Write a saved model in a format that other tools read.

    An ARPA or word2vec file whose name ends in .gz, .bz2 or .xz is compressed.
    """
    from lmlab import api

    api.load(folder, **settings).export(to, output)
