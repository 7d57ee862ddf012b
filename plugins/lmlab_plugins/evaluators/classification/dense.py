"""scikit-learn's classifiers, for dense vectors. Each dimension is standardised first."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

from lmlab import Array
from lmlab_plugins.evaluators.classification.linear import Classifier


@dataclass(frozen=True)
class Dense(Classifier):
    scaler: Any
    estimator: Any

    def scores(self, vectors: Array) -> Array:
        scaled = self.scaler.transform(vectors)
        if isinstance(self.estimator, GaussianNB):
            return self.estimator.predict_joint_log_proba(scaled)
        scores = self.estimator.decision_function(scaled)
        return scores if scores.ndim == 2 else np.stack([-scores / 2, scores / 2], axis=1)


def fit_logistic(
    matrix: Array, labels: Array, strengths: Iterable[float], rough: bool
) -> Iterator[Dense]:
    """Each fit goes on from the last, and overwrites it."""
    scaler = StandardScaler()
    scaled = scaler.fit_transform(matrix.astype(np.float64))
    estimator = LogisticRegression(max_iter=50 if rough else 1000, warm_start=True)
    takes_alpha = "alpha" in estimator.get_params()  # from scikit-learn 1.10, in place of C
    for strength in strengths:
        setting = {"alpha": 1 / strength} if takes_alpha else {"C": strength}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the limit is deliberate
            estimator.set_params(**setting).fit(scaled, labels)
        yield Dense(scaler, estimator)


def fit_naive_bayes(
    matrix: Array, labels: Array, strengths: Iterable[float], rough: bool
) -> Iterator[Dense]:
    scaler = StandardScaler()
    scaled = scaler.fit_transform(matrix.astype(np.float64))
    for strength in strengths:
        yield Dense(scaler, GaussianNB(var_smoothing=strength).fit(scaled, labels))
