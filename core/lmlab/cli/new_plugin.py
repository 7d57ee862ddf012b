"""`lmlab new-plugin`."""

from typing import get_args

import click

from lmlab import scaffold
from lmlab.base.manifest import Kind


@click.command("new-plugin")
@click.argument("name")
@click.option("--kind", type=click.Choice(get_args(Kind)), required=True, help="What it offers.")
def command(name: str, kind: Kind) -> None:
    """Write the folder NAME: an installable package with a working component called NAME."""
    folder = scaffold.create(name, kind)
    click.echo(f"Wrote {folder}. Next:\n  pip install -e ./{folder}\n  lmlab check {name}")
