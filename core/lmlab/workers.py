"""Running the cells of a sweep here, on joblib's processes, or on a Dask cluster."""

import os
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lmlab import plugin_files
from lmlab.errors import InputError, LmlabError, explain
from lmlab.grid import Cell
from lmlab.rows import Finding
from lmlab.runner import Runner

Done = tuple[int, list[Finding]]  # a cell's index and its findings


@dataclass(frozen=True)
class _Job:
    """A cell for another process, pickled by hand so that plugin files can be loaded first."""

    index: int
    plugins: list[Path]
    folder: Path
    pickled: bytes

    def __call__(self) -> Done:
        try:
            os.chdir(self.folder)  # paths in specs are relative to it
            plugin_files.load(self.plugins)
            runner, cell = pickle.loads(self.pickled)
        except Exception as error:
            raise LmlabError(
                f"a worker lacks this run's code or files: {explain(error)}"
            ) from error
        runner.identities.check_code(cell.components)
        if not runner.stages.text(cell.corpus).stored():
            raise LmlabError(f"a worker can't see the workspace {runner.store.workspace}")
        return self.index, runner.run(cell)


def run_cells(
    runner: Runner, cells: list[Cell], jobs: int, scheduler: str | None
) -> Iterator[Done]:
    """In the order in which they finish."""
    remote: dict[int, Cell] = {}
    for index, cell in enumerate(cells):
        if (jobs > 1 or scheduler) and _needs_work(runner, cell):
            remote[index] = cell
        else:
            yield index, runner.run(cell)
    if not remote:
        return
    import cloudpickle

    quiet = replace(runner, context=replace(runner.context, show_progress=False))
    setting = sorted(filter(Path.exists, plugin_files.imported)), Path.cwd()
    # The first cell of each tokenizer goes first, so that workers seldom wait for each other.
    turn: dict[int, int] = {}
    order = {}
    for index, cell in remote.items():
        order[index] = turn[id(cell.recipe.tokenizer)] = turn.get(id(cell.recipe.tokenizer), -1) + 1
    work = [
        _Job(index, *setting, cloudpickle.dumps((quiet, remote[index])))
        for index in sorted(remote, key=order.__getitem__)
    ]
    threads = runner.context.threads
    for index, findings in (
        _on_dask(work, scheduler) if scheduler else _on_joblib(work, jobs, threads)
    ):
        died = Finding("failed", "its process died, perhaps for lack of memory")
        yield index, findings or [died] * len(cells[index].evaluators)


def _needs_work(runner: Runner, cell: Cell) -> bool:
    wanted = [choice for choice in cell.evaluators if choice.label not in cell.skipped]
    return not all(runner.is_stored(cell, choice.component) for choice in wanted)


def _on_joblib(work: list[_Job], jobs: int, threads: int) -> Iterator[Done]:
    from joblib import Parallel, delayed, parallel_config
    from joblib.externals.loky import get_reusable_executor
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    waiting = {job.index: job for job in work}

    def attempt(batch: list[_Job]) -> Iterator[Done]:
        with parallel_config("loky", inner_max_num_threads=threads):
            parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1)
            for done in parallel(delayed(job)() for job in batch):
                del waiting[done[0]]
                yield done

    try:
        yield from attempt(work)
    except TerminatedWorkerError:  # one at a time, to find the cell that kills its process
        for job in list(waiting.values()):
            try:
                yield from attempt([job])
            except TerminatedWorkerError:
                yield job.index, []
    finally:  # workers that lived on would run old code after an edit
        get_reusable_executor(reuse=True).shutdown(kill_workers=True)


def _on_dask(work: list[_Job], scheduler: str) -> Iterator[Done]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask: install lmlab's [cluster] extra") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with client:
        futures = {
            client.submit(job, key=f"cell-{os.urandom(8).hex()}", priority=-rank): job
            for rank, job in enumerate(work)
        }
        for future in as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except KilledWorker:
                yield futures[future].index, []
