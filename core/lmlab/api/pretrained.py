"""A model that needs no training, made ready for text without a corpus."""

from pathlib import Path

import numpy as np

from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.catalog import registry, specs
from lmlab.catalog.specs import Choice
from lmlab.components.component import family, methods
from lmlab.components.models import Model, TrainingData, check_before_fit, fit_model
from lmlab.data.cleaning import Cleaning
from lmlab.data.line_set import LineSet
from lmlab.data.text import Text
from lmlab.data.tokens import RESERVED, Tokens
from lmlab.study import grid
from lmlab.trained.model import TrainedModel
from lmlab.trained.speller import Speller


def is_spec(given: str | Path) -> bool:
    """Whether it names a model and no folder."""
    name = str(given).partition(":")[0].partition("+")[0]
    return not Path(given).exists() and bool(registry.matches(name, "model"))


def load(spec: str | Model, context: Context) -> TrainedModel:
    model = specs.one(spec, "model")
    if model.component.needs_training:
        remedy = f"save it with lmlab fit -c CORPUS -m {model.label} -o DIR, and give DIR"
        raise InputError(f"{model.label} must be trained first; {remedy}")
    check_before_fit([model.component])
    config = grid.config(Choice("", None), specs.one(None, "tokenizer"), model, context.seed)
    nothing = Text.of([])
    tokenizer = config.effective_tokenizer.fit(nothing, context.inner(0))
    vocabulary = tokenizer.vocabulary
    fitted = fit_model(model.component, TrainingData(vocabulary, Tokens.of([])), context.inner(1))
    speller = None
    if "line scores" in model.component.offers:  # it learns to spell from the vocabulary
        each_piece = Tokens.of([np.arange(RESERVED, len(vocabulary)).tolist()])
        speller = Speller.fit(each_piece, vocabulary, context.inner(2))
    files = tuple(path.absolute() for m in family(model.component) for path in methods(m).files())
    parts = nothing.lexicon, tokenizer, fitted, speller, LineSet.of(nothing.lines)
    return TrainedModel(config, Cleaning(), *parts, files)
