"""What stands for a component in a cache key: its options, its code and its files' content."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from lmlab.base import digests, fingerprint
from lmlab.base.errors import InputError, LmlabError
from lmlab.catalog import options, registry
from lmlab.components.component import Component, family, methods


def _name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def _homes(cls: type) -> list[str]:
    """The top-level modules of a component class and its bases, so always lmlab too."""
    bases = (base for base in cls.__mro__ if issubclass(base, Component))
    return sorted(set(filter(None, map(fingerprint.top_level, bases))))


def _members(components: Iterable[Component]) -> list[Component]:
    return [member for component in components for member in family(component)]


def _digest(path: Path) -> str:
    try:
        return digests.of_path(path)
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from None


def _whole_floats_as_integers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole_floats_as_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_whole_floats_as_integers, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


class Keys:
    """Taken once when a run starts, and sent to its workers, so that all use the same keys."""

    def __init__(self, components: Iterable[Component]) -> None:
        members = _members(components)
        classes = {_name(type(member)): type(member) for member in members}
        if twins := [type(m) for m in members if classes[_name(type(m))] is not type(m)]:
            raise InputError(f"two classes in this run are called {twins[0].__name__}; rename one")
        self.unique = os.urandom(16).hex()
        """For what must be done afresh in every run."""
        self.packages = {name: registry.package_of(cls) for name, cls in classes.items()}
        fingerprint.check_imports()
        self._running = {name: self._running_now(cls) for name, cls in classes.items()}
        homes = {home for cls in classes.values() for home in _homes(cls)}
        edited = {home for home in homes if not fingerprint.is_on_disk(home)}
        self._code = {
            name: self._running[name]
            for name, cls in classes.items()
            if self._running[name] and fingerprint.top_level(cls) and edited.isdisjoint(_homes(cls))
        }
        """Only of classes whose running code can be told from the files on disk."""
        paths = {path for member in members for path in methods(member).files()}
        self._content = {path: _digest(path) for path in paths}

    def of(self, component: Component, files: Sequence[Path] | None = None) -> Any:
        """`files` are those that matter, if not all that the component reads."""
        name = _name(type(component))
        code = self._code.get(name, self.unique)
        files = methods(component).files() if files is None else files
        content = [[str(path), self._content[path]] for path in files]
        # The default `k: float = 1` is the same option as the given `k=1`, which becomes 1.0.
        values = _whole_floats_as_integers(options.values(component, self.of))
        return [name, code, values, content]

    def content_of(self, component: Component) -> list[str]:
        """The digests of the files that it reads."""
        return [self._content[path] for m in family(component) for path in methods(m).files()]

    @property
    def files(self) -> list[Path]:
        """All that the run's components read."""
        return list(self._content)

    def versions(self, components: Iterable[Component]) -> dict[str, str]:
        packages = sorted({registry.package_of(type(member)) for member in _members(components)})
        return {
            name: v for package in packages for name, v in fingerprint.versions(package).items()
        }

    def check_unchanged(self, component: Component, files: Sequence[Path] | None = None) -> None:
        """Call after its work: a result must not be stored under older data's or code's key."""
        fingerprint.check_imports(reloads=False)
        for member in family(component):
            cls = type(member)
            if _name(cls) in self._code and self._running_now(cls) != self._code[_name(cls)]:
                raise LmlabError(f"the code of {cls.__name__} changed during the run; run it again")
            for path in methods(member).files() if files is None else files:
                if self._changed(path):
                    raise InputError(f"{path} changed during the run; run it again")

    def check_code(self, components: Iterable[Component]) -> None:
        """On a worker: refuse to run other code than the run started with."""
        fingerprint.check_imports()
        for cls in dict.fromkeys(map(type, _members(components))):
            if (
                _name(cls) not in self._running
                or self._running_now(cls) != self._running[_name(cls)]
            ):
                package = self.packages.get(_name(cls), cls.__module__)
                raise LmlabError(
                    f"a worker has different code or libraries for {cls.__name__} ({package}); "
                    "install the same versions everywhere and restart the workers"
                )

    def _changed(self, path: Path) -> bool:
        return not path.exists() or _digest(path) != self._content.get(path)

    def _running_now(self, cls: type) -> str | None:
        return fingerprint.running(_homes(cls), self.packages[_name(cls)])
