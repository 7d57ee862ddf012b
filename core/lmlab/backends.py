"""Calling functions in other processes: on joblib's, or on a Dask cluster.

Both yield each call's key and result as it finishes, with None for a call that kills its process.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from lmlab.errors import InputError, LmlabError

T = TypeVar("T")
Work = Mapping[int, Callable[[], T]]


def on_joblib(work: Work[T], jobs: int, threads: int) -> Iterator[tuple[int, T | None]]:
    from joblib import Parallel, delayed, parallel_config
    from joblib.externals.loky import get_reusable_executor
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    waiting = dict(work)
    start: Any = {"initializer": _serve, "initargs": (os.getpid(),)}

    def attempt(keys: list[int]) -> Iterator[tuple[int, T]]:
        with parallel_config("loky", inner_max_num_threads=threads):
            size = max(2, min(jobs, len(work)))  # with 1, joblib would stay in this process
            parallel = Parallel(size, return_as="generator_unordered", batch_size=1, **start)
            for key, result in parallel(delayed(_keyed)(key, work[key]) for key in keys):
                del waiting[key]
                yield key, result

    try:
        while waiting:
            try:
                yield from attempt(list(waiting))
            except TerminatedWorkerError:  # those that were running go alone, to find the killer
                for key in list(waiting)[:jobs]:
                    try:
                        yield from attempt([key])
                    except TerminatedWorkerError:
                        del waiting[key]
                        yield key, None
    finally:  # workers that lived on would run old code after an edit
        get_reusable_executor(reuse=True).shutdown(kill_workers=True)


def _keyed(key: int, call: Callable[[], T]) -> tuple[int, T]:
    return key, call()


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it: an orphan would keep its stage locked."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def on_dask(work: Work[T], scheduler: str) -> Iterator[tuple[int, T | None]]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask: install lmlab's [cluster] extra") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with client:
        if not client.nthreads():
            print(f"waiting for a worker to join {scheduler}", file=sys.stderr)
        run = os.urandom(8).hex()
        keys = {
            client.submit(call, key=f"cell-{run}-{key}", priority=-rank): key
            for rank, (key, call) in enumerate(work.items())
        }
        for future in as_completed(keys, loop=client.loop):
            try:
                yield keys[future], future.result()
            except KilledWorker:
                yield keys[future], None
            except CancelledError:
                lost = f"lost the Dask scheduler at {scheduler}"
                raise LmlabError(f"{lost}; the same command resumes the sweep") from None
