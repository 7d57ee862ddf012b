"""The Python API. The command line is a thin layer over it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict, Unpack

from lmlab import fingerprint, grid, model_folder, plugin_files, splits, workers
from lmlab.component import Component
from lmlab.context import Context, available_cores, default_memory
from lmlab.errors import InputError
from lmlab.evaluator import Trial
from lmlab.grid import Cell, Grid, Specs
from lmlab.identity import Identities
from lmlab.outcome import Outcome
from lmlab.results import Results
from lmlab.rows import Finding, make_rows
from lmlab.runner import Runner
from lmlab.specs import Choice, check_size
from lmlab.stages import Stages
from lmlab.store import Store
from lmlab.trained import TrainedModel

DEVICES = ("auto", "cpu", "cuda", "mps")


class Settings(TypedDict, total=False):
    """What `run`, `fit`, `load` and `evaluate` all take."""

    threads: int | None
    """For each cell; by default the cores are divided among the jobs."""
    device: str
    memory: int | str | None
    """For all jobs together: bytes, or such as `500M` or `4G`."""
    workspace: str | Path | None
    plugins: Sequence[str | Path | type[Component]]
    progress: bool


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
                row = {"evaluator": choice.label, "seed": cell.recipe.seed, "split": cell.split}
                rows.append({**cell.recipe.labels, **row, "status": status, "reason": reason})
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
    context = _prepare(settings, jobs)
    _check_choices(split, seed, seeds)
    chosen = Grid.of(corpus, tokenizers, models, evaluators, range(seed, seed + seeds))
    everything = chosen.components()
    swept = [
        member for part in everything for member in part.family() if member.kind == "tokenizer"
    ]
    runner = Runner(_store(settings), context, Identities(everything), _distinct(swept), debug)
    cells: list[Cell] = []
    for choice in chosen.corpora:
        text = runner.stages.text(choice.component).value
        found = chosen.cells(choice, text.labelled, split or text.default)
        for name in "train", found[0].split:
            text[name]  # raises if it is missing or empty
        for cell in found:
            if cell.recipe.model and cell.recipe.model.tunes():
                runner.stages.chain(cell.corpus, cell.recipe).text.value["valid"]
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


def fit(
    corpus: Specs = None,
    tokenizer: Specs = None,
    model: Specs = None,
    *,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> TrainedModel:
    """Train one model. A single file is used whole, but for what the model needs for tuning."""
    context = _prepare(settings)
    (trained,) = _fit(
        corpus, [_one(tokenizer, "tokenizer")], _one(model, "model"), seed, context, settings
    )
    return trained


def fit_tokenizers(
    corpus: Specs = None, tokenizers: Specs = None, *, seed: int = 0, **settings: Unpack[Settings]
) -> list[TrainedModel]:
    """Train tokenizers alone: each result can `tokenize`, `encode`, `decode` and `one_hot`."""
    context = _prepare(settings)
    chosen = grid.choices(tokenizers, "tokenizer") or grid.defaults("tokenizer")
    return _fit(corpus, chosen, None, seed, context, settings)


def load(folder: str | Path, **settings: Unpack[Settings]) -> TrainedModel:
    """Open a folder that `fit -o` or `TrainedModel.save` wrote."""
    return model_folder.load(Path(folder), _prepare(settings))


def evaluate(
    model: TrainedModel,
    corpus: Specs = None,
    evaluators: Specs = None,
    *,
    split: str | None = None,
    debug: bool = False,
    **settings: Unpack[Settings],
) -> Results:
    """Evaluate a trained model, on text cleaned as its own was.

    A single file is scored whole, unless `split` is given or an evaluator needs a train split.
    """
    context = _prepare(settings)
    _check_choices(split)
    chosen = grid.choices(evaluators, "evaluator")
    needs_train = any(e.component.uses_train for e in chosen)
    needs_train |= not chosen and "line scores" not in model.offers
    cells, findings = [], []
    for choice in grid.choices(corpus, "corpus") or grid.defaults("corpus"):
        source = _cleaned_like(choice.component, model)
        text = splits.read(source, "split" if split or needs_train else "whole", context)
        whole = text.valid is None and text.test is None
        name = split or ("train" if whole else text.default)
        text[name]  # raises if it is missing or empty
        recipe = grid.Recipe(
            **{**vars(model.recipe), "labels": {**model.recipe.labels, "corpus": choice.label}}
        )
        fitting = grid.pair(chosen, recipe, source, text.labelled, fitted=True)
        cell = Cell(source, recipe, "all" if whole else name, *fitting)
        trial = Trial(model, source, text, name, context)
        cells.append(cell)
        findings.append([_finding(cell, evaluator, trial, debug) for evaluator in cell.evaluators])
    grid.require_a_fit(cells)
    return Results(make_rows(cells, findings, {"versions": fingerprint.versions()}))


def _finding(cell: Cell, evaluator: Choice, trial: Trial, debug: bool) -> Finding:
    if reason := cell.skipped.get(evaluator.label):
        return Finding("skipped", reason)
    try:
        return Finding("ok", outcome=Outcome.of(evaluator.component, trial))
    except Exception as error:
        if debug or isinstance(error, InputError):
            raise
        return Finding.of_error(error)


def _cleaned_like(corpus: Any, model: TrainedModel) -> Any:
    cleaning = model.cleaning.model_dump()
    for option in cleaning.keys() & corpus.model_fields_set:
        if getattr(corpus, option) != cleaning[option]:
            raise InputError(f"the model cleans all text with {option}={cleaning[option]}")
    return corpus.model_copy(update=cleaning)


def _fit(
    corpus: Specs,
    tokenizers: list[Choice],
    model: Choice | None,
    seed: int,
    context: Context,
    settings: Settings,
) -> list[TrainedModel]:
    _check_choices(None, seed)
    source = _one(corpus, "corpus")
    recipes = [grid.recipe(source, tokenizer, model, seed) for tokenizer in tokenizers]
    swept = [recipe.effective_tokenizer for recipe in recipes]
    identities = Identities([source.component, *swept, *([model.component] if model else [])])
    stages = Stages(_store(settings), context, identities, swept)
    text = stages.text(source.component, "whole").value
    if model and (reason := model.component.unfit(source.component, text.labelled)):
        raise InputError(f"{model.label}: {reason}")
    return [stages.chain(source.component, recipe, "whole").trained() for recipe in recipes]


def _one(given: Specs, flag: str) -> Choice:
    first, *others = grid.choices(given, flag) or grid.defaults(flag)
    if others:
        raise InputError(f"fit takes one {flag}, not {len(others) + 1}; sweep with run")
    return first


def _distinct(items: list[Any]) -> list[Any]:
    return list({id(item): item for item in items}.values())


def _check_choices(split: str | None, seed: int = 0, seeds: int = 1) -> None:
    if split not in (None, "valid", "test"):
        raise InputError(f"the split is valid or test, not '{split}'")
    if not 0 <= seed < 2**32 or seeds < 1:
        raise InputError("the seed must be from 0 to 4294967295, and seeds at least 1")
    check_size(seeds, f"seeds={seeds}")


def _store(settings: Settings) -> Store:
    store = Store(settings.get("workspace"))
    store.check_writable()
    return store


def _prepare(settings: Settings, jobs: int = 1) -> Context:
    """Check the settings, load their plugins, and make the context of one job."""
    for name in settings.keys() - Settings.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{name}'")
    threads, device = settings.get("threads"), settings.get("device", "auto")
    if jobs < 1 or (threads is not None and threads < 1):
        raise InputError("jobs and threads must be at least 1")
    if device not in DEVICES:
        raise InputError(f"the device is one of {', '.join(DEVICES)}, not '{device}'")
    plugin_files.load(settings.get("plugins", ()))
    return Context(
        threads=threads or max(1, available_cores() // jobs),
        device=device,
        memory=parse_size(settings.get("memory") or default_memory()) // jobs,
        show_progress=settings.get("progress", True),
    )


def parse_size(size: int | str) -> int:
    if isinstance(size, int):
        return size
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)I?B?", size.upper())):
        raise InputError(f"'{size}' is not a size such as 500M or 4G")
    return int(float(match[1]) * 1024 ** "-KMGT".index(match[2] or "-"))
