"""`lmlab neighbors`"""

from pathlib import Path
from typing import Any

import click

from lmlab.cli import flags, output


@click.command()
@flags.saved_model
@click.argument("words", nargs=-1, required=True, metavar="WORD...")
@click.option("-n", "--count", type=click.IntRange(1), default=5, help="Neighbours of each word.")
@click.option(
    "--among", type=click.IntRange(1), metavar="N", help="Only the N most frequent words."
)
def command(
    folder: Path, words: tuple[str, ...], count: int, among: int | None, **settings: Any
) -> None:
    """Print the training words nearest to each WORD by cosine."""
    from lmlab.api import models as api
    from lmlab.report import printable

    model = api.load(folder, **settings)
    for word in words:
        found = model.neighbors(word, count, among)
        near = ", ".join(f"{other} {cosine:.2f}" for other, cosine in found)
        output.write_lines([printable(f"{word}: {near}")])
