"""Python values as JSON and back, by their type annotation."""

import json
from functools import cache
from typing import Any

import numpy as np
from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_jsonable_python

from lmlab.base.errors import LmlabError

_PLAIN = (Any, bool, int, float, str, dict[str, Any], list[int], list[float], list[str])
"""These come back from JSON as they are, so they need no time for building an adapter."""


def to_json(value: Any, hint: Any, name: str) -> Any:
    """What stands for `value` in a JSON file. A value that would come back changed is refused."""
    try:
        plain = to_jsonable_python(value, inf_nan_mode="constants", fallback=_number)
        unchanged = _same(value, from_json(json.loads(json.dumps(plain)), hint))
    except (PydanticSerializationError, TypeError, ValueError) as error:
        raise LmlabError(f"{name} must be what JSON can hold: {error}") from None
    if not unchanged:
        raise LmlabError(
            f"{name} would come back changed from JSON, which has only string keys and no sets; "
            "use strings and lists, or in a dataclass give a full type, as in dict[int, float]"
        )
    return plain


def from_json(plain: Any, hint: Any) -> Any:
    """The value with the types of `hint`, or as it is where the hint doesn't describe it."""
    if hint in _PLAIN:
        return plain
    try:
        return _adapter(hint).validate_python(plain)
    except (ValidationError, PydanticUserError):
        return plain


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint)


def _number(value: Any) -> Any:
    if not isinstance(value, np.generic):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value.item()


def _same(saved: Any, loaded: Any) -> bool:
    """Equal, except that a tuple may come back as a list, and NaN as NaN."""
    if saved == loaded:
        return True
    if isinstance(saved, dict) and isinstance(loaded, dict):
        return saved.keys() == loaded.keys() and all(_same(saved[k], loaded[k]) for k in saved)
    if isinstance(saved, list | tuple) and isinstance(loaded, list | tuple):
        return len(saved) == len(loaded) and all(map(_same, saved, loaded))
    return bool(saved != saved and loaded != loaded)
