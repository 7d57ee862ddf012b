"""The Python API for sweeps. `lmlab run` is a thin layer over it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from lmlab.api import provenance
from lmlab.api.setup import Setup
from lmlab.base.settings import SweepSettings
from lmlab.catalog.specs import Specs
from lmlab.components.component import methods
from lmlab.report.results import Results
from lmlab.report.rows import Row
from lmlab.study import grid, workers
from lmlab.study.grid import Cell, Grid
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
    texts: dict[str | None, dict[str, Any]]
    """By corpus label, the provenance of its text."""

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
                rows.append({**cell.config.labels, **row, "status": status, "reason": reason})
        return rows

    def run(self, command: str | None = None) -> Results:
        done: dict[int, list[Row]] = {}
        where = self.setup.settings["jobs"], self.setup.settings["scheduler"]

        def results() -> Results:
            return Results.of([row for index in sorted(done) for row in done[index]], self.inputs)

        try:
            with self.runner.context.progress("cells", len(self.cells)) as advance:
                for index, rows in workers.run_cells(self.runner, self.cells, *where):
                    cell = self.cells[index]
                    shared = {"command": command, **self.texts[cell.config.labels["corpus"]]}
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
    **settings: Unpack[SweepSettings],
) -> Sweep:
    """Check a sweep without running it."""
    setup = Setup.of(settings, SweepSettings)
    seeds = range(setup.context.seed, setup.context.seed + setup.settings["seeds"])
    chosen = Grid.of(corpus, tokenizers, models, evaluators, seeds)
    workspace = setup.open_workspace(chosen.components())
    runner = Runner(setup.context, workspace, chosen.fitted(), setup.settings["debug"])
    cells: list[Cell] = []
    described: dict[str | None, dict[str, Any]] = {}
    for choice in chosen.corpora:
        texts = runner.texts(choice.component)
        split = setup.settings["split"] or texts.splits.default
        own = chosen.cells(choice, texts.splits.labelled, split)
        for name in ("train", split) if any(cell.reads_split for cell in own) else ("train",):
            texts.splits[name]  # raises if it is missing or empty
        if any(methods(model.component).needs_valid() for model in chosen.models):
            texts.with_valid.splits["valid"]
        cells += own
    grid.require_a_fit(cells)
    for cell in cells:
        if (label := cell.config.labels["corpus"]) not in described:
            described[label] = provenance.describe_text(runner.texts(cell.corpus), cell.split)
    return Sweep(setup, workspace, runner, cells, described)


def run(
    corpus: Specs = None,
    tokenizers: Specs = None,
    models: Specs = None,
    evaluators: Specs = None,
    **settings: Unpack[SweepSettings],
) -> Results:
    """Evaluate every combination. Each argument is a spec, a component, or a list of them."""
    return sweep(corpus, tokenizers, models, evaluators, **settings).run()
