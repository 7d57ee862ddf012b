"""The Python API for single models. The commands on model folders are thin layers over it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from lmlab.api import pretrained, provenance
from lmlab.api.setup import Setup
from lmlab.base import digests
from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.base.settings import EvaluationSettings, FitSettings, Settings
from lmlab.catalog import specs
from lmlab.catalog.specs import Choice, Specs
from lmlab.components.component import methods
from lmlab.components.models import Model, check_before_fit
from lmlab.data.text import Text
from lmlab.evaluation.overlap import refuse_cut_from_training_text
from lmlab.report.results import Results
from lmlab.study import grid
from lmlab.study.grid import Cell
from lmlab.study.other_corpora import cleaned_like, origins
from lmlab.study.pipeline import Pipeline
from lmlab.study.runner import Given, Runner
from lmlab.study.texts import Texts
from lmlab.trained.model import TrainedModel
from lmlab.trained.reading import Reading
from lmlab.workspace.keys import Keys


def fit(
    corpus: Specs = None,
    tokenizer: Specs = None,
    model: Specs = None,
    *,
    hold_out: bool = False,
    no_model: bool = False,
    **settings: Unpack[FitSettings],
) -> TrainedModel:
    """Train one model. A single file is used whole, but for what the model needs for tuning.
    With `hold_out` it is split as `run` splits it, so that `evaluate` can score its test split.
    With `no_model`, only the tokenizer is trained."""
    setup = Setup.of(settings, FitSettings)
    if no_model and model:
        raise InputError("give a model or --no-model, not both")
    chosen = None if no_model else specs.one(model, "model", "fit")
    return _fit(corpus, [specs.one(tokenizer, "tokenizer", "fit")], chosen, hold_out, setup)[0]


def fit_tokenizers(
    corpus: Specs = None, tokenizers: Specs = None, **settings: Unpack[FitSettings]
) -> list[TrainedModel]:
    """Train tokenizers alone: each result can `tokenize`, `encode`, `decode` and `one_hot`."""
    setup = Setup.of(settings, FitSettings)
    chosen = specs.choices(tokenizers, "tokenizer") or specs.defaults("tokenizer")
    return _fit(corpus, chosen, None, False, setup)


def load(folder: str | Path | Model, **settings: Unpack[Settings]) -> TrainedModel:
    """Open a folder that `fit -o` or `TrainedModel.save` wrote; or a model that needs no training,
    such as `hf:name=openai-community/gpt2`."""
    return _load(folder, Setup.of(settings, Settings).context)


def _load(folder: str | Path | Model, context: Context) -> TrainedModel:
    if isinstance(folder, Model):
        return pretrained.load(folder, context)
    if pretrained.is_spec(folder):
        return pretrained.load(str(folder), context)
    return TrainedModel.load(Path(folder), context)


def evaluate(
    model: TrainedModel | str | Path | Model,
    corpus: Specs = None,
    evaluators: Specs = None,
    **settings: Unpack[EvaluationSettings],
) -> Results:
    """Evaluate a trained model, on text cleaned as its own was. It takes what `load` takes too.

    A single file is scored whole, unless `split` is given or an evaluator needs a train split.
    """
    setup = Setup.of(settings, EvaluationSettings)
    if not isinstance(model, TrainedModel):
        model = _load(model, setup.context)
    runner, split = Runner(setup.context, debug=setup.settings["debug"]), setup.settings["split"]
    chosen = specs.choices(evaluators, "evaluator")
    needs_train = grid.needs_train(chosen, model.config.model)
    work: list[tuple[Cell, Texts]] = []
    for choice in specs.choices(corpus, "corpus") or specs.defaults("corpus"):
        cleaned = choice.component
        if model.has_corpus:
            cleaned = cleaned_like(cleaned, model.cleaning, model.reading)
        texts = runner.texts(cleaned, bool(split or needs_train))
        config = replace(model.config, labels={**model.config.labels, "corpus": choice.label})
        paired = grid.pair(chosen, config, texts.corpus, texts.splits.labelled, fitted=True)
        whole = not split and list(texts.holders) == ["train"]
        cell = Cell(
            texts.corpus, config, "all" if whole else split or texts.splits.default, *paired
        )
        if cell.reads_split and not whole:
            texts.splits[cell.split]  # raises if it is missing or empty
        work.append((cell, texts))
    grid.require_a_fit(cell for cell, _ in work)
    keys, rows = Keys(part for cell, _ in work for part in _read_by(cell)), []
    for cell, texts in work:
        if cell.reads_split:
            refuse_cut_from_training_text(model, texts.splits, cell.split)
        shared = provenance.describe_text(texts, cell.split) | _trained_on(model)
        given = Given(model if model.has_corpus else _adapted(model, texts, cell.split), texts)
        rows += provenance.complete(runner.run(cell, given), cell, keys, shared)
    return Results.of(rows, setup.inputs(keys) + model.inputs)


def _read_by(cell: Cell) -> list[Any]:
    """The components whose files are read. The model's own may be long gone."""
    return [cell.corpus, *(choice.component for choice in cell.evaluators)]


def _trained_on(model: TrainedModel) -> dict[str, str]:
    """Keeps two models of the same specs apart in a report."""
    seen = model.training_lines
    return {} if seen is None else {"training_digest": digests.of_bytes(seen.hashes.data)}


def _adapted(model: TrainedModel, texts: Texts, split: str) -> TrainedModel:
    """A model with no corpus of its own takes text as this one does, as it would in `run`."""
    train, cleaning = texts.splits.train or Text.of([]), methods(texts.corpus).cleaning
    lexicon = model.lexicon if split == "all" else train.lexicon
    return replace(
        model, cleaning=cleaning, lexicon=lexicon, reading=Reading.of(texts.corpus, train)
    )


def _fit(
    corpus: Specs, tokenizers: list[Choice], model: Choice | None, cut: bool, setup: Setup
) -> list[TrainedModel]:
    source = specs.one(corpus, "corpus", "fit")
    check_before_fit([model.component] if model else [])
    fitted = grid.to_fit(tokenizers, [model] if model else [])
    workspace = setup.open_workspace([source.component, *fitted])
    held_out = origins([source.component] if cut else [], workspace.keys)
    runner = Runner(setup.context, workspace, fitted, scored=held_out)
    texts = runner.texts(source.component, cut)
    if model and (reason := methods(model.component).unfit(texts.corpus, texts.splits.labelled)):
        raise InputError(f"{model.label}: {reason}")
    if model:
        provenance.describe_text(texts, "all")
    configs = [grid.config(source, one, model, setup.context.seed) for one in tokenizers]
    lend = setup.workers(workspace).lend
    trained = [lend(Pipeline(texts, config, runner.shared)).trained for config in configs]
    setup.prune(workspace)
    return [replace(one, inputs=setup.inputs(workspace.keys)) for one in trained]
