"""`lmlab describe`: what a component's class and fields say about it."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click

from lmlab.base.manifest import Kind
from lmlab.catalog import registry
from lmlab.cli.completion import complete_names
from lmlab.cli.list import columns

_TYPES = {int: "integer", float: "number", bool: "true or false", str: "text", Path: "path"}
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_PREFACE = """# Components

Every built-in component and its options, as in `-m ngram:order=3`. This page is generated from
the options themselves: `lmlab describe --markdown > docs/components.md`."""


@dataclass(frozen=True)
class _Table:
    header: list[str]
    rows: list[list[str]]


@click.command("describe")
@click.argument("name", required=False, shell_complete=complete_names(None))
@click.option("--markdown", is_flag=True, help="Print Markdown; without NAME, for all built-ins.")
@click.option("--plugin", multiple=True, type=click.Path(), help="A Python file of components.")
def command(name: str | None, markdown: bool, plugin: tuple[str, ...]) -> None:
    """Show what the components called NAME do, and their options."""
    if plugin:
        from lmlab.catalog import plugin_files

        plugin_files.load(plugin)
    if name is None and not markdown:
        raise click.UsageError("give a component's name; lmlab list shows them")
    if name is None:
        click.echo(reference())
        return
    name = name.partition(":")[0]  # a whole spec may be pasted
    if not (found := registry.matches(name)):
        raise registry.unknown(name, None)
    click.echo("\n\n".join(map(_markdown if markdown else _plain, found)))


def reference() -> str:
    """The text of docs/components.md."""
    parts = [_PREFACE]
    for kind in get_args(Kind):
        parts.append(f"## {kind.replace('-', ' ').capitalize()} (`{registry.typed_flag(kind)}`)")
        own = [entry for entry in registry.entries() if entry.package == registry.OWN]
        parts += [_markdown(entry) for entry in own if entry.record.kind == kind]
    return "\n\n".join(parts)


def _plain(entry: registry.Entry) -> str:
    rows = [[f"{registry.spec_name(entry)}: {entry.record.kind} from {entry.package}"]]
    blocks = [columns(rows)]
    for part in _parts(entry):
        is_table = isinstance(part, _Table)
        rows = [part.header, *part.rows] if is_table else [[line] for line in part.splitlines()]
        blocks.append(columns(rows))
    return "\n\n".join(blocks)


def _markdown(entry: registry.Entry) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(re.sub(r"\|", r"\|", cell) for cell in cells) + " |"

    blocks = [f"### `{entry.record.name}`"]
    for part in _parts(entry):
        if isinstance(part, _Table):
            rows = [[f"`{first}`", *rest] for first, *rest in part.rows]
            part = "\n".join(map(line, [part.header, ["---"] * len(part.header), *rows]))
        # Outside code spans, a token such as <unk> would be read as HTML.
        blocks.append(re.sub(r"(`[^`]*`)|<(?=\S)", lambda match: match[1] or r"\<", part))
    return "\n\n".join(blocks)


def _parts(entry: registry.Entry) -> Iterator[Any]:
    """Paragraphs and tables."""
    cls = entry.load()
    yield inspect.cleandoc(cls.__doc__ or "") or entry.record.summary or "No description."
    if offers := getattr(cls, "offers", None):
        yield f"Offers {', '.join(sorted(offers))}."
    if cls.kind == "evaluator":
        yield f"Needs {' or '.join(sorted(cls.needs)) or 'only a tokenizer'}."
        metrics = [[m.name, m.better or "neither", m.description] for m in cls.metrics]
        yield _Table(["Metric", "Better", "Meaning"], metrics)
    # A component's own options come before those that it inherits.
    names = [name for base in cls.__mro__ for name in inspect.get_annotations(base)]
    rows = [_option(cls, name) for name in dict.fromkeys(names) if name in cls.model_fields]
    yield _Table(["Option", "Default", "Values", "Meaning"], rows) if rows else "No options."


def _option(cls: Any, name: str) -> list[str]:
    from lmlab.catalog import options
    from lmlab.components.component import Component

    field = cls.model_fields[name]
    default = field.get_default(call_default_factory=True, validated_data={})
    if isinstance(default, Component):
        default = options.spec_of(default)
    shown = options.quoted(list(default) if isinstance(default, tuple) else default)
    values = _values(field.annotation, field.metadata)
    return [name, "required" if field.is_required() else shown, values, field.description or ""]


def _values(hint: Any, constraints: list[Any]) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        nested = [item for extra in arguments[1:] for item in getattr(extra, "metadata", [extra])]
        return _values(arguments[0], constraints + nested)
    if origin in (Union, UnionType):
        return " or ".join(_values(member, constraints) for member in arguments)
    if origin is Literal:
        return ", ".join(map(str, arguments))
    if origin in (tuple, list):
        return f"a list of: {_values(arguments[0], [])}"
    if hint is NoneType:
        return "none"
    if kind := getattr(hint, "kind", None):
        return f"{kind} spec"
    limits = [(sign, getattr(c, key, None)) for key, sign in _BOUNDS.items() for c in constraints]
    bounds = " and ".join(f"{sign} {limit}" for sign, limit in limits if limit is not None)
    return f"{_TYPES.get(hint, getattr(hint, '__name__', hint))} {bounds}".strip()
