"""Classification by Bayes' rule, with one language model for each label:

    label(X) = argmax over c of log P(c) + log P(X | c)

With add-one unigrams this is naive Bayes (Peng, Schuurmans and Wang 2004).
"""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, cast

import numpy as np
from pydantic import Field

from lmlab import (
    Array,
    Capability,
    Context,
    Corpus,
    FittedLanguageModel,
    FittedModel,
    LanguageModel,
    Model,
    Strings,
    Tokenizer,
    Tokens,
    TrainingData,
    Unfit,
    fit_model,
    ragged,
)
from lmlab.arrays import save_in
from lmlab_plugins.labels import require_classes
from lmlab_plugins.language_models.ngram.model import Ngram


class FittedPerClass(FittedModel):
    def __init__(self, sizes: dict[str, int], models: Sequence[FittedModel]) -> None:
        self.sizes = sizes  # training lines by label, the commonest first, so that it wins a tie
        self.models = cast(Sequence[FittedLanguageModel], models)

    def use(self, context: Context) -> None:
        for model in self.models:
            model.use(context)

    def class_scores(self, tokens: Tokens) -> tuple[list[str], Array]:
        sizes, offsets = np.array(list(self.sizes.values())), tokens.prediction_offsets
        likelihoods = [ragged.row_sums(model.score(tokens), offsets) for model in self.models]
        return list(self.sizes), np.stack(likelihoods, axis=1) + np.log(sizes / sizes.sum())

    def summary(self) -> dict[str, Any]:
        parts = [model.summary() for model in self.models]
        sums = {key: sum(part.get(key, 0) for part in parts) for key in ("parameters", "counts")}
        return {key: size for key, size in sums.items() if size}

    def save(self, folder: Path) -> None:
        (folder / "labels.json").write_text(json.dumps(self.sizes), encoding="utf-8")
        for index, model in enumerate(self.models):
            save_in(folder / f"class-{index}", model)


class PerClass(Model):
    """A classifier that picks the label whose language model likes the text best."""

    kind = "language-model"
    offers: ClassVar[frozenset[Capability]] = frozenset({"class scores"})

    model: LanguageModel = Field(
        default_factory=Ngram, description='The model for each label, as in model="ngram:order=2".'
    )

    def tunes(self) -> bool:
        return self.model.needs_valid()

    def tokenizer(self, given: Tokenizer) -> Tokenizer:
        if self.model.tokenizer(given) != given:
            raise Unfit("the model for each label must be one that learns from the corpus")
        return given

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        return self.model.unfit(corpus, labelled) if labelled else "the corpus has no labels"

    def fit(self, data: TrainingData, context: Context) -> FittedPerClass:
        labels = data.train_labels.texts() if data.train_labels else []
        sizes = dict(Counter(filter(None, labels)).most_common())
        require_classes(sizes)
        models = []
        for index, label in enumerate(sizes):
            train, valid = _of_class(data.train, data.train_labels, label), data.valid
            if valid is not None:  # a label that valid lacks is tuned on all of it
                valid = _of_class(valid, data.valid_labels, label) or valid
            own = TrainingData(data.vocabulary, train, valid)
            models.append(fit_model(self.model, own, context.inner(index)))
        return FittedPerClass(sizes, models)

    def load(self, folder: Path) -> FittedPerClass:
        sizes = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
        models = [self.model.load(folder / f"class-{index}") for index in range(len(sizes))]
        return FittedPerClass(sizes, models)


def _of_class(tokens: Tokens, labels: Strings | None, label: str) -> Tokens:
    if labels is None:
        return tokens
    return tokens.take(labels.equals(Strings.of([label]).take(np.zeros(len(labels), np.int64))))
