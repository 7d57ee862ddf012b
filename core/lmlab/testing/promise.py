"""A promise is a function that raises `Broken`; its docstring says what is promised."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lmlab.base.errors import explain


class Broken(Exception):
    """What happened, and on what input."""


class Inapplicable(Exception):
    """Why a promise can't be checked for this component."""


@dataclass(frozen=True)
class Verdict:
    """What became of one promise of one component."""

    component: str
    kind: str
    name: str
    promise: str
    status: Literal["ok", "failed", "skipped"]
    detail: str = ""
    """What broke the promise and on what input, or why it was skipped."""
    remedy: str = ""

    def __str__(self) -> str:
        head = f"{self.component} ({self.kind}), {self.name}: {self.status}"
        lines = {"promise": self.promise, "found": self.detail, "remedy": self.remedy}
        return head + "".join(f"\n  {key}: {text}" for key, text in lines.items() if text)


@dataclass(frozen=True)
class Promise:
    test: Callable[[Any], None]
    remedy: str
    essential: bool
    """Whether the promises after it mean nothing once it is broken."""

    @property
    def name(self) -> str:
        return self.test.__name__.replace("_", "-")

    @property
    def text(self) -> str:
        return " ".join((self.test.__doc__ or "").split())


def promise(remedy: str, essential: bool = False) -> Callable[[Callable[[Any], None]], Promise]:
    return lambda test: Promise(test, remedy, essential)


@contextmanager
def given(what: str) -> Iterator[None]:
    """Name the input in whatever goes wrong in the block."""
    try:
        yield
    except Inapplicable:
        raise
    except (Exception, SystemExit) as error:
        raise Broken(f"{what}: {described(error)}") from error


def described(error: BaseException) -> str:
    """One line; for a crash, with the last place in the plugin's own code."""
    if isinstance(error, Broken):
        return str(error)
    frames = [
        (frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    outside = [frame for frame in frames if frame[0] not in ("lmlab", "contextlib", "functools")]
    own = [f" ({file}, line {line})" for name, file, line in outside if name == outside[0][0]]
    return explain(error) + "".join(own[-1:])


def shown(line: str) -> str:
    return repr(line if len(line) <= 60 else f"{line[:59]}…")


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise Broken(otherwise)


def require_same(first: Any, second: Any, what: str, tolerance: float = 1e-6) -> None:
    """Numbers are equal within a tolerance, both relative and absolute; all else exactly."""
    first, second = np.atleast_1d(first), np.atleast_1d(second)
    require(first.shape == second.shape, f"{what}: shape {first.shape} against {second.shape}")
    if first.dtype.kind == second.dtype.kind == "f":
        same = np.isclose(first, second, tolerance, tolerance, equal_nan=True)
    else:
        same = first == second
    if not same.all():
        at = tuple(np.argwhere(~same)[0].tolist())
        where = f" at {list(at)}" if first.size > 1 else ""
        raise Broken(f"{what}: {first.item(at)!r:.80} against {second.item(at)!r:.80}{where}")
