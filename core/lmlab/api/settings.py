"""The keyword arguments that every function of the Python API takes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from lmlab.base.context import Context, available_cores, default_memory
from lmlab.base.errors import InputError
from lmlab.catalog import plugin_files
from lmlab.catalog.specs import check_size
from lmlab.components.component import Component
from lmlab.workspace.store import Store

DEVICES = ("auto", "cpu", "cuda", "mps")


class Settings(TypedDict, total=False):
    """What `run`, `fit`, `load` and `evaluate` all take."""

    threads: int | None
    """For each cell; by default the cores are divided among the jobs."""
    device: str
    memory: int | str | None
    """For all jobs together: bytes, or such as `500M` or `4G`."""
    workspace: str | Path | None
    plugins: Sequence[str | Path | type[Component]]
    progress: bool


def check_choices(split: str | None, seed: int = 0, seeds: int = 1) -> None:
    if split not in (None, "valid", "test"):
        raise InputError(f"the split is valid or test, not '{split}'")
    if not 0 <= seed < 2**32 or seeds < 1:
        raise InputError("the seed must be from 0 to 4294967295, and seeds at least 1")
    check_size(seeds, f"seeds={seeds}")


def open_store(settings: Settings) -> Store:
    store = Store(settings.get("workspace"))
    store.check_writable()
    return store


def prepare(settings: Settings, jobs: int = 1) -> Context:
    """Check the settings, load their plugins, and make the context of one job."""
    for name in settings.keys() - Settings.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{name}'")
    threads, device = settings.get("threads"), settings.get("device", "auto")
    if jobs < 1 or (threads is not None and threads < 1):
        raise InputError("jobs and threads must be at least 1")
    if device not in DEVICES:
        raise InputError(f"the device is one of {', '.join(DEVICES)}, not '{device}'")
    plugin_files.load(settings.get("plugins", ()))
    return Context(
        threads=threads or max(1, available_cores() // jobs),
        device=device,
        memory=parse_size(settings.get("memory") or default_memory()) // jobs,
        show_progress=settings.get("progress", True),
    )


def parse_size(size: int | str) -> int:
    if isinstance(size, int):
        return size
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)I?B?", size.upper())):
        raise InputError(f"'{size}' is not a size such as 500M or 4G")
    return int(float(match[1]) * 1024 ** "-KMGT".index(match[2] or "-"))
