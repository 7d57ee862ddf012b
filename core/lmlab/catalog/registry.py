"""Finding components: manifests through pluggy entry points, classes only when they are used."""

import importlib
import re
import sys
import time
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from typing import Any, get_args

import pluggy

from lmlab.base import manifest
from lmlab.base.errors import InputError, explain, suggest
from lmlab.base.manifest import API_VERSION, Kind, Record

FLAGS: dict[Kind, str] = {
    "corpus": "corpus",
    "tokenizer": "tokenizer",
    "representation": "model",
    "language-model": "model",
    "evaluator": "evaluator",
    "exporter": "exporter",
}
"""Names are unique within what one flag takes."""
OWN, LOCAL = "lmlab", "local"
"""The packages of the built-ins, and of classes from `--plugin` files, scripts and notebooks."""


@dataclass
class Plugin:
    """One entry point: its records, or why it has none."""

    package: str
    version: str
    module: str
    """Its manifest."""
    records: list[Record] = field(default_factory=list)
    failure: str | None = None
    seconds: float = 0.0
    """How long its manifest took to import."""


@dataclass(frozen=True)
class Entry:
    package: str
    record: Record

    @property
    def full_name(self) -> str:
        return f"{self.package}/{self.record.name}"

    def load(self) -> Any:
        """The component's class."""
        from lmlab.base import sources
        from lmlab.components.component import Component

        if self.package == LOCAL:
            return _local[FLAGS[self.record.kind], self.record.name]
        module, _, name = self.record.target.partition(":")
        try:
            if self.package != OWN:
                sources.drop_stale_bytecode(module)
            with redirect_stdout(sys.stderr):  # stdout is for results
                cls = getattr(importlib.import_module(module), name)
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.full_name} can't be loaded: {explain(error)}") from error
        is_component = isinstance(cls, type) and issubclass(cls, Component)
        if not is_component or getattr(cls, "kind", None) != self.record.kind:
            raise InputError(f"{self.full_name}: {self.record.target} is not a {self.record.kind}")
        _entries_by_class[cls] = self
        return cls


_local: dict[tuple[str, str], Any] = {}
_entries_by_class: dict[type, Entry] = {}


@cache
def plugins() -> list[Plugin]:
    """Every installed plugin. One that is broken affects no other.

    A slow one is waited for, since it might claim a name that another has too.
    """
    found = []
    for point in metadata.entry_points(group="lmlab"):
        about = point.dist.metadata if point.dist else {"Name": point.name, "Version": "?"}
        plugin = Plugin(about["Name"], about["Version"], point.value.partition(":")[0].strip())
        found.append(plugin)
        began = time.perf_counter()
        with redirect_stdout(sys.stderr):  # stdout is for results
            _load(plugin, point)
        plugin.seconds = time.perf_counter() - began
    return sorted(found, key=lambda plugin: (plugin.package != OWN, plugin.package))


def _load(plugin: Plugin, point: metadata.EntryPoint) -> None:
    try:
        manager = pluggy.PluginManager("lmlab")  # one each, so that no hook can spoil another's
        manager.add_hookspecs(manifest)
        manager.register(point.load())
        manager.check_pending()
        records = [record for result in manager.hook.lmlab_components() for record in result]
        if not records:
            raise InputError(
                "its manifest has no @hookimpl lmlab_components() that returns records"
            )
        for record in records:
            _check(record)
        if len({(FLAGS[record.kind], record.name) for record in records}) < len(records):
            raise InputError("two of its records for one flag have the same name")
        plugin.records = records
    except (Exception, SystemExit) as error:
        plugin.failure = explain(error)


