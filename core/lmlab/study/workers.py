"""Running the cells of a sweep here, on joblib's processes, or on a Dask cluster. Where there are
more workers than cells, the shards of a large fit go to the workers instead."""

import os
import pickle
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from lmlab.base.errors import LmlabError, explain
from lmlab.catalog import plugin_files
from lmlab.components.component import Component, family, methods
from lmlab.report.rows import Row
from lmlab.study import backends
from lmlab.study.grid import Cell
from lmlab.study.pipeline import Pipeline
from lmlab.study.rows import make_row
from lmlab.study.runner import Runner
from lmlab.workspace.stage import Workspace

Done = tuple[int, list[Row]]  # a cell's index and its rows

_WORTH_SPREADING = 1 << 24  # bytes of text
# The working folder, the thread limits and torch's generator belong to the whole process.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class _Job:
    """A call for another process, pickled by hand so that plugin files can be loaded first."""

    plugins: list[Path]
    folder: Path
    witness: Path
    """An entry of the workspace, which a worker can see only if it shares that folder."""
    pickled: bytes

    def __call__(self) -> Any:
        with _one_at_a_time:
            return self._run()

    def _run(self) -> Any:
        try:
            os.chdir(self.folder)  # paths in specs are relative to it
            plugin_files.import_files(self.plugins)
            workspace, components, call = pickle.loads(self.pickled)
        except Exception as error:
            raise LmlabError(
                f"a worker lacks this run's code or files: {explain(error)}"
            ) from error
        workspace.keys.check_code(components)
        if not self.witness.is_dir():
            raise LmlabError(f"a worker can't see the workspace {workspace.store.workspace}")
        return [call()]  # never None, which stands for a death


@dataclass(frozen=True)
class Workers:
    jobs: int
    scheduler: str | None
    threads: int
    workspace: Workspace | None

    @property
    def are_elsewhere(self) -> bool:
        return self.jobs > 1 or bool(self.scheduler)

    def __len__(self) -> int:
        return backends.count_dask_workers(self.scheduler) if self.scheduler else self.jobs

    def call(
        self, calls: Mapping[int, tuple[Sequence[Component], Callable[[], Any]]], witness: Path
    ) -> Iterator[tuple[int, list[Any] | None]]:
        """Each call comes with the components whose code it runs. Yields its key and its result
        in a list as it finishes, or None if it kills its process."""
        import cloudpickle

        parts = [part for components, _ in calls.values() for part in components]
        classes = {type(member) for part in parts for member in family(part)}
        modules = {base.__module__ for cls in classes for base in cls.__mro__}
        plugins = [path for path, name in plugin_files.imported.items() if name in modules]
        work = {
            key: _Job(plugins, Path.cwd(), witness, cloudpickle.dumps((self.workspace, *call)))
            for key, call in calls.items()
        }
        if self.scheduler:
            return backends.on_dask(work, self.scheduler)
        return backends.on_joblib(work, self.jobs, self.threads)

    def lend(self, pipeline: Pipeline) -> Pipeline:
        """Let the pipeline's model spread its fit over the workers, if it can and is large."""
        model, train = pipeline.config.model, pipeline.texts.split("train")
        if not (model and self.are_elsewhere and _is_worth_spreading(pipeline)):
            return pipeline

        def spread(calls: Sequence[Callable[[], Any]]) -> list[Any]:
            work = {key: ([model], call) for key, call in enumerate(calls)}
            done = dict(self.call(work, train.entry().folder))
            if None in done.values():
                raise LmlabError("a shard killed its worker twice, perhaps for lack of memory")
            return [result for key in work for result in done[key] or ()]

        pipeline.spread = spread
        return pipeline


def run_cells(runner: Runner, cells: list[Cell], workers: Workers) -> Iterator[Done]:
    """In the order in which they finish."""
    remote: dict[int, Cell] = {}
    for index, cell in enumerate(cells):
        if workers.are_elsewhere and _needs_work(runner, cell):
            remote[index] = cell
        else:
            yield index, runner.run(cell)
    large = [index for index, cell in remote.items() if _is_large(runner, cell)]
    for index in large if large and len(remote) < len(workers) else ():
        cell = remote.pop(index)
        yield index, runner.run(cell, workers.lend(runner.pipeline(cell)))
    if not remote:
        return
    quiet = replace(runner, context=replace(runner.context, show_progress=False))
    witness = runner.texts(cells[0].corpus).holders["train"].entry().folder
    # The first cell of each tokenizer goes first, so that workers seldom wait for each other.
    turn: dict[int, int] = {}
    order = {}
    for index, cell in remote.items():
        order[index] = turn[id(cell.config.tokenizer)] = turn.get(id(cell.config.tokenizer), -1) + 1
    calls = {
        index: (remote[index].components, partial(quiet.run, remote[index]))
        for index in sorted(remote, key=order.__getitem__)
    }
    died = "its process died, perhaps for lack of memory"
    for index, result in workers.call(calls, witness):
        cell = cells[index]
        yield (
            index,
            result[0]
            if result
            else [make_row(cell, one, "failed", reason=died) for one in cell.evaluators],
        )


def _is_large(runner: Runner, cell: Cell) -> bool:
    try:
        return _is_worth_spreading(runner.pipeline(cell))
    except Exception:  # running it gives the same error, as a `failed` row
        return False


def _is_worth_spreading(pipeline: Pipeline) -> bool:
    model = pipeline.config.model
    if not (model and methods(model).spreads()):
        return False
    return len(pipeline.texts.splits["train"].lines.data) >= _WORTH_SPREADING


def _needs_work(runner: Runner, cell: Cell) -> bool:
    wanted = [choice for choice in cell.evaluators if choice.label not in cell.skipped]
    try:
        return not all(runner.is_stored(cell, choice.component) for choice in wanted)
    except Exception:  # running it here gives the same error, as a `failed` row
        return False
