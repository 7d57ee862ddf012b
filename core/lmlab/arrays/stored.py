"""Saving fitted objects as JSON and npy files. Loading them never runs code from the folder."""

import dataclasses
import inspect
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Self, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

from lmlab.arrays import json_fields
from lmlab.arrays.arrayfile import load_array, save_array
from lmlab.base.errors import LmlabError

Loader = Callable[[Path], Any]


class Stored:
    """Make a subclass a dataclass, and it saves and loads by its fields' annotations.

    A field is a numpy array (memory-mapped on loading), another `Stored`, a list of either,
    or anything that pydantic can write as JSON and read back, such as `dict[int, float]`.
    Otherwise override `save` and `load`.
    """

    def save(self, folder: Path) -> None:
        """Write into `folder`, which exists and is empty."""
        if not dataclasses.is_dataclass(self):
            raise LmlabError(
                f"make {type(self).__name__} a dataclass, or give it save() and load()"
            )
        plain = {
            name: _save(getattr(self, name), hint, folder / name)
            for name, hint in _fields(type(self)).items()
        }
        (folder / "fields.json").write_text(json.dumps(plain), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cast(Self, load_fields(cls, folder))


def save_in(folder: Path, value: Stored) -> None:
    """Save `value` as the new subfolder `folder`."""
    folder.mkdir()
    value.save(folder)


def load_fields(cls: Any, folder: Path, load_abstract: Loader | None = None) -> Any:
    """What `Stored.save` wrote. `load_abstract` loads each field whose class is abstract."""
    plain = json.loads((folder / "fields.json").read_text(encoding="utf-8"))
    hints = _fields(cls)
    return cls(**{n: _load(plain[n], hints[n], folder / n, load_abstract) for n in plain})


def returned_class(method: Callable[..., Any]) -> Any:
    """The class that `method` is annotated to return; None unless that class can be loaded."""
    cls = get_type_hints(method).get("return")
    if not _is(cls, Stored) or inspect.isabstract(cls):
        return None
    return cls if dataclasses.is_dataclass(cls) or has_own_load(cls) else None


def has_own_load(cls: Any) -> bool:
    return inspect.getattr_static(cls, "load") is not vars(Stored)["load"]


@cache
def _fields(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls)
    return {field.name: _required(hints[field.name]) for field in dataclasses.fields(cls)}


def _required(hint: Any) -> Any:
    options = [option for option in get_args(hint) if option is not NoneType]
    return options[0] if get_origin(hint) in (Union, UnionType) and len(options) == 1 else hint


def _is(hint: Any, base: type | tuple[type, ...]) -> bool:
    cls = get_origin(hint) or hint
    return isinstance(cls, type) and issubclass(cls, base)


def _is_file_list(hint: Any) -> bool:
    return get_origin(hint) is list and _is(get_args(hint)[0], (np.ndarray, Stored))


def _save(value: Any, hint: Any, path: Path) -> Any:
    """Write what needs files of its own, and return what stands for the value in the JSON."""
    if value is None:
        return None
    if _is(hint, np.ndarray):
        save_array(Path(f"{path}.npy"), value)
        return "npy"
    if _is(hint, Stored):
        save_in(path, value)
        return "folder"
    if _is_file_list(hint):
        return [_save(item, get_args(hint)[0], Path(f"{path}-{i}")) for i, item in enumerate(value)]
    return json_fields.to_json(value, hint, f"the field '{path.name}'")


def _load(plain: Any, hint: Any, path: Path, load_abstract: Loader | None) -> Any:
    if plain is None:
        return None
    if _is(hint, np.ndarray):
        return load_array(Path(f"{path}.npy"))
    if _is(hint, Stored):
        return (
            load_abstract(path) if load_abstract and inspect.isabstract(hint) else hint.load(path)
        )
    if _is_file_list(hint):
        paths = (Path(f"{path}-{i}") for i in range(len(plain)))
        return [_load(item, get_args(hint)[0], next(paths), load_abstract) for item in plain]
    return json_fields.from_json(plain, hint)
