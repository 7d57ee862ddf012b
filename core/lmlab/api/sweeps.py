"""The Python API for sweeps. `lmlab run` is a thin layer over it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from lmlab.api import provenance
from lmlab.api.setup import Setup
from lmlab.base.settings import SweepSettings
from lmlab.catalog.specs import Specs
from lmlab.components.models import check_before_fit
from lmlab.report.results import Results
from lmlab.report.rows import Row
from lmlab.study import planning, workers
from lmlab.study.grid import Cell, Grid
from lmlab.study.other_corpora import origins
from lmlab.study.runner import Runner
from lmlab.workspace.stage import Workspace


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a sweep; `results` has the cells that had finished."""

    def __init__(self, results: Results) -> None:
        self.results = results


@dataclass(frozen=True)
class Sweep:
    """A checked grid, with its corpora read, that has trained nothing yet."""

    setup: Setup
    workspace: Workspace
    runner: Runner
    cells: list[Cell]
    texts: list[dict[str, Any]]
    """For each cell, the provenance of its text."""

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that it reads."""
        return self.setup.inputs(self.workspace.keys)

    def plan(self) -> list[dict[str, Any]]:
        """The rows to come, each with the status `stored`, `to run` or `skipped`."""
        rows = []
        for cell in self.cells:
            for choice in cell.evaluators:
                reason = cell.skipped.get(choice.label)
                stored = not reason and self.runner.is_stored(cell, choice.component)
                status = "skipped" if reason else "stored" if stored else "to run"
                row = {"evaluator": choice.label, "seed": cell.config.seed, "split": cell.split}
                row["on"] = cell.on and cell.on.label
                rows.append({**cell.config.labels, **row, "status": status, "reason": reason})
        return rows

    def run(self, command: str | None = None) -> Results:
        done: dict[int, list[Row]] = {}
        where = self.setup.workers(self.workspace)

        def results() -> Results:
            return Results.of([row for index in sorted(done) for row in done[index]], self.inputs)

        try:
            with self.runner.context.progress("cells", len(self.cells)) as advance:
                for index, rows in workers.run_cells(self.runner, self.cells, where):
                    cell = self.cells[index]
                    shared = {"command": command, **self.texts[index]}
                    done[index] = provenance.complete(rows, cell, self.workspace.keys, shared)
                    advance(1, f"{len(done)} of {len(self.cells)}")
        except KeyboardInterrupt:
            raise Interrupted(results()) from None
        self.setup.prune(self.workspace)
        return results()


def sweep(
    corpus: Specs = None,
    tokenizers: Specs = None,
    models: Specs = None,
    evaluators: Specs = None,
    *,
    on: Specs = None,
    **settings: Unpack[SweepSettings],
) -> Sweep:
    """Check a sweep without running it."""
    setup = Setup.of(settings, SweepSettings)
    seeds = range(setup.context.seed, setup.context.seed + setup.settings["seeds"])
    chosen = Grid.of(corpus, tokenizers, models, evaluators, seeds, on)
    workspace = setup.open_workspace(chosen.components())
    scored = origins((one.component for one in chosen.corpora + chosen.on), workspace.keys)
    runner = Runner(setup.context, workspace, chosen.fitted(), setup.settings["debug"], scored)
    cells = planning.cells(chosen, runner, workspace.keys, setup.settings["split"])
    check_before_fit(planning.models_to_fit(cells, runner))
    return Sweep(setup, workspace, runner, cells, provenance.describe_texts(cells, runner))


def run(
    corpus: Specs = None,
    tokenizers: Specs = None,
    models: Specs = None,
    evaluators: Specs = None,
    *,
    on: Specs = None,
    **settings: Unpack[SweepSettings],
) -> Results:
    """Evaluate every combination, also `on` other corpora than the one that it was trained on.
    Each argument is a spec, a component, or a list of them."""
    return sweep(corpus, tokenizers, models, evaluators, on=on, **settings).run()
