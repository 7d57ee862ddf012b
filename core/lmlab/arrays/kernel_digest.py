"""A digest of all that numba compiles into a kernel: its code, its constants and its callees."""

from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from lmlab.base import digests


def compiled_in(function: Any, options: dict[str, Any]) -> str:
    return digests.of_value([options, _describe_function(function, set())])[:16]


def _describe_function(function: Any, seen: set[Any]) -> Any:
    codes = list(_with_nested(function.__code__))
    names = sorted({name for code in codes for name in code.co_names})

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return [str(value.dtype), value.shape, digests.of_bytes(value.tobytes())]
        if isinstance(value, int | float | complex | str | bytes):
            return repr(value)
        if isinstance(value, tuple):
            return list(map(describe, value))
        if isinstance(value, ModuleType):  # as in `settings.SCALE`
            if value.__name__.partition(".")[0] in ("numpy", "numba") or (value, function) in seen:
                return None
            seen.add((value, function))
            return [describe(getattr(value, name, None)) for name in names]
        if (callee := getattr(value, "py_func", None)) and callee not in seen:
            seen.add(callee)
            return _describe_function(callee, seen)
        return None

    used = [function.__globals__.get(name) for name in names]
    used += [function.__defaults__, *(constant for code in codes for constant in code.co_consts)]
    bytecode = [code.co_code.hex() for code in codes]
    return [function.__module__, bytecode, names, describe(tuple(used))]


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)
