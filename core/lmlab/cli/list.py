"""`lmlab list`. It reads only manifests, so it imports no numpy, pydantic or rich."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import get_args

import click

from lmlab.base.manifest import API_VERSION, Kind
from lmlab.catalog import registry
from lmlab.report import printable

_SLOW = 0.5  # seconds


@click.command("list")
@click.option("--kind", type=click.Choice(get_args(Kind)), help="Only components of this kind.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, for scripts.")
def command(kind: str | None, as_json: bool) -> None:
    """Show the installed components, their packages, and any that failed to load."""
    entries = [entry for entry in registry.entries() if kind in (None, entry.record.kind)]
    packages = _packages()
    if as_json:
        components = [
            {"package": e.package, **{k: getattr(e.record, k) for k in ("kind", "name", "summary")}}
            for e in entries
        ]
        click.echo(json.dumps({"api": API_VERSION, "components": components, "packages": packages}))
        return
    rows: list[Sequence[str]] = []
    for each in get_args(Kind):
        found = [entry for entry in entries if entry.record.kind == each]
        rows += [[f"{each} ({registry.typed_flag(each)})"]] if found else []
        rows += [[f"  {registry.spec_name(e)}", e.package, e.record.summary] for e in found]
    rows += [[""], [f"packages (plugin API {API_VERSION})"]]
    rows += [[f"  {p['package']}", p["version"], p["problem"] or "ok"] for p in packages]
    click.echo(columns(rows))


def _packages() -> list[dict[str, str]]:
    """Each package once, however many entry points it has."""
    claims = Counter((registry.FLAGS[e.record.kind], e.record.name) for e in registry.entries())
    problems: dict[tuple[str, str], list[str]] = {}
    for plugin in registry.plugins():
        found = problems.setdefault((plugin.package, plugin.version), [])
        if plugin.failure:
            found.append(f"failed: {plugin.failure}")
        if plugin.seconds > _SLOW and plugin.package != registry.OWN:
            found.append(f"slow: its manifest takes over {_SLOW} s to import; import less in it")
        found += [
            f"the name '{record.name}' is used more than once: write {plugin.package}/{record.name}"
            for record in plugin.records
            if claims[registry.FLAGS[record.kind], record.name] > 1
        ]
    return [
        {"package": package, "version": version, "problem": "; ".join(found)}
        for (package, version), found in problems.items()
    ]


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Aligned plain text. A row's last cell, and so a heading, takes what room it needs."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [
        max((len(row[i]) for row in rows if i < len(row) - 1), default=0)
        for i in range(max(map(len, rows)))
    ]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
