"""The settings of a run, listed once. The flags, the keys of an experiment file and the keyword
arguments of the Python API all come from here. `--help` imports this, so it stays light."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypedDict, get_type_hints

from lmlab.base.errors import InputError

MAX_CELLS = 10_000


@dataclass(frozen=True)
class Setting:
    default: Any
    help: str = ""
    """Empty for a setting that only Python has."""
    metavar: str | None = None
    choices: Sequence[str] = ()
    integers: range | None = None

    @property
    def is_path(self) -> bool:
        return self.metavar in ("DIR", "FILE.py")

    def check(self, name: str, value: Any) -> None:
        if self.choices and value not in self.choices:
            problem = f"it is one of {', '.join(self.choices)}"
        elif (r := self.integers) and not (hasattr(value, "__index__") and int(value) in r):
            problem = f"it is a whole number from {r.start} to {r.stop - 1:,}"
        elif self.metavar == "SIZE":
            parse_size(value)
            return
        else:
            return
        raise InputError(f"{name}={value!r} is not valid: {problem}")


_COUNT = range(1, MAX_CELLS + 1)
Seed = Annotated[int, Setting(0, "The random seed.", integers=range(2**32))]
Split = Annotated[
    str | None,
    Setting(None, "Choose on valid (the default); report once on test.", choices=("valid", "test")),
]
Debug = Annotated[bool, Setting(False)]


class Settings(TypedDict, total=False):
    """What every function of the Python API takes."""

    threads: Annotated[int | None, Setting(None, "Threads for each cell.", integers=_COUNT)]
    device: Annotated[
        str, Setting("auto", "Where neural models run.", choices=("auto", "cpu", "cuda", "mps"))
    ]
    plugins: Annotated[
        Sequence[str | Path | type],
        Setting((), "Use the components that a file defines.", "FILE.py"),
    ]
    memory: Annotated[
        int | str | None, Setting(None, "Such as 4G; by default half of what there is.", "SIZE")
    ]
    workspace: Annotated[str | Path | None, Setting(None, "Where finished stages are kept.", "DIR")]
    workspace_limit: Annotated[
        int | str | None, Setting(None, "Prune the workspace to this; by default 10G.", "SIZE")
    ]
    progress: Annotated[bool, Setting(True)]


class FitSettings(Settings, total=False):
    seed: Seed
    jobs: Annotated[int, Setting(1, "Processes for cells, or for a large count.", integers=_COUNT)]
    scheduler: Annotated[str | None, Setting(None, "Use the workers of a Dask cluster.", "ADDRESS")]


class EvaluationSettings(Settings, total=False):
    split: Split
    debug: Debug


class SweepSettings(FitSettings, EvaluationSettings, total=False):
    seeds: Annotated[int, Setting(1, "Repeat with this many seeds.", integers=_COUNT)]


SETTINGS: dict[str, Setting] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(SweepSettings, include_extras=True).items()
}


def resolve(given: Mapping[str, Any], allowed: Any) -> dict[str, Any]:
    """Every setting, checked, with the default where it is left out or None. `allowed` is the
    class above that lists those that may be given."""
    if unexpected := sorted(given.keys() - allowed.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument '{unexpected[0]}'")
    chosen = {name: value for name, value in given.items() if value is not None}
    chosen.setdefault("workspace_limit", os.environ.get("LMLAB_WORKSPACE_LIMIT") or "10G")
    for name, value in chosen.items():
        SETTINGS[name].check(name, value)
    return {name: chosen.get(name, setting.default) for name, setting in SETTINGS.items()}


def parse_size(size: int | str) -> int:
    if isinstance(size, int) and size >= 0:
        return size
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)I?B?", str(size).upper())):
        raise InputError(f"'{size}' is not a size such as 500M or 4G")
    return int(float(match[1]) * 1024 ** "-KMGT".index(match[2] or "-"))
