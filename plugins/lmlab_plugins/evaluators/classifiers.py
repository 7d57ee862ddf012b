"""scikit-learn's classifiers on document vectors, with the regularisation chosen on valid."""

import warnings
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lmlab import Array, Matrix

Method = Literal["logistic", "naive-bayes"]
Examples = tuple[Matrix, Array]  # vectors, and class numbers; -1 for a label that train lacks

_STRENGTHS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)


@dataclass(frozen=True)
class Classifier:
    estimator: Any
    scaler: Any
    setting: dict[str, float]

    def predict(self, matrix: Matrix) -> Array:
        return self.estimator.predict(self.scaler.transform(matrix))

    def merit(self, valid: Examples) -> tuple[float, float]:
        """The accuracy and then, for ties, the log-likelihood."""
        chances = self.estimator.predict_proba(self.scaler.transform(valid[0]))
        truth = self.estimator.classes_ == valid[1][:, None]
        right = truth[np.arange(len(truth)), chances.argmax(axis=1)]
        return right.mean(), np.log(chances[truth] + 1e-12).sum()

    def evidence(self) -> Array | None:
        """(classes, features): how much more each feature speaks for a class than for the rest."""
        weights = getattr(
            self.estimator, "coef_", getattr(self.estimator, "feature_log_prob_", None)
        )
        if weights is None:
            return None
        return (
            np.vstack([-weights, weights]) if len(weights) == 1 else weights - weights.mean(axis=0)
        )


def candidates(method: Method, train: Examples) -> Iterator[Classifier]:
    """One fitted classifier for each strength of regularisation."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB, MultinomialNB
    from sklearn.preprocessing import FunctionTransformer, StandardScaler

    matrix, classes = train
    dense = isinstance(matrix, np.ndarray)
    scaler = StandardScaler() if dense else FunctionTransformer()
    matrix = scaler.fit_transform(matrix.astype(np.float64))
    if method == "logistic":
        name, estimator = "C", LogisticRegression(max_iter=300, warm_start=True)
    elif dense:
        name, estimator = "var_smoothing", GaussianNB()
    else:
        name, estimator = "alpha", MultinomialNB()
    for strength in _STRENGTHS:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # valid judges the result anyway
            estimator.set_params(**{name: strength}).fit(matrix, classes)
        yield Classifier(deepcopy(estimator), scaler, {name: strength})


def tuned(method: Method, train: Examples, valid: Examples) -> Classifier:
    return max(candidates(method, train), key=lambda classifier: classifier.merit(valid))


def tuned_within(method: Method, train: Examples, held: Array) -> Classifier:
    """Tuned on the rows where `held` is true, then fitted on all."""
    matrix, classes = train
    wanted = [1.0]
    if held.any() and len(np.unique(classes[~held])) > 1:
        best = tuned(method, (matrix[~held], classes[~held]), (matrix[held], classes[held]))
        wanted = list(best.setting.values())
    return next(c for c in candidates(method, train) if list(c.setting.values()) == wanted)
