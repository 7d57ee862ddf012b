"""Keeping torch's threads from stalling when other programs use the same cores.

Between operations, OpenMP's threads spin for milliseconds. That is fastest on free cores. On
shared ones, each thread spins away the time that the thread it waits for needs, and a run gets
tens of times slower. GNU's OpenMP, which torch uses on Linux, reads its setting for this only once.
But it spins very briefly whenever it manages more threads than there are cores. So while our
threads have to queue for a core, we keep a team of idle ones. No result changes.
"""

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import torch

_THREADS = Path("/proc/self/task")
_WATCH, _YIELD = 0.05, 0.5  # seconds of watching, and of yielding before we watch again
_BUSY = 0.25  # the share of the time that our threads queued
_LASTING = 4  # watches; a moment's work by another program is not worth yielding for


@contextmanager
def yielding_when_busy() -> Iterator[None]:
    if torch.get_num_threads() == 1 or not _openmp():
        yield
        return
    done = threading.Event()
    watcher = threading.Thread(target=_watch, args=[done], daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


@cache
def _openmp() -> Any:
    """torch's library, if it has GNU's OpenMP and the system tells how long threads queue."""
    if not Path("/proc/self/schedstat").exists():
        return None
    library = ctypes.CDLL(torch._C.__file__)
    return library if hasattr(library, "GOMP_parallel") else None


def _watch(done: threading.Event) -> None:
    done.wait(_WATCH / 10)  # most blocks, such as one step of sampling, are over by then
    in_a_row = 0
    while not done.is_set():
        before = _seconds_queued()
        busy = not done.wait(_WATCH) and _seconds_queued() - before > _BUSY * _WATCH
        in_a_row = in_a_row + 1 if busy else 0
        if in_a_row >= _LASTING:
            owner = threading.Thread(target=_keep_idle_team, args=[done], daemon=True)
            owner.start()
            owner.join()


def _keep_idle_team(done: threading.Event) -> None:
    """The team lives as long as the thread that calls this."""
    openmp = _openmp()
    openmp.GOMP_parallel(openmp.omp_get_thread_num, None, len(os.sched_getaffinity(0)) + 1, 0)
    done.wait(_YIELD)


def _seconds_queued() -> float:
    nanoseconds = 0
    for thread in _THREADS.iterdir():
        with suppress(OSError):  # it may just have ended
            nanoseconds += int((thread / "schedstat").read_bytes().split()[1])
    return nanoseconds / 1e9
