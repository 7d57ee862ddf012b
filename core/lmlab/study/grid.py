"""From specs to the cells of a sweep, checked before any training."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from lmlab.base.errors import InputError, Unfit
from lmlab.catalog import options, specs
from lmlab.catalog.specs import Choice, Specs, choices, defaults
from lmlab.components.component import Component, family, methods
from lmlab.components.corpus import Corpus
from lmlab.components.models import Model
from lmlab.components.tokenizer import WrappingTokenizer
from lmlab.components.trainable import source_of
from lmlab.evaluation.data_evaluator import DataEvaluator
from lmlab.evaluation.evaluator import Evaluator
from lmlab.report.rows import OWN_TOKENIZER
from lmlab.trained.config import Config


@dataclass(frozen=True)
class Cell:
    corpus: Corpus
    config: Config
    split: str
    """`all` where a model is evaluated on the whole of one file."""
    evaluators: list[Choice]
    skipped: dict[str, str] = field(default_factory=dict)
    """By evaluator label, why it doesn't fit."""
    on: Choice | None = None
    """The corpus that is scored, if it is not the one that is trained on."""

    @property
    def scored(self) -> Corpus:
        return self.on.component if self.on else self.corpus

    @property
    def reads_split(self) -> bool:
        """False if each evaluator has items of its own, from its files or from the corpus."""
        evaluators = [choice.component for choice in self.evaluators]
        return not all(isinstance(e, DataEvaluator) or methods(e).files() for e in evaluators)

    @property
    def components(self) -> list[Component]:
        chosen = [self.corpus, self.scored, self.config.tokenizer, self.config.model]
        chosen += [choice.component for choice in self.evaluators]
        if len(self.skipped) < len(self.evaluators):
            chosen.append(self.config.effective_tokenizer)
        return [component for component in chosen if component]


@dataclass(frozen=True)
class Grid:
    corpora: list[Choice]
    tokenizers: list[Choice]
    models: list[Choice]
    evaluators: list[Choice]
    """If empty, each model gets the default evaluators that fit it."""
    seeds: range
    on: list[Choice]
    """Further corpora that every cell is scored on."""

    @classmethod
    def of(
        cls,
        corpus: Specs,
        tokenizers: Specs,
        models: Specs,
        evaluators: Specs,
        seeds: range,
        on: Specs,
    ) -> "Grid":
        grid = cls(
            choices(corpus, "corpus") or defaults("corpus"),
            choices(tokenizers, "tokenizer") or defaults("tokenizer"),
            choices(models, "model") or defaults("model"),
            choices(evaluators, "evaluator"),
            seeds,
            choices(on, "corpus"),
        )
        size = len(grid.corpora) * len(grid.tokenizers) * len(grid.models) * len(seeds)
        specs.check_size(size * (1 + len(grid.on)), "the sweep")
        return grid

    def fitted(self) -> list[Component]:
        return to_fit(self.tokenizers, self.models)

    def components(self) -> list[Component]:
        chosen = self.corpora + self.on + self.tokenizers
        chosen += self.evaluators or defaults("evaluator")
        return [choice.component for choice in chosen] + self.fitted()

    def cells(self, corpus: Choice, labelled: bool, split: str) -> list[Cell]:
        """Those of one corpus, tokenizer by tokenizer."""
        cells: dict[Any, Cell] = {}
        for tokenizer, model, seed in product(self.tokenizers, [*self.models, None], self.seeds):
            made = config(corpus, tokenizer, model, seed)
            chosen, skipped = pair(self.evaluators, made, corpus.component, labelled)
            if chosen:
                key = made.labels["tokenizer"], model and id(model), seed
                own = made.labels["tokenizer"] == OWN_TOKENIZER
                cell = Cell(corpus.component, made, split, chosen, skipped)
                cells.setdefault(key if own else (*key, id(tokenizer)), cell)
        return list(cells.values())

    def moved(self, cell: Cell, labelled: bool, on: Choice, on_labelled: bool, split: str) -> Cell:
        """The same trained cell, scored on another corpus. An evaluator with `data` of its own
        would only repeat itself there."""
        trained_on = cell.corpus, labelled
        chosen, skipped = pair(
            self.evaluators, cell.config, on.component, on_labelled, False, trained_on
        )
        chosen = [e for e in chosen if not isinstance(getattr(e.component, "data", None), Path)]
        reasons = {e.label: skipped[e.label] for e in chosen if e.label in skipped}
        return Cell(cell.corpus, cell.config, split, chosen, reasons, on)


