"""The cells of a sweep, once its corpora are read and known to have the splits that they need."""

from collections.abc import Iterator
from functools import cache, partial

from lmlab.catalog.specs import Choice
from lmlab.components.component import Component, family, methods
from lmlab.components.models import Model
from lmlab.study import grid, other_corpora
from lmlab.study.grid import Cell, Grid
from lmlab.study.other_corpora import origins
from lmlab.study.runner import Runner
from lmlab.study.texts import Texts
from lmlab.trained.reading import Reading
from lmlab.workspace.keys import Keys


def cells(chosen: Grid, runner: Runner, keys: Keys, split: str | None) -> list[Cell]:
    """Corpus by corpus. Those on other corpora follow the cell that trains their model."""
    trained_on = [choice.component for choice in chosen.corpora]
    learned = origins([*trained_on, *other_corpora.of_tokenizers(runner.sweep)], keys)
    learned_from = [bool(origins([other.component], keys) & learned) for other in chosen.on]
    found: list[Cell] = []
    for choice in chosen.corpora:
        texts = runner.texts(choice.component)
        labelled, own_split = texts.splits.labelled, split or texts.splits.default
        own = chosen.cells(choice, labelled, own_split)
        texts.splits["train"]  # raises if it is missing or empty
        _require_split(own, texts, own_split)
        if any(methods(model.component).needs_valid() for model in chosen.models):
            texts.with_valid.splits["valid"]
        read_like = cache(partial(_read_like, texts, runner, chosen.on, split))
        for cell in own:
            found.append(cell)
            cut = bool(split) or grid.needs_train(chosen.evaluators, cell.config.model)
            for index, is_learned in enumerate(learned_from):
                on, there, on_split = read_like(index, cut or is_learned)
                moved = chosen.moved(cell, labelled, on, there.splits.labelled, on_split)
                _require_split([moved], there, on_split)
                if moved.evaluators and there.digest_of(on_split) != texts.digest_of(own_split):
                    found.append(moved)
    grid.require_a_fit(found)
    return found


def models_to_fit(found: list[Cell], runner: Runner) -> Iterator[Model]:
    """The model of each cell, if it has a slow check and its fit is not stored."""
    for cell in found:
        if (model := cell.config.model) and any(map(_has_slow_check, family(model))):
            stage = runner.pipeline(cell).model
            if not (stage and stage.stored()):
                yield model


def _has_slow_check(member: Component) -> bool:
    return isinstance(member, Model) and type(member).check_before_fit != Model.check_before_fit


def _read_like(
    training: Texts, runner: Runner, others: list[Choice], split: str | None, index: int, cut: bool
) -> tuple[Choice, Texts, str]:
    """One of `others` as a model of `training` reads it, its text, and the split to score."""
    other = others[index]
    reading = Reading.of(training.corpus, training.splits["train"])
    corpus = other_corpora.cleaned_like(other.component, methods(training.corpus).cleaning, reading)
    texts = runner.texts(corpus, cut)
    if not cut and list(texts.holders) == ["train"]:
        return Choice(other.label, corpus), texts, "all"
    return Choice(other.label, corpus), runner.texts(corpus), split or texts.splits.default


def _require_split(found: list[Cell], texts: Texts, split: str) -> None:
    if any(cell.reads_split for cell in found):
        texts.splits["train" if split == "all" else split]  # raises if it is missing or empty
