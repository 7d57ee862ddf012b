"""`--plugin my_file.py`: components from a file that is in no package."""

import importlib.util
import inspect
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from lmlab import digests, fingerprint, registry
from lmlab.component import Component
from lmlab.errors import InputError, explain

imported: set[Path] = set()
"""The files loaded so far; workers load them too."""


def load(plugins: Iterable[str | Path | type[Component]]) -> None:
    """Register classes, and every complete component class that each file defines."""
    for plugin in plugins:
        if isinstance(plugin, type):
            registry.add_local(plugin)
            continue
        module = _import(Path(plugin).resolve())
        defined = [
            cls
            for cls in vars(module).values()
            if inspect.isclass(cls) and issubclass(cls, Component)
            if cls.__module__ == module.__name__
        ]
        complete = [cls for cls in defined if not inspect.isabstract(cls)]
        if not complete:
            lacks = "".join(
                f"; {c.__name__} lacks {', '.join(c.__abstractmethods__)}" for c in defined
            )
            raise InputError(f"{plugin} defines no component{lacks}")
        for cls in complete:
            registry.add_local(cls)


def _import(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"no such plugin file: {path}")
    source = fingerprint.source_near(path)
    # The name changes with the code, so a process that lives on never runs an old version.
    name = f"lmlab_file_{digests.of_value([path.name, *map(digests.of_file, source)])}"
    if name in sys.modules:
        return sys.modules[name]
    if path in imported:
        files = set(map(str, source))
        for other, module in list(sys.modules.items()):
            if other != "__main__" and getattr(module, "__dict__", {}).get("__file__") in files:
                del sys.modules[other]
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    spec = importlib.util.spec_from_loader(name, loader=None)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    # Python's bytecode cache goes by size and time, and would miss a quick edit of a helper.
    cached, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise InputError(f"{path} can't be loaded: {explain(error)}") from error
    finally:
        sys.dont_write_bytecode = cached
    imported.add(path)
    return module