def to_fit(tokenizers: Sequence[Choice], models: Sequence[Choice]) -> list[Component]:
    """Every tokenizer and model that gets a stage: those given, their parts and their sources."""
    found: list[Any] = [choice.component for choice in (*tokenizers, *models)]
    for tokenizer, model in product(tokenizers, models):
        try:
            found.append(methods(model.component).tokenizer(tokenizer.component))
        except Unfit as error:
            raise InputError(f"{model.label}: {error}") from None
    for component in found:  # the list grows as parts are found
        if isinstance(component, Model | WrappingTokenizer):
            found += methods(component).parts()
    found = list({(type(one), repr(one)): one for one in found}.values())
    return found + [source for one in found if (source := source_of(one, found))]


def config(corpus: Choice, tokenizer: Choice, model: Choice | None, seed: int) -> Config:
    given = tokenizer.component
    own = model and not any(m is given for m in family(methods(model.component).tokenizer(given)))
    labels = {
        "corpus": corpus.label,
        "tokenizer": OWN_TOKENIZER if own else tokenizer.label,
        "model": model.label if model else None,
    }
    return Config(given, model.component if model else None, labels, seed)


def pair(
    evaluators: list[Choice],
    config: Config,
    corpus: Corpus,
    labelled: bool,
    fitted: bool = False,
    trained_on: tuple[Corpus, bool] | None = None,
) -> tuple[list[Choice], dict[str, str]]:
    """The evaluators of a cell, and the reasons for skipping those among them that don't fit.

    In a sweep, evaluators of tokenizers alone get cells without a model. A model that is
    `fitted` already gets them all. `trained_on` is `corpus` and `labelled` for training, if other.
    """
    model = config.model
    candidates = evaluators or defaults("evaluator")
    chosen = [e for e in candidates if fitted or bool(e.component.needs) == bool(model)]
    unfit = (
        None if fitted or not model else methods(model).unfit(*(trained_on or (corpus, labelled)))
    )
    reasons = {e.label: unfit or _misfit(e.component, model, corpus, labelled) for e in chosen}
    if not evaluators:  # a default that doesn't fit is left out, unless none fits
        offered = [e for e in chosen if model and e.component.needs & model.offers]
        chosen = [e for e in chosen if not reasons[e.label]] or (offered or chosen)[:1]
    return chosen, {e.label: reason for e in chosen if (reason := reasons[e.label])}


def needs_train(evaluators: list[Choice], model: Model | None) -> bool:
    """Whether a single file must be cut, since an evaluator learns from the corpus it scores."""
    if evaluators:
        return any(choice.component.uses_train for choice in evaluators)
    return not (model and "line scores" in model.offers)


def _misfit(
    evaluator: Evaluator, model: Model | None, corpus: Corpus, labelled: bool
) -> str | None:
    if evaluator.needs and not (model and evaluator.needs & model.offers):
        name = options.name_of(model) if model else "a tokenizer"
        return f"{name} has no {' or '.join(sorted(evaluator.needs, reverse=True))}"
    return methods(evaluator).unfit(corpus, labelled)


def require_a_fit(cells: Iterable[Cell]) -> None:
    cells = list(cells)
    if all(len(cell.skipped) == len(cell.evaluators) for cell in cells):
        label, reason = next(iter(cells[0].skipped.items()))
        raise InputError(f"nothing can be evaluated; for {label}, {reason}")
