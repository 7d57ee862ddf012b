"""What a component's code is, for cache keys: its package's source and its libraries' versions."""

import os
import re
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from lmlab import digests

_LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "tokenizers", "torch", "datasets")

# Each top-level module's source as it was when this process first ran it.
_loaded: dict[str, str | None] = {}


def _top_level(cls: type) -> str:
    return cls.__module__.partition(".")[0]


def _files_below(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__" and name[0] != "."]
        found += [Path(parent, name) for name in names if name[0] != "."]
    return found


def source_near(file: Path) -> list[Path]:
    """A lone module, and the modules and packages beside it that it could import."""
    packages = [marker.parent for marker in file.parent.glob("*/__init__.py")]
    nested = [path for package in packages for path in package.rglob("*.py")]
    return sorted({file, *file.parent.glob("*.py"), *nested})


def source_digest(top_level: str) -> str | None:
    """None for a script or a notebook, whose behaviour can depend on any live variable."""
    module = sys.modules.get(top_level)
    if top_level in ("__main__", "__mp_main__") or module is None:
        return None
    if folders := list(getattr(module, "__path__", [])):
        files = sorted(path for folder in folders for path in _files_below(Path(folder)))
    elif file := getattr(module, "__file__", None):
        installed = Path(file).parent.name in ("site-packages", "dist-packages")
        files = [Path(file)] if installed else source_near(Path(file))
    else:
        return None
    return digests.of_value([(p.name, digests.of_file(p)) for p in files if p.is_file()])


def remember_source(cls: type) -> None:
    if (name := _top_level(cls)) not in _loaded:
        _loaded[name] = source_digest(name)


def loaded_source(cls: type) -> str | None:
    """The digest of the code that this process runs for `cls`, whatever is on disk by now."""
    return _loaded.get(_top_level(cls))


@cache
def version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


@cache
def versions(package: str | None = None) -> dict[str, str]:
    """The installed versions of lmlab's numerical libraries, a package and its requirements."""
    names = ["lmlab", *_LIBRARIES, "transformers"]
    if package and package != "lmlab" and version(package):
        requirements = metadata.requires(package) or []
        names += [package, *(re.split(r"[^\w.-]", line)[0] for line in requirements)]
    return {name: found for name in names if (found := version(name))}


class Fingerprints:
    """Fingerprints of classes, each package read once. Make a new one for each run."""

    def __init__(self) -> None:
        self._current: dict[str, str | None] = {}
        self._unique = os.urandom(16).hex()

    def of(self, cls: type, package: str | None) -> str:
        """Unique to this run where the running code can't be told from the files on disk."""
        sources = []
        for name in sorted({_top_level(base) for base in cls.__mro__} & _loaded.keys()):
            if name not in self._current:
                self._current[name] = source_digest(name)
            if self._current[name] is None or self._current[name] != _loaded[name]:
                return self._unique
            sources.append(self._current[name])
        if "<locals>" in cls.__qualname__:
            return self._unique
        return digests.of_value([sources, versions(package)])
