"""Document classification, by a classifier on document vectors or by a model's class scores."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from lmlab import (
    Array,
    Capability,
    Corpus,
    Evaluation,
    Evaluator,
    InputError,
    Matrix,
    Metric,
    Ratio,
    Strings,
    Tokens,
    Trial,
    Unfit,
)
from lmlab.data import Encoding, Errors, Header
from lmlab_plugins.evaluators.classification import tuning
from lmlab_plugins.labels import require_classes

_TELLING = 10


class Classify(Evaluator):
    """How well the labels of documents are predicted."""

    needs: ClassVar[frozenset[Capability]] = frozenset({"document vectors", "class scores"})
    uses_train: ClassVar[bool] = True
    metrics: ClassVar[Sequence[Metric]] = (
        Metric("accuracy", "higher", "The share of labelled documents that get their label."),
        Metric("macro_f1", "higher", "The mean F1 of the labels that are true or predicted."),
        Metric("majority", None, "The accuracy of always giving train's commonest label."),
        Metric("unknown_rate", "lower", "The share of tokens that the tokenizer doesn't know."),
        Metric("documents", None, "Labelled documents that were scored.", in_table=False),
        Metric("unlabelled", None, "Documents left out for having no label.", in_table=False),
        Metric("unseen_labels", None, "Documents whose label train lacks.", in_table=False),
    )

    classifier: tuning.Method = Field("logistic", description="What learns from the vectors.")
    data: Path | None = Field(None, description="A labelled corpus, in place of the one of -c.")
    format: str | None = Field(None, description="Its format; by default what its suffix says.")
    text: str | None = Field(None, description="The name or number of its column of text.")
    label: str | None = Field(None, description="The name or number of its column of labels.")
    header: Header = None
    encoding: Encoding = "utf-8"
    errors: Errors = Field("strict", description="With replace, a bad byte is read as U+FFFD.")
    train: str | None = Field(None, description="In a folder: train's file, subfolder or glob.")
    valid: str | None = Field(None, description="Likewise for valid.")
    test: str | None = Field(None, description="Likewise for test.")

    def check(self) -> None:
        super().check()
        if self.data is None and self._reading:
            option = next(iter(self._reading))
            raise InputError(f"classify:{option}= describes data=; for the corpus, put it on -c")

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        return (
            None if labelled or self.data else "the corpus has no labels; give classify:data=PATH"
        )

    def evaluate(self, trial: Trial) -> Evaluation:
        if self.data:
            trial = trial.on(self.data, **self._reading)
        tokens, gold, _ = _labelled(trial, trial.split)
        details: dict[str, Any] = {}
        if "class scores" in trial.model.offers:
            names, scores = trial.model.fitted.class_scores(tokens)
            chosen = scores.argmax(axis=1)
        else:
            names, chosen = self._classify(trial, tokens, details)
        truth = _numbered(gold, names)
        right = (chosen == truth).astype(np.float64)
        unlabelled, unseen = len(trial.text) - len(gold), int(np.count_nonzero(truth < 0))
        unknown_rate = len(tokens.unknown) / max(len(tokens.ids), 1)
        details["f1"] = _f1(gold, [names[i] for i in chosen])
        train = trial.splits.train
        labels = filter(None, train.labels.texts()) if train and train.labels else names[:1]
        commonest = [label for label, _ in Counter(labels).most_common(1)]
        metrics = {
            "accuracy": right.mean(),
            "macro_f1": np.mean(list(details["f1"].values())),
            "majority": np.mean([label in commonest for label in gold]),
            "unknown_rate": unknown_rate,
            "documents": len(gold),
            "unlabelled": unlabelled,
            "unseen_labels": unseen,
        }
        notes = {
            f"left out for having no label: {unlabelled} of {len(trial.text)} rows": unlabelled,
            f"wrong for having a label that train lacks: {unseen} of {len(gold)} rows": unseen,
            "most tokens are unknown; fit on text like this with -c": unknown_rate > 0.5,
        }
        reason = "; ".join(note for note, holds in notes.items() if holds) or None
        return Evaluation(metrics, {"accuracy": Ratio(right)}, reason, details=details)

    @property
    def _reading(self) -> dict[str, Any]:
        """The given options that say how to read `data`."""
        given = sorted(self.model_fields_set - {"classifier", "data"})
        return {option: getattr(self, option) for option in given}

    def _classify(
        self, trial: Trial, tokens: Tokens, details: dict[str, Any]
    ) -> tuple[list[str], Array]:
        """Train's labels, and the number among them that is predicted for each line."""
        train_tokens, labels, texts = _labelled(trial, "train")
        sizes = dict(Counter(labels).most_common())
        require_classes(sizes)
        names, matrix = list(sizes), _vectors(trial, train_tokens)
        if not abs(matrix).sum():
            raise Unfit(
                "the model knows no token of the labelled text; fit on text like it with -c"
            )
        classifier, details["regularisation"] = tuning.fit_tuned(
            self.classifier, matrix, _numbered(labels, names), texts
        )
        if features := classifier.telling_features(_TELLING):
            model = trial.model
            telling = [model.fitted.feature_names(top, model.vocabulary) for top in features]
            if None not in telling:
                details["telling_tokens"] = dict(zip(names, telling, strict=True))
        return names, classifier.scores(_vectors(trial, tokens)).argmax(axis=1)


def _labelled(trial: Trial, split: str) -> tuple[Tokens, list[str], Strings]:
    """The tokens, labels and texts of the rows of a split that have a label."""
    labels, texts = trial.splits[split].labels, trial.splits[split].lines
    if labels is None:
        raise InputError(f"no row of the {split} split has a label; name their column with label=")
    if not len(labels.data):
        raise InputError(f"no row of the {split} split has a label: each is blank or hidden as -1")
    tokens, has_label = trial.tokens_of(split), labels.lengths > 0
    if has_label.all():
        return tokens, labels.texts(), texts
    return tokens.take(has_label), labels.take(has_label).texts(), texts.take(has_label)


def _numbered(labels: list[str], names: list[str]) -> Array:
    numbers = {name: number for number, name in enumerate(names)}
    return np.array([numbers.get(label, -1) for label in labels])


def _vectors(trial: Trial, tokens: Tokens) -> Matrix:
    from scipy import sparse

    parts = [trial.model.fitted.document_vectors(batch) for batch in tokens.batches(1 << 20)]
    return np.vstack(parts) if isinstance(parts[0], np.ndarray) else sparse.vstack(parts, "csr")


def _f1(gold: list[str], predicted: list[str]) -> dict[str, float]:
    """By label, 2 × hits ÷ (times it is true + times it is predicted)."""
    hits = Counter(label for label, guess in zip(gold, predicted, strict=True) if label == guess)
    return {label: 2 * hits[label] / n for label, n in sorted(Counter(gold + predicted).items())}
