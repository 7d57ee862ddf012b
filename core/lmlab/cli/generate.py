"""`lmlab generate`"""

from pathlib import Path
from typing import Any

import click

from lmlab.cli import flags, output


@click.command()
@click.option("-n", "--count", type=click.IntRange(1), default=1, help="How many lines.")
@click.option("--prompt", default="", help="The beginning of each line.")
@click.option("--temperature", default=1.0, help="0 always takes the likeliest token.")
@click.option("--top-k", type=int, help="Choose among this many likeliest tokens.")
@click.option("--top-p", default=1.0, help="Choose among the fewest tokens with this mass.")
@click.option("--max-tokens", default=200, help="Stop a line after this many new tokens.")
@flags.together(flags.settings("seed"), flags.saved_model)
def command(folder: Path, threads: int | None, device: str, plugins: Any, **sampling: Any) -> None:
    """Sample lines from a saved language model, or documents with a blank line between them."""
    from lmlab.api import models as api
    from lmlab.report import printable

    model = api.load(folder, threads=threads, device=device, plugins=plugins)
    texts = model.generate(**sampling)
    if not model.takes_documents:
        return output.write_lines(map(printable, texts))
    lines = "\n\n".join(texts).split("\n")
    output.write_lines("\t".join(map(printable, line.split("\t"))) for line in lines)