def _check(record: Record) -> None:
    if not isinstance(record, Record) or record.kind not in get_args(Kind):
        raise InputError(f"{record!r} is not a Record of a known kind")
    if record.api != API_VERSION:
        older = "lmlab" if record.api > API_VERSION else "the plugin"
        found = f"it is for plugin API {record.api}, and this lmlab has {API_VERSION}"
        raise InputError(f"{found}; upgrade {older}")
    if not re.fullmatch(r"[\w.]+:\w+", str(record.target)) or not isinstance(record.summary, str):
        raise InputError(f"'{record.name}' needs a target such as module:Class, and a summary")
    if not re.fullmatch(r"[A-Za-z][\w.-]*", record.name):
        raise InputError(f"'{record.name}' is no name: use letters, digits, '-', '_' and '.'")


def typed_flag(kind: Kind) -> str:
    """The flag that takes this kind on the command line."""
    return "--to" if kind == "exporter" else f"-{FLAGS[kind][0]}"


def entries(flag: str | None = None) -> list[Entry]:
    found = [Entry(plugin.package, record) for plugin in plugins() for record in plugin.records]
    found += [_entries_by_class[cls] for cls in _local.values()]
    return [entry for entry in found if flag in (None, FLAGS[entry.record.kind])]


def matches(name: str, flag: str | None = None) -> list[Entry]:
    """The components called `name` or `package/name`."""
    return [entry for entry in entries(flag) if name in (entry.record.name, entry.full_name)]


def find(name: str, flag: str) -> Entry:
    found = matches(name, flag)
    if len(found) > 1:
        choices = " or ".join(entry.full_name for entry in found)
        raise InputError(f"more than one package has a {flag} '{name}'; write {choices}")
    if not found:
        raise unknown(name, flag)
    return found[0]


def spec_name(entry: Entry) -> str:
    """The shortest name that is not ambiguous."""
    rivals = matches(entry.record.name, FLAGS[entry.record.kind])
    return entry.full_name if len(rivals) > 1 else entry.record.name


def unknown(name: str, flag: str | None) -> InputError:
    known = {entry.record.name for entry in entries(flag)}
    broken = [plugin.package for plugin in plugins() if plugin.failure]
    hint = f" ({', '.join(broken)} failed to load: see lmlab list)" if broken else ""
    return InputError(f"there is no {flag or 'component'} '{name}'; {suggest(name, known)}{hint}")


def with_role(role: str, flag: str) -> list[Entry]:
    return [entry for entry in entries(flag) if entry.package == OWN and entry.record.role == role]


def entry_of(cls: Any) -> Entry:
    """Where a class is registered. One that no package offers becomes a local component."""
    if cls not in _entries_by_class:
        for entry in _entries_near(cls):
            if entry.record.target.endswith(f":{cls.__name__}") and entry.load() is cls:
                return entry
        add_local(cls)
    return _entries_by_class[cls]


def package_of(cls: Any) -> str:
    """The distribution that a class comes from, even if no manifest offers it."""
    if _top_level(cls.__module__) == OWN:
        return OWN
    return next((entry.package for entry in _entries_near(cls)), LOCAL)


def _entries_near(cls: Any) -> list[Entry]:
    installed = [entry for entry in entries() if entry.package != LOCAL]
    return [e for e in installed if _top_level(e.record.target) == _top_level(cls.__module__)]


def _top_level(target: str) -> str:
    return re.split("[.:]", target)[0]


def add_local(cls: Any) -> Entry:
    """Register `MyTokenizer` as `my-tokenizer`, in place of an earlier class of that name."""
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", "-", cls.__name__).strip("-").lower()
    summary = (cls.__doc__ or "").strip().partition("\n")[0]
    record = Record(cls.kind, name, f"{cls.__module__}:{cls.__qualname__}", summary)
    _local[FLAGS[cls.kind], name] = cls
    _entries_by_class[cls] = Entry(LOCAL, record)
    return _entries_by_class[cls]


def forget_local(module: str | None) -> None:
    """Drop the names that an earlier version of a plugin file had."""
    for key in [key for key, cls in _local.items() if cls.__module__ == module]:
        del _local[key]
