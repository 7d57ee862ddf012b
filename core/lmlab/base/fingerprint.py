"""What code this process runs, for cache keys: packages' source and libraries' versions.

Python keeps running what it has imported, whatever happens to the files. So a package's source is
recorded when its first component class is made, and the record is void once one of its modules
has been imported from a file that differs from it.
"""

import re
import sys
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from lmlab.base import digests
from lmlab.base.sources import LIBRARIES, Source

_SCRIPTS = ("__main__", "__mp_main__")
_recorded: dict[str, Source | None] = {}
_checked: dict[str, Any] = {}  # by module name, its spec; reloading makes a new one
_last_seen: dict[str, ModuleType] = {}


def top_level(cls: type) -> str | None:
    """None for a class in a script, notebook or function, which can depend on any live variable."""
    name = cls.__module__.partition(".")[0]
    return None if name in _SCRIPTS or "<locals>" in cls.__qualname__ else name


def remember_source(cls: type) -> None:
    if (name := top_level(cls)) and name not in _recorded and name in sys.modules:
        _recorded[name] = Source.of(name)


def running(names: Sequence[str], package: str) -> str | None:
    """The fingerprint of these top-level modules as they run here; None if that is unknown."""
    sources = [source for name in names if (source := _recorded.get(name))]
    if len(sources) < len(names):
        return None
    used = [] if package == "lmlab" else [name for s in sources for name in s.libraries]
    libraries = {**versions(package), **{name: version(name) for name in used}}
    return digests.of_value([[source.digest for source in sources], libraries])


def is_on_disk(name: str) -> bool:
    """Whether the files still hold the recorded source."""
    return _recorded.get(name) == Source.of(name)


def check_imports(reloads: bool = True) -> None:
    """Void the records that the modules imported since the last call don't match.

    Looking for `reloads` takes milliseconds, so it is left out between the stages of one run.
    """
    global _last_seen
    modules = sys.modules.copy()
    if modules == _last_seen and not reloads:
        return
    _last_seen = modules
    for name, module in modules.items():
        spec = vars(module).get("__spec__") if type(module) is ModuleType else None
        if not spec or _checked.get(name) is spec:
            continue
        _checked[name] = spec
        for owner, source in list(_recorded.items()):
            if source and (digest := source.files.get(spec.origin)):
                path = Path(spec.origin)
                if not path.is_file() or digests.of_file(path) != digest:
                    _recorded[owner] = None


@cache
def version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


@cache
def versions(package: str | None = None) -> dict[str, str]:
    """The installed versions of lmlab's numerical libraries, a package and its requirements."""
    names = ["lmlab", *LIBRARIES, "transformers"]
    if package and package != "lmlab" and version(package):
        requirements = metadata.requires(package) or []
        names += [package, *(re.split(r"[^\w.-]", line)[0] for line in requirements)]
    return {name: found for name in names if (found := version(name))}
