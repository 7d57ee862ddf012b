"""Multinomial naive Bayes, with the values of scikit-learn's `MultinomialNB`:

P(feature | label) = (count(feature, label) + alpha) ÷ (count(label) + alpha × features)
"""

from collections.abc import Iterable, Iterator

import numpy as np

from lmlab import Array, Matrix, Unfit, vectors
from lmlab_plugins.evaluators.classification.linear import LinearClassifier


class NaiveBayes(LinearClassifier):
    def __init__(self, counts: Matrix, sizes: Array, alpha: float) -> None:
        self.counts = counts  # sparse (labels, features)
        self.alpha = alpha
        self.intercepts = np.log(sizes / sizes.sum())

    def weights(self, labels: slice) -> Array:
        smoothed = self.counts[labels].toarray(order="F").T + self.alpha
        smoothed /= smoothed.sum(axis=0)
        return np.log(smoothed, out=smoothed)


def fit(
    matrix: Matrix, labels: Array, strengths: Iterable[float], rough: bool
) -> Iterator[NaiveBayes]:
    if matrix.min() < 0:
        raise Unfit("naive Bayes takes no negative values in sparse vectors; use logistic")
    sizes = np.bincount(labels)
    counts = (vectors.one_hot(labels, len(sizes)).T.astype(np.float64) @ matrix).tocsr()
    return (NaiveBayes(counts, sizes, alpha) for alpha in strengths)
