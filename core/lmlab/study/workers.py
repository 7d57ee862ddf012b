"""Running the cells of a sweep here, on joblib's processes, or on a Dask cluster."""

import os
import pickle
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lmlab.base.errors import LmlabError, explain
from lmlab.catalog import plugin_files
from lmlab.components.component import family
from lmlab.report.rows import Row
from lmlab.study import backends
from lmlab.study.grid import Cell
from lmlab.study.rows import make_row
from lmlab.study.runner import Runner

Done = tuple[int, list[Row]]  # a cell's index and its rows

# The working folder, the thread limits and torch's generator belong to the whole process.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class _Job:
    """A cell for another process, pickled by hand so that plugin files can be loaded first."""

    plugins: list[Path]
    folder: Path
    witness: Path
    """An entry of the workspace, which a worker can see only if it shares that folder."""
    pickled: bytes

    def __call__(self) -> list[Row]:
        with _one_at_a_time:
            return self._run()

    def _run(self) -> list[Row]:
        try:
            os.chdir(self.folder)  # paths in specs are relative to it
            plugin_files.import_files(self.plugins)
            runner, cell = pickle.loads(self.pickled)
        except Exception as error:
            raise LmlabError(
                f"a worker lacks this run's code or files: {explain(error)}"
            ) from error
        runner.workspace.keys.check_code(cell.components)
        if not self.witness.is_dir():
            raise LmlabError(f"a worker can't see the workspace {runner.workspace.store.workspace}")
        return runner.run(cell)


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
    modules = {base.__module__ for part in _classes(cells) for base in part.__mro__}
    setting = [path for path, name in plugin_files.imported.items() if name in modules], Path.cwd()
    witness = runner.texts(cells[0].corpus).holders["train"].entry().folder
    # The first cell of each tokenizer goes first, so that workers seldom wait for each other.
    turn: dict[int, int] = {}
    order = {}
    for index, cell in remote.items():
        order[index] = turn[id(cell.config.tokenizer)] = turn.get(id(cell.config.tokenizer), -1) + 1
    work = {
        index: _Job(*setting, witness, cloudpickle.dumps((quiet, remote[index])))
        for index in sorted(remote, key=order.__getitem__)
    }
    if scheduler:
        finished = backends.on_dask(work, scheduler)
    else:
        finished = backends.on_joblib(work, jobs, runner.context.threads)
    died = "its process died, perhaps for lack of memory"
    for index, rows in finished:
        cell = cells[index]
        yield index, rows or [make_row(cell, one, "failed", reason=died) for one in cell.evaluators]


def _needs_work(runner: Runner, cell: Cell) -> bool:
    wanted = [choice for choice in cell.evaluators if choice.label not in cell.skipped]
    try:
        return not all(runner.is_stored(cell, choice.component) for choice in wanted)
    except Exception:  # running it here gives the same error, as a `failed` row
        return False


def _classes(cells: list[Cell]) -> set[type]:
    return {type(member) for cell in cells for part in cell.components for member in family(part)}
