"""`--plugin my_file.py`: components from a file that is in no package."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Iterable
from contextlib import redirect_stdout
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

from lmlab.base import digests, sources
from lmlab.base.errors import InputError, explain
from lmlab.catalog import registry
from lmlab.components.component import Component

imported: dict[Path, str] = {}
"""The files loaded so far, and their modules' names; workers load them too."""
_versions: dict[Path, str] = {}  # by folder, the digest of the source that its modules came from
_added: list[str] = []  # to sys.path


def load(plugins: Iterable[str | Path | type[Component]]) -> None:
    """Register classes, and the public component classes that each file defines."""
    claimed: dict[str, tuple[type, object]] = {}
    for plugin in [plugins] if isinstance(plugins, str | Path | type) else plugins:
        for cls in _classes(plugin):
            entry = registry.add_local(cls)
            name = f"{registry.FLAGS[cls.kind]} '{entry.record.name}'"
            first, origin = claimed.setdefault(name, (cls, plugin))
            if first is not cls:
                raise InputError(f"{origin} and {plugin} both define the {name}; rename one class")


def import_files(paths: Iterable[Path]) -> None:
    """In another process: make the classes of these files available for unpickling."""
    for path in paths:
        _import(path)


def _is_component(value: object) -> bool:
    return inspect.isclass(value) and issubclass(value, Component) and hasattr(value, "kind")


def _classes(plugin: str | Path | type[Component]) -> list[type[Component]]:
    if not isinstance(plugin, str | Path):
        if not _is_component(plugin):
            raise InputError(f"a plugin is a Python file or a component's class, not {plugin!r}")
        return [plugin]
    module = _import(Path(plugin).expanduser().resolve())
    found = [
        cls
        for cls in filter(_is_component, vars(module).values())
        if cls.__module__ == module.__name__ and not cls.__name__.startswith("_")
    ]
    if not found:
        bases = "Corpus, Tokenizer, Segmenter, Representation, LanguageModel, Evaluator or Exporter"
        raise InputError(f"{plugin} defines no component; subclass lmlab's {bases}")
    return found


def _import(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"no such plugin file: {path}")
    source = [file for file in sources.source_near(path) if file.is_file()]
    version = digests.of_value(list(map(digests.of_file, source)))
    # The name changes with the code, so a process that lives on never runs an old version.
    name = f"lmlab_file_{digests.of_value([str(path), version])}"
    if imported.get(path) != name:
        registry.forget_local(imported.pop(path, None))
        _prepare_neighbours(path.parent, source, version)
        _execute(path, name)
        imported[path] = name
    return sys.modules[name]


def _prepare_neighbours(folder: Path, source: list[Path], version: str) -> None:
    """Let the file import the modules beside it: as they are now, and not another folder's."""
    names = {file.relative_to(folder).parts[0].removesuffix(".py") for file in source}
    others = {other for other in _versions if other != folder}
    outdated = others if _versions.get(folder) == version else {folder, *others}
    for name, module in list(sys.modules.items()):
        top_level, file = name.partition(".")[0], getattr(module, "__dict__", {}).get("__file__")
        if top_level in names - {"__main__", "lmlab"} and file:
            homes = (home / stem for home in outdated for stem in (top_level, f"{top_level}.py"))
            if any(map(Path(file).is_relative_to, homes)):
                del sys.modules[name]
    _versions[folder] = version
    if str(folder) not in sys.path:  # after the installed packages, before other plugins' folders
        _added.append(str(folder))
    kept = [entry for entry in sys.path if entry not in _added]
    sys.path[:] = kept + sorted(set(_added), key=lambda entry: (entry != str(folder), entry))
    importlib.invalidate_caches()


def _execute(path: Path, name: str) -> None:
    spec = ModuleSpec(name, SourceFileLoader(name, str(path)), origin=str(path))
    module = sys.modules[name] = module_from_spec(spec)
    module.__file__ = str(path)
    sources.drop_stale_bytecode(f"{name}.*")  # of all that the file may import
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}," for frame in frames if frame.filename == str(path)]
        raise InputError(
            f"{path}{''.join(lines[-1:])} can't be loaded: {explain(error)}"
        ) from error
