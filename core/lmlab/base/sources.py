"""Finding the files that a top-level module's behaviour can depend on, without importing it."""

import ast
import importlib.util
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path

from lmlab.base import digests

LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "tokenizers", "torch", "datasets")
"""Known by their versions alone, even in an editable install."""

_NOT_KEYED = ("cli", "report", "scaffold", "testing")
"""The rooms of the core that no stored result depends on."""


@dataclass(frozen=True)
class Source:
    """A module or package, with the editable or loose ones that it imports, at one moment."""

    files: dict[str, str]
    """Each file's digest, by path."""
    libraries: list[str]
    """The import names of the installed packages that it uses."""

    @classmethod
    def of(cls, top_level: str) -> "Source | None":
        if not (waiting := _files_of(top_level)):
            return None
        if top_level == "lmlab":
            (core,) = _places(top_level)
            waiting = [p for p in waiting if p.relative_to(core).parts[0] not in _NOT_KEYED]
        own = top_level in _own_packages()
        files, libraries = {}, []
        seen = {top_level, "lmlab", *LIBRARIES, *sys.stdlib_module_names}
        for path in waiting:  # the list grows as imports are found
            with suppress(OSError):  # a dangling link, or a file that an editor just moved
                files[str(path)] = digests.of_file(path)
                for name in [] if own else sorted(_imports(path) - seen):
                    seen.add(name)
                    places = _places(name)
                    if any(map(_is_installed, places)):
                        libraries.append(name)
                    else:
                        waiting += [
                            p for place in places for p in _below(place) if p.suffix == ".py"
                        ]
        return cls(files, libraries)

    @cached_property
    def digest(self) -> str:
        """The same wherever the files are installed."""
        return digests.of_value([(Path(path).name, digest) for path, digest in self.files.items()])


def source_near(file: Path) -> list[Path]:
    """A lone module, and the modules and packages beside it that it could import."""
    packages = [marker.parent for marker in file.parent.glob("*/__init__.py")]
    nested = [path for package in packages for path in package.rglob("*.py")]
    return sorted({file, *file.parent.glob("*.py"), *nested})


def drop_stale_bytecode(module: str) -> None:
    """Call before importing: Python misses an edit that keeps a file's size and time."""
    top_level = module.partition(".")[0]
    if module in sys.modules or any(map(_is_installed, _places(top_level))):
        return
    source = Source.of(top_level)
    for path in (Path(name) for name in (source.files if source else ()) if name.endswith(".py")):
        with suppress(OSError):
            bytecode = Path(importlib.util.cache_from_source(path))
            if path.stat().st_ctime_ns > bytecode.stat().st_mtime_ns:
                bytecode.unlink()


def _places(top_level: str) -> list[Path]:
    """A package's folders, or a module's file."""
    if module := sys.modules.get(top_level):
        folders, file = vars(module).get("__path__"), vars(module).get("__file__")
    elif top_level not in sys.modules and (spec := importlib.util.find_spec(top_level)):
        folders, file = spec.submodule_search_locations, spec.has_location and spec.origin
    else:
        return []
    return [Path(place) for place in folders or [file] if place]


def _files_of(top_level: str) -> list[Path]:
    places = _places(top_level)
    if len(places) == 1 and places[0].is_file() and not _is_installed(places[0]):
        return source_near(places[0])
    return [path for place in places for path in _below(place)]


def _is_installed(place: Path) -> bool:
    return place.parent.name in ("site-packages", "dist-packages")


def _below(place: Path) -> list[Path]:
    found = [place] if place.is_file() else []
    for parent, folders, names in os.walk(place):
        folders[:] = sorted(name for name in folders if name != "__pycache__" and name[0] != ".")
        found += [Path(parent, name) for name in sorted(names) if name[0] != "."]
    return found


def _imports(path: Path) -> set[str]:
    """The top-level names in a file's import statements, those inside functions too."""
    if path.suffix != ".py":
        return set()
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # such a file can't be imported either
        return set()
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


@cache
def _own_packages() -> set[str]:
    """Those of lmlab's distribution, whose libraries are all in `LIBRARIES`."""
    manifests = metadata.distribution("lmlab").entry_points
    return {point.module.partition(".")[0] for point in manifests}
