"""`lmlab cache`: what the workspace holds, and making room in it."""

import time
from collections.abc import Sequence
from pathlib import Path

import click

from lmlab.base.settings import parse_size
from lmlab.report import printable
from lmlab.workspace import pruning
from lmlab.workspace.pruning import Usage
from lmlab.workspace.store import STAGES, UNFINISHED, Store

_DAY = 86_400  # seconds
_workspace = click.option(
    "--workspace",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="[default: LMLAB_WORKSPACE, or your cache folder]",
)


@click.group("cache", invoke_without_command=True)
@_workspace
@click.pass_context
def command(context: click.Context, workspace: Path | None) -> None:
    """Show the size of the workspace, or prune it."""
    if not context.invoked_subcommand:
        _show(Store(workspace))


@command.command("list")
@_workspace
def list_stages(workspace: Path | None) -> None:
    """Show the entries and bytes of each stage."""
    _show(_store(workspace))


@command.command("prune")
@click.option(
    "--older-than", type=click.IntRange(0), metavar="DAYS", help="Entries unused for this long."
)
@click.option("--max-size", metavar="SIZE", help="The least recently used, down to SIZE, as in 2G.")
@click.option(
    "--stage", multiple=True, type=click.Choice([*STAGES, *UNFINISHED]), help="Only this."
)
@click.option("--all", "everything", is_flag=True, help="Every entry.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and delete nothing.")
@_workspace
def prune(
    older_than: float | None,
    max_size: str | None,
    stage: tuple[str, ...],
    everything: bool,
    dry_run: bool,
    workspace: Path | None,
) -> None:
    """Delete stored entries; without options, only the drafts that killed runs left.

    Files that lmlab did not write are never deleted, nor is an entry that is being built.
    """
    store = _store(workspace)
    limit = None if max_size is None else parse_size(max_size)
    entries = [usage for usage in pruning.usage(store) if not stage or usage.stage in stage]
    everything |= bool(stage) and older_than is None and limit is None
    left, removed = sum(usage.size for usage in entries), []
    for usage in sorted(entries, key=lambda usage: (usage.stage != "drafts", usage.last_used)):
        old = older_than is not None and time.time() - usage.last_used >= older_than * _DAY
        unwanted = (
            everything or old or usage.stage == "drafts" or (limit is not None and left > limit)
        )
        if unwanted and (dry_run or pruning.remove(store, usage)):
            left -= usage.size
            removed.append(usage)
    verb = "would remove" if dry_run else "removed"
    click.echo(f"{verb} {len(removed):,} of {len(entries):,} entries, {_size(removed)}")
    if left and not (everything or older_than is not None or max_size):
        click.echo("to remove finished entries, add --older-than, --max-size or --all", err=True)


def _store(workspace: Path | None) -> Store:
    """--workspace may stand before the subcommand too."""
    group = click.get_current_context().parent
    return Store(workspace or (group.params["workspace"] if group else None))


def _show(store: Store) -> None:
    entries = list(pruning.usage(store))
    groups = {name: [u for u in entries if u.stage == name] for name in (*STAGES, *UNFINISHED)}
    click.echo(printable(f"workspace {store.workspace}"))
    click.echo(f"\n{'stage':12}{'entries':>8}{'size':>11}  last used")
    for name, group in {**groups, "total": entries}.items():
        if group or name == "total":
            last = max((usage.last_used for usage in group), default=None)
            when = "" if last is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(last))
            click.echo(f"{name:12}{len(group):8,}{_size(group):>11}  {when}".rstrip())


def _size(entries: Sequence[Usage]) -> str:
    size = sum(usage.size for usage in entries)
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.1f} {'KMGT'[power - 1]}iB" if power else f"{size} B"
