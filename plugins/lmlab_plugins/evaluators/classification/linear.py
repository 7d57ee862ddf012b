"""What a classifier offers, and the form that those on sparse vectors share:

    score(document, label) = vector(document) · weights(label) + intercept(label)

All weights together can take gigabytes, so they are computed for a few labels at a time.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from lmlab import Array, Matrix

_LABELS_AT_ONCE = 16


class Classifier(ABC):
    @abstractmethod
    def scores(self, vectors: Matrix) -> Array:
        """(documents, labels): log P(label | document), up to a constant in each row."""

    def telling_features(self, count: int) -> list[Array] | None:
        """For each label, the features that speak for it most, compared with the other labels."""
        return None


class LinearClassifier(Classifier):
    intercepts: Array

    @abstractmethod
    def weights(self, labels: slice) -> Array:
        """(features, labels)"""

    def scores(self, vectors: Matrix) -> Array:
        return np.hstack([vectors @ weights for weights in self._blocks()]) + self.intercepts

    def telling_features(self, count: int) -> list[Array]:
        mean = sum(weights.sum(axis=1) for weights in self._blocks()) / len(self.intercepts)
        return [_largest(row - mean, count) for weights in self._blocks() for row in weights.T]

    def _blocks(self) -> Iterator[Array]:
        for first in range(0, len(self.intercepts), _LABELS_AT_ONCE):
            yield self.weights(slice(first, first + _LABELS_AT_ONCE))


def _largest(values: Array, count: int) -> Array:
    """The indices of the largest positive values, from the largest down."""
    found = np.flatnonzero(values > 0)
    if len(found) > count:
        found = found[values[found] >= np.partition(values[found], -count)[-count]]
    return found[np.argsort(-values[found], kind="stable")[:count]]
