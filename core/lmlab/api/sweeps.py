"""The Python API for sweeps. `lmlab run` is a thin layer over it."""

from dataclasses import dataclass
from typing import Any, Unpack

from lmlab.api.settings import Settings, check_choices, open_store, prepare
from lmlab.catalog.specs import Specs
from lmlab.report.results import Results
from lmlab.study import grid, workers
from lmlab.study.grid import Cell, Grid
from lmlab.study.rows import Finding, make_rows
from lmlab.study.runner import Runner
from lmlab.workspace.keys import Keys


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a sweep; `results` has the cells that had finished."""

    def __init__(self, results: Results) -> None:
        self.results = results


@dataclass(frozen=True)
class Sweep:
    """A checked grid, with its corpora read, that has trained nothing yet."""

    runner: Runner
    cells: list[Cell]
    jobs: int
    scheduler: str | None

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
        done: dict[int, list[Finding]] = {}

        def results() -> Results:
            cells, findings = [self.cells[i] for i in sorted(done)], [done[i] for i in sorted(done)]
            return Results(make_rows(cells, findings, {"command": command}))

        try:
            with self.runner.context.progress("cells", len(self.cells)) as advance:
                for index, found in workers.run_cells(
                    self.runner, self.cells, self.jobs, self.scheduler
                ):
                    done[index] = found
                    advance(1, f"{len(done)} of {len(self.cells)}")
        except KeyboardInterrupt:
            raise Interrupted(results()) from None
        return results()


def sweep(
    corpus: Specs = None,
    tokenizers: Specs = None,
    models: Specs = None,
    evaluators: Specs = None,
    *,
    split: str | None = None,
    seed: int = 0,
    seeds: int = 1,
    jobs: int = 1,
    scheduler: str | None = None,
    debug: bool = False,
    **settings: Unpack[Settings],
) -> Sweep:
    """Check a sweep without running it."""
    if scheduler:  # this machine's cores say nothing about the workers'
        settings["threads"] = settings.get("threads") or 1
    context = prepare(settings, jobs)
    check_choices(split, seed, seeds)
    chosen = Grid.of(corpus, tokenizers, models, evaluators, range(seed, seed + seeds))
    everything = chosen.components()
    swept = [
        member for part in everything for member in part.family() if member.kind == "tokenizer"
    ]
    runner = Runner(open_store(settings), context, Keys(everything), _distinct(swept), debug)
    cells: list[Cell] = []
    for choice in chosen.corpora:
        text = runner.stages.text(choice.component).value
        found = chosen.cells(choice, text.labelled, split or text.default)
        for name in "train", found[0].split:
            text[name]  # raises if it is missing or empty
        for cell in found:
            if cell.config.model and cell.config.model.tunes():
                runner.stages.chain(cell.corpus, cell.config).text.value["valid"]
        cells += found
    grid.require_a_fit(cells)
    return Sweep(runner, cells, jobs, scheduler)


def run(
    corpus: Specs = None,
    tokenizers: Specs = None,
    models: Specs = None,
    evaluators: Specs = None,
    *,
    split: str | None = None,
    seed: int = 0,
    seeds: int = 1,
    jobs: int = 1,
    scheduler: str | None = None,
    debug: bool = False,
    **settings: Unpack[Settings],
) -> Results:
    """Evaluate every combination. Each argument is a spec, a component, or a list of them."""
    how: Any = {"split": split, "seed": seed, "seeds": seeds, "debug": debug}
    how |= {"jobs": jobs, "scheduler": scheduler}
    return sweep(corpus, tokenizers, models, evaluators, **how, **settings).run()


def _distinct(items: list[Any]) -> list[Any]:
    return list({id(item): item for item in items}.values())
