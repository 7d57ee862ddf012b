"""Changing the process's environment for a moment. A library must leave it as it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def environment_variable(name: str, value: str) -> Iterator[None]:
    before = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before


def brief_spinning() -> tuple[str, str]:
    """The variable that keeps torch's idle threads from spinning for long, as the user may have
    set it. Two runs whose threads spin on each other's cores both stall. OpenMP reads it once,
    when torch is first imported."""
    if "OMP_WAIT_POLICY" in os.environ:
        return "OMP_WAIT_POLICY", os.environ["OMP_WAIT_POLICY"]
    return "GOMP_SPINCOUNT", os.environ.get("GOMP_SPINCOUNT", "2000")
