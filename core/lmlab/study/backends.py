"""Calling functions in other processes: on joblib's, or on a Dask cluster.

Both yield each call's key and result as it finishes, with None for a call that kills its process.
"""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

from lmlab.base.environment import environment_variable
from lmlab.base.errors import InputError, LmlabError

T = TypeVar("T")
Work = Mapping[int, Callable[[], T]]


def on_joblib(work: Work[T], jobs: int, threads: int) -> Iterator[tuple[int, T | None]]:
    from joblib import Parallel, delayed, parallel_config

    waiting = dict(work)
    start: Any = {"initializer": _serve, "initargs": (os.getpid(),)}

    def attempt(keys: list[int]) -> Iterator[tuple[int, T]]:
        with parallel_config("loky", inner_max_num_threads=threads), warnings.catch_warnings():
            # joblib replaces a worker that has grown, as on importing torch. No work is lost by it.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
            size = max(2, min(jobs, len(work)))  # with 1, joblib would stay in this process
            parallel = Parallel(size, return_as="generator_unordered", batch_size=1, **start)
            with _quiet_children():
                finished = parallel(delayed(_keyed)(key, work[key]) for key in keys)
            for key, result in finished:
                del waiting[key]
                yield key, result

    try:
        while waiting:
            try:
                yield from attempt(list(waiting))
            except BrokenExecutor:
                # Retry each interrupted cell by itself, to see which one crashed its worker.
                for key in list(waiting)[:jobs]:
                    try:
                        yield from attempt([key])
                    except BrokenExecutor:
                        del waiting[key]
                        yield key, None
    finally:
        _stop_joblib_workers()


def _stop_joblib_workers() -> None:
    """Workers that lived on would run old code after an edit. joblib has no public way to."""
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor(reuse=True).shutdown(kill_workers=True)


@contextmanager
def _quiet_children() -> Iterator[None]:
    """Processes started in this block inherit two settings that keep Ctrl-C from filling the
    screen: they ignore it, even while they import, and they clean up without a warning."""
    filters = f"{os.environ.get('PYTHONWARNINGS', '')},ignore:resource_tracker:UserWarning"
    with environment_variable("PYTHONWARNINGS", filters), ExitStack() as stack:
        with suppress(ValueError):  # only the main thread may set a handler
            stack.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN)
            )
        yield


def _keyed(key: int, call: Callable[[], T]) -> tuple[int, T]:
    return key, call()


def _serve(parent: int) -> None:
    """End with the parent: an orphan would keep its stage locked."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # for one that joblib starts later
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _client(scheduler: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install lmlab's [cluster] extra") from None
    with ExitStack() as stack:
        log = logging.getLogger("distributed.client")
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)  # faults are reported by the caller
        try:
            client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
        yield client


def count_dask_workers(scheduler: str) -> int:
    with _client(scheduler) as client:
        return len(client.nthreads())


def on_dask(work: Work[T], scheduler: str) -> Iterator[tuple[int, T | None]]:
    with _client(scheduler) as client:
        from distributed import KilledWorker, as_completed

        if not client.nthreads():
            print(f"waiting for a worker to join {scheduler}", file=sys.stderr)
        killed: list[int] = []

        def attempt(batch: list[int]) -> Iterator[tuple[int, T]]:
            run = os.urandom(8).hex()
            keys = {
                client.submit(work[key], key=f"cell-{run}-{key}", priority=-rank): key
                for rank, key in enumerate(batch)
            }
            for future in as_completed(keys, loop=client.loop):
                try:
                    yield keys[future], future.result()
                except KilledWorker:
                    killed.append(keys[future])
                future.release()  # or Dask would compute it again if its worker died later

        try:
            yield from attempt(list(work))
            if len(killed) > 1:  # Dask also blames the calls that were waiting on the same worker
                for _ in range(len(killed)):
                    yield from attempt([killed.pop(0)])
        except CancelledError:
            lost = f"lost the Dask scheduler at {scheduler}"
            raise LmlabError(f"{lost}; the same command resumes the sweep") from None
        yield from ((key, None) for key in killed)
