"""What stands for a component in a cache key: its options, its code and its files' content."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lmlab import digests, fingerprint, options, registry
from lmlab.component import Component
from lmlab.context import Context
from lmlab.errors import InputError, LmlabError


def _name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


class Identities:
    """Taken once when a run starts, and sent to its workers, so that all use the same keys."""

    def __init__(self, components: Iterable[Component]) -> None:
        members = [member for component in components for member in component.family()]
        classes = {type(member) for member in members}
        fingerprints = fingerprint.Fingerprints()
        self.packages = {_name(cls): registry.package_of(cls) for cls in classes}
        self._code = {
            _name(cls): fingerprints.of(cls, self.packages[_name(cls)]) for cls in classes
        }
        self._loaded = {_name(cls): self._running(cls) for cls in classes}
        paths = {path for member in members for path in member.files()}
        self._content = {path: digests.of_path(path) for path in paths}
        self.unique = os.urandom(16).hex()
        """For what must be done afresh in every run."""

    def of(self, component: Component) -> Any:
        cls = type(component)
        values = options.values(component, self.of)
        content = [self._content[path] for path in component.files()]
        return [cls.__qualname__, self._code[_name(cls)], values, content]

    def recipe(self, component: Component, context: Context) -> Any:
        """`of`, and the seed and hardware unless the component is deterministic."""
        if component.deterministic:
            return self.of(component)
        return [self.of(component), context.seed, context.threads, context.device]

    def versions(self, components: Iterable[Component]) -> dict[str, str]:
        members = (member for component in components for member in component.family())
        packages = sorted({self.packages[_name(type(member))] for member in members})
        return {
            name: v for package in packages for name, v in fingerprint.versions(package).items()
        }

    def check_files(self, component: Component) -> None:
        """Call after reading them: a result must not be stored under the old content's key."""
        for member in component.family():
            for path in member.files():
                if self._changed(path):
                    raise InputError(f"{path} changed during the run; run it again")

    def check_code(self, components: Iterable[Component]) -> None:
        """On a worker: refuse to run other code than the run started with."""
        for cls in {type(member) for component in components for member in component.family()}:
            if self._running(cls) != self._loaded.get(_name(cls)):
                package = self.packages.get(_name(cls), cls.__module__)
                raise LmlabError(
                    f"a worker has different code or libraries for {cls.__name__} ({package}); "
                    "install the same versions everywhere and restart the workers"
                )

    def _changed(self, path: Path) -> bool:
        return not path.exists() or digests.of_path(path) != self._content.get(path)

    def _running(self, cls: type) -> Any:
        package = self.packages.get(_name(cls))
        sources = [fingerprint.loaded_source(c) for c in (cls, Component)]
        return sources, fingerprint.versions(package)
