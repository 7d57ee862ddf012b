"""The model interfaces: representations and language models."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.base.errors import LmlabError
from lmlab.base.manifest import Kind
from lmlab.components.component import Component, family, methods
from lmlab.components.corpus import Corpus
from lmlab.components.fitted_models import FittedModel
from lmlab.components.tokenizer import Tokenizer
from lmlab.components.trainable import load_fitted
from lmlab.data.tokens import Tokens
from lmlab.data.vocabulary import Vocabulary

Capability = Literal[
    "line scores", "next-token distributions", "token vectors", "document vectors", "class scores"
]

LANGUAGE_MODEL: frozenset[Capability] = frozenset({"line scores", "next-token distributions"})
VECTORS: frozenset[Capability] = frozenset({"token vectors", "document vectors"})


@dataclass(frozen=True)
class TrainingData:
    vocabulary: Vocabulary
    train: Tokens
    valid: Tokens | None = None
    """Present, and not empty, if the model `tunes` and `needs_valid`."""
    train_labels: Strings | None = None
    valid_labels: Strings | None = None
    parts: Sequence["FittedModel"] = ()
    """The fitted `Model.parts()`."""

    @cached_property
    def train_characters(self) -> int:
        """The length of the training text, with one for each line's end. Every lossless tokenizer
        gives the same number, so a default that comes from it favours none of them."""
        pieces = self.vocabulary.pieces
        lengths = ragged.row_sums(pieces.character_starts(), pieces.offsets)
        counts = self.train.counts(len(pieces))
        known = int(counts @ lengths)
        unknown = int(np.count_nonzero(self.train.unknown.character_starts()))
        # Under `prefix`, the space that was put before a line stands in for its end.
        # Under `between`, a space or a line's end follows each word, unless a line break does.
        breaks = int(counts @ ragged.row_sums(pieces.data == 10, pieces.offsets))
        spaces = max(int(counts.sum()) - 2 * breaks, 0)
        unwritten = {"none": len(self.train), "prefix": 0, "between": spaces}
        return max(known + unknown + unwritten[self.vocabulary.spacing], 1)


class Model(Component):
    """What `-m` takes."""

    offers: ClassVar[frozenset[Capability]]
    needs_training: ClassVar[bool] = True
    """False if `fit` learns nothing from the text, so that its spec can stand for a saved model."""

    @abstractmethod
    def fit(self, data: TrainingData, context: Context) -> FittedModel:
        """Learn from `data.train`. The return annotation tells `load` what to make."""

    def load(self, folder: Path) -> FittedModel:
        return load_fitted(self, Model, folder)

    def check_before_fit(self) -> None:
        """The part of `check` that is slow. A run calls it before it trains anything, unless the
        fit is stored already."""

    def tunes(self) -> bool:
        """Whether `fit` reads `data.valid`."""
        return False

    def needs_valid(self) -> bool:
        """Whether 5% of train is held out for it where the corpus has no valid split. If not, a
        model that `tunes` gets None there."""
        return methods(self).tunes()

    def source(self, sweep: Sequence["Model"]) -> "Model | None":
        """Another model whose fit `derive` can turn into exactly this one's."""
        return None

    def derive(self, source: FittedModel) -> FittedModel:
        """What `fit` would give, made from the fitted `source`."""
        raise NotImplementedError

    def spreads(self) -> bool:
        """Whether `fit` can keep a cluster busy through `context.spread`."""
        return False

    def parts(self) -> Sequence["Model"]:
        """Models that are fitted first, shared with the rest of the sweep, and handed to `fit`."""
        return ()

    def tokenizer(self, given: Tokenizer) -> Tokenizer:
        """The tokenizer to use when `-t` is `given`. Override it to bring the model's own."""
        return given

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        """Why the model can't be fitted on this corpus, if it can't."""
        return None


class Representation(Model):
    kind: ClassVar[Kind] = "representation"
    offers: ClassVar[frozenset[Capability]] = VECTORS


class LanguageModel(Model):
    kind: ClassVar[Kind] = "language-model"
    offers: ClassVar[frozenset[Capability]] = LANGUAGE_MODEL
    knows_documents: ClassVar[bool] = False
    """True if it was trained elsewhere on whole documents, whatever the corpus holds."""

    def on_top_of(self, others: "LanguageModel") -> "LanguageModel | None":
        """For a model that adapts the `others` of a mixture, as a cache does: the one model that
        stands for the whole mixture."""
        return None


def check_before_fit(models: Iterable[Model]) -> None:
    """Of these models and those nested in them, each once."""
    members = {(type(m), repr(m)): m for model in models for m in family(model)}
    for member in members.values():
        if isinstance(member, Model):
            methods(member).check_before_fit()


def fit_model(model: Model, data: TrainingData, context: Context) -> FittedModel:
    """Fit a model, ready for use. Its parts are fitted first, unless `data` holds them."""
    if not data.parts and (parts := methods(model).parts()):
        fits = [fit_model(part, data, context.inner(index)) for index, part in enumerate(parts)]
        data = replace(data, parts=fits)
    fitted = model.fit(data, context)
    if not isinstance(fitted, FittedModel):
        found = f"{type(model).__name__}.fit returned {type(fitted).__name__}"
        raise LmlabError(f"{found}, not a FittedModel")
    fitted.use(replace(context, vocabulary_size=len(data.vocabulary)))
    return fitted
