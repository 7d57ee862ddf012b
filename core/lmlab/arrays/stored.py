"""Saving fitted objects as JSON and npy files. Loading them never runs code from the folder."""

import dataclasses
import json
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Self, Union, cast, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import BaseModel

from lmlab.arrays.arrayfile import load_array, save_array
from lmlab.base.errors import LmlabError


class Stored:
    """Make a subclass a dataclass, and it saves and loads by its fields' annotations.

    A field is a numpy array (memory-mapped on loading), a JSON value, a pydantic model, another
    `Stored`, a list of arrays or of `Stored`, or None. Otherwise override `save` and `load`.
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
        plain = json.loads((folder / "fields.json").read_text(encoding="utf-8"))
        hints = _fields(cast(Any, cls))
        return cls(**{name: _load(plain[name], hints[name], folder / name) for name in plain})


def save_in(folder: Path, value: Stored) -> None:
    """Save `value` as the new subfolder `folder`."""
    folder.mkdir()
    value.save(folder)


def fitted_class(component: Any) -> Any:
    """The class that `component.fit` is annotated to return."""
    cls = get_type_hints(component.fit).get("return")
    if not _is(cls, Stored):
        name = type(component).__name__
        raise LmlabError(f"annotate what {name}.fit returns, or give {name} a load(folder) method")
    return cls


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
    if _is(hint, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        raise LmlabError(f"the keys of '{path.name}' must be strings, as JSON has no others")
    return value


def _load(plain: Any, hint: Any, path: Path) -> Any:
    if plain is None:
        return None
    if _is(hint, np.ndarray):
        return load_array(Path(f"{path}.npy"))
    if _is(hint, Stored):
        return hint.load(path)
    if _is_file_list(hint):
        return [_load(item, get_args(hint)[0], Path(f"{path}-{i}")) for i, item in enumerate(plain)]
    return hint.model_validate(plain) if _is(hint, BaseModel) else plain
