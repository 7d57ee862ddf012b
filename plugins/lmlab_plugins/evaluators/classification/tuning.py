"""Choosing the strength of regularisation by cross-validation within train.

Held-out accuracy is too noisy to choose by on a small set. Log loss is steady, but rewards modest
probabilities over right answers. So a strength is judged by its Brier score, after the scores
were scaled by the temperature that suits them best:

    loss = min over t of Σ documents Σ labels (softmax(scores ÷ t) − one-hot label)²
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

import numpy as np

from lmlab import Array, Matrix, Strings
from lmlab.arrays import hash_strings
from lmlab_plugins.evaluators.classification import logistic, naive_bayes
from lmlab_plugins.evaluators.classification.linear import Classifier

Method = Literal["logistic", "naive-bayes"]
Fit = Callable[[Matrix, Array, Iterable[float], bool], Iterator[Classifier]]
"""Takes vectors, label numbers, rising strengths, and whether a rough fit will do. Yields a
classifier for each strength."""
Fold = tuple[Array, Array]  # the rows to fit on, and the rows to score

_STRENGTHS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
_UNTUNED = 1.0
_FOLDS = 5
_ENOUGH_ROWS = 4000  # no further fold is fitted once this many rows are held out
_CLEARLY_WORSE = 1.01


def fit_tuned(
    method: Method, matrix: Matrix, labels: Array, texts: Strings
) -> tuple[Classifier, dict[str, float]]:
    """A classifier fitted on all rows, and its strength under scikit-learn's name for it."""
    from threadpoolctl import threadpool_limits

    name, fit = _fit_function(method, matrix)
    with threadpool_limits(1):  # sums, and so results, would depend on the number of threads
        strength = _best_strength(fit, matrix, labels, folds(texts, labels))
        return next(fit(matrix, labels, [strength], False)), {name: strength}


def folds(texts: Strings, labels: Array) -> list[Fold]:
    """They come from the text, so every tokenizer gets the same. Each has a like share of every
    label. The copies of a text are held out together, and scored once."""
    hashes = hash_strings(texts)
    _, first_rows, text_of_row = np.unique(hashes, return_index=True, return_inverse=True)
    # One text of each label is never held out, so that every fit knows every label.
    always_fitted = text_of_row[np.unique(labels, return_index=True)[1]]
    dealt = np.argsort(labels[first_rows], kind="stable")
    dealt = dealt[~np.isin(dealt, always_fitted)]
    found = []
    for fold in range(min(_FOLDS, len(dealt))):
        held_out = dealt[fold::_FOLDS]
        found.append((np.flatnonzero(~np.isin(text_of_row, held_out)), first_rows[held_out]))
        if sum(len(scored) for _, scored in found) >= _ENOUGH_ROWS:
            break
    return found


def _fit_function(method: Method, matrix: Matrix) -> tuple[str, Fit]:
    if not isinstance(matrix, np.ndarray):
        return ("C", logistic.fit) if method == "logistic" else ("alpha", naive_bayes.fit)
    from lmlab_plugins.evaluators.classification import dense  # scikit-learn is slow to import

    if method == "logistic":
        return "C", dense.fit_logistic
    return "var_smoothing", dense.fit_naive_bayes


def _best_strength(fit: Fit, matrix: Matrix, labels: Array, folds: list[Fold]) -> float:
    if not folds:
        return _UNTUNED
    paths = [fit(matrix[fitted], labels[fitted], _STRENGTHS, True) for fitted, _ in folds]
    held_out = [matrix[scored] for _, scored in folds]
    truth = np.concatenate([labels[scored] for _, scored in folds])
    losses: list[float] = []
    for _ in _STRENGTHS:
        scores = [next(path).scores(rows) for path, rows in zip(paths, held_out, strict=True)]
        losses.append(_loss(np.vstack(scores), truth))
        if losses[-1] > _CLEARLY_WORSE * min(losses):
            break
    return _STRENGTHS[np.argmin(losses)]


def _loss(scores: Array, truth: Array) -> float:
    from scipy.optimize import minimize_scalar

    scores = (scores - scores.max(axis=1, keepdims=True)).astype(np.float32)

    def brier(log_temperature: float) -> float:
        errors = np.exp(np.maximum(scores / math.exp(log_temperature), -30))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[np.arange(len(truth)), truth] -= 1
        return float(np.square(errors).sum(dtype=np.float64))

    return minimize_scalar(brier, bounds=(-6, 8), options={"xatol": 0.02}).fun
