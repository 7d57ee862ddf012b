"""The Python API for single models. The commands on model folders are thin layers over it."""

from pathlib import Path
from typing import Any, Unpack

from lmlab.api.settings import Settings, check_choices, open_store, prepare
from lmlab.base import fingerprint
from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.catalog import specs
from lmlab.catalog.specs import Choice, Specs
from lmlab.components import splits
from lmlab.evaluation.evaluator import Trial
from lmlab.evaluation.measurement import Measurement
from lmlab.report.results import Results
from lmlab.study import grid
from lmlab.study.grid import Cell
from lmlab.study.pipeline import Stages
from lmlab.study.rows import Finding, make_rows
from lmlab.trained import folder as model_folder
from lmlab.trained.model import TrainedModel
from lmlab.workspace.keys import Keys


def fit(
    corpus: Specs = None,
    tokenizer: Specs = None,
    model: Specs = None,
    *,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> TrainedModel:
    """Train one model. A single file is used whole, but for what the model needs for tuning."""
    context = prepare(settings)
    (trained,) = _fit(
        corpus,
        [specs.one(tokenizer, "tokenizer", "fit")],
        specs.one(model, "model", "fit"),
        seed,
        context,
        settings,
    )
    return trained


def fit_tokenizers(
    corpus: Specs = None, tokenizers: Specs = None, *, seed: int = 0, **settings: Unpack[Settings]
) -> list[TrainedModel]:
    """Train tokenizers alone: each result can `tokenize`, `encode`, `decode` and `one_hot`."""
    context = prepare(settings)
    chosen = specs.choices(tokenizers, "tokenizer") or specs.defaults("tokenizer")
    return _fit(corpus, chosen, None, seed, context, settings)


def load(folder: str | Path, **settings: Unpack[Settings]) -> TrainedModel:
    """Open a folder that `fit -o` or `TrainedModel.save` wrote."""
    return model_folder.load(Path(folder), prepare(settings))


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
    context = prepare(settings)
    check_choices(split)
    chosen = specs.choices(evaluators, "evaluator")
    needs_train = any(e.component.uses_train for e in chosen)
    needs_train |= not chosen and "line scores" not in model.offers
    cells, findings = [], []
    for choice in specs.choices(corpus, "corpus") or specs.defaults("corpus"):
        source = _cleaned_like(choice.component, model)
        text = splits.read(source, "split" if split or needs_train else "whole", context)
        whole = text.valid is None and text.test is None
        name = split or ("train" if whole else text.default)
        text[name]  # raises if it is missing or empty
        config = grid.Config(
            **{**vars(model.config), "labels": {**model.config.labels, "corpus": choice.label}}
        )
        fitting = grid.pair(chosen, config, source, text.labelled, fitted=True)
        cell = Cell(source, config, "all" if whole else name, *fitting)
        trial = Trial(model, source, text, name, context)
        cells.append(cell)
        findings.append([_finding(cell, evaluator, trial, debug) for evaluator in cell.evaluators])
    grid.require_a_fit(cells)
    return Results(make_rows(cells, findings, {"versions": fingerprint.versions()}))


def _finding(cell: Cell, evaluator: Choice, trial: Trial, debug: bool) -> Finding:
    if reason := cell.skipped.get(evaluator.label):
        return Finding("skipped", reason)
    try:
        return Finding("ok", outcome=Measurement.of(evaluator.component, trial))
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
    check_choices(None, seed)
    source = specs.one(corpus, "corpus", "fit")
    configs = [grid.config(source, tokenizer, model, seed) for tokenizer in tokenizers]
    swept = [config.effective_tokenizer for config in configs]
    identities = Keys([source.component, *swept, *([model.component] if model else [])])
    stages = Stages(open_store(settings), context, identities, swept)
    text = stages.text(source.component, "whole").value
    if model and (reason := model.component.unfit(source.component, text.labelled)):
        raise InputError(f"{model.label}: {reason}")
    return [stages.chain(source.component, config, "whole").trained() for config in configs]
