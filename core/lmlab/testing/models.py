"""What every model promises, and what one with vectors or class scores does."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from lmlab.arrays.kernels import Array, Matrix
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.components.models import Capability
from lmlab.data import vectors
from lmlab.testing.language_models import TOLERANCE
from lmlab.testing.promise import Inapplicable, given, promise, require, require_same, shown
from lmlab.testing.subject import Subject
from lmlab.trained.model import TrainedModel


def observe(subject: Subject, trained: TrainedModel) -> Iterator[tuple[str, Any]]:
    model, offers = cast(FittedLanguageModel, trained.fitted), trained.offers
    for line in subject.lines:
        tokens = trained.encode(line)
        if "line scores" in offers:
            yield f"the scores of {shown(line)}", np.array(model.score(tokens))
        if "token vectors" in offers:
            yield f"the token vectors of {shown(line)}", _dense(model.token_vectors()[tokens.ids])
        if "document vectors" in offers:
            yield f"the vector of {shown(line)}", _dense(model.document_vectors(tokens))
        if "class scores" in offers:
            yield f"the class scores of {shown(line)}", np.array(model.class_scores(tokens)[1])


def _dense(matrix: Matrix) -> Array:
    return np.array(vectors.dense(matrix))


def _offered(subject: Subject, capability: Capability) -> TrainedModel:
    if capability not in subject.component.offers:
        raise Inapplicable(f"it offers no {capability}")
    return subject.trained


def _require_rows(matrix: Matrix, rows: int) -> None:
    shape = matrix.shape
    require(len(shape) == 2 and shape[0] == rows, f"the shape is {shape}, not ({rows}, dimensions)")
    values = matrix if isinstance(matrix, np.ndarray) else matrix.tocsr().data
    require(np.isfinite(values).all(), "a value is NaN or infinite")


@promise("return a FittedModel; if fit reads data.valid, let tunes() return True", True)
def fits(subject: Subject) -> None:
    """fit gives a FittedModel."""
    with given(f"fitting on {len(subject.data.splits['train'])} lines"):
        subject.trained.fitted.summary()


@promise("return a row for every id, the reserved ones too, or take the capability out of offers")
def token_vectors(subject: Subject) -> None:
    """There is one finite vector for each id of the vocabulary."""
    trained = _offered(subject, "token vectors")
    with given(f"with a vocabulary of {len(trained.vocabulary)}"):
        _require_rows(trained.fitted.token_vectors(), len(trained.vocabulary))


@promise("give a line with no known token zeros, and take weights from fit, not from the batch")
def document_vectors(subject: Subject) -> None:
    """Each line gets one finite vector, the same alone as in a batch."""
    trained = _offered(subject, "document vectors")
    alone = []
    for line in subject.lines:
        with given(f"on {shown(line)}"):
            alone.append(trained.embed(line))
            _require_rows(alone[-1], 1)
    with given("on a batch of all the probe lines"):
        together = _dense(trained.embed(subject.lines))
        _require_rows(together, len(alone))
    for line, first, second in zip(subject.lines, alone, together, strict=True):
        require_same(_dense(first)[0], second, f"{shown(line)} alone and in a batch", TOLERANCE)


@promise("return the labels and a (lines, labels) array, with scores for empty lines too")
def class_scores(subject: Subject) -> None:
    """Each line gets a score for each label."""
    trained = _offered(subject, "class scores")
    with given(f"on a batch of {len(subject.lines)} lines, one of them empty"):
        labels, scores = trained.fitted.class_scores(trained.encode(subject.lines))
        shape = len(subject.lines), len(labels)
        require(scores.shape == shape, f"the shape is {scores.shape}, not {shape}")
        require(not np.isnan(scores).any(), "a score is NaN")


PROMISES = [token_vectors, document_vectors, class_scores]
