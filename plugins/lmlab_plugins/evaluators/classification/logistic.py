"""Multinomial logistic regression on sparse vectors. Like scikit-learn's, it minimises

    ½ ‖W‖² − C Σᵢ log softmax(xᵢ W + b)[labelᵢ]

At the minimum, W = Σᵢ xᵢᵀ aᵢ and Σᵢ aᵢ = 0, where aᵢ = C × (one-hot label − probabilities) are
the dual variables. Dual coordinate ascent (Shalev-Shwartz and Zhang 2013) improves one document's
aᵢ at a time. It needs one copy of W, where scikit-learn's L-BFGS needs over twenty.

The steps use W = Σᵢ (xᵢ − mean)ᵀ aᵢ. That has the same minimum, and reaches it much sooner when
all documents share their commonest features, as with characters.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from lmlab import Array, Matrix
from lmlab_plugins.evaluators.classification.linear import LinearClassifier
from lmlab_plugins.evaluators.classification.logistic_kernel import Documents, ascend

_ROWS_A_CALL = 4096  # Ctrl-C waits for the kernel


class Logistic(LinearClassifier):
    def __init__(self, matrix: Matrix, labels: Array) -> None:
        sizes = np.bincount(labels)
        self.matrix, self.labels = matrix.astype(np.float32, copy=False), labels
        self.mean = self.matrix.mean(axis=0)
        self.duals = np.zeros((len(labels), len(sizes)), np.float32)
        self.dual_sum = np.zeros(len(sizes))
        self.intercepts = np.log(sizes / sizes.sum()).astype(np.float32)

    def weights(self, labels: slice) -> Array:
        weights = self.matrix.T @ self.duals[:, labels]
        weights -= np.outer(self.mean, self.dual_sum[labels].astype(np.float32))
        return weights

    def optimise(self, strength: float, tolerance: float, most_passes: int) -> None:
        """Pass over the documents until the duals are within `tolerance` of what the predictions
        say they should be, relative to their size. `strength` must not fall between calls."""
        if len(self.intercepts) == 2:
            strength /= 2  # scikit-learn's C applies to the difference of the two labels' weights
        # A feature that only one document has needs no row of W, and most n-grams are such.
        is_shared = np.bincount(self.matrix.indices, minlength=len(self.mean)) > 1
        shared, squares = self.matrix[:, is_shared], self.matrix.power(2)
        overlaps, mean_norm = self.matrix @ self.mean, self.mean @ self.mean
        norms = squares.sum(axis=1) - 2 * overlaps + mean_norm
        # The intercepts move like the weights of a constant feature whose square is `pull`.
        pull = 0.02 * norms.mean() + 0.001
        documents = Documents(
            offsets=shared.indptr.astype(np.int64),
            features=shared.indices.astype(np.uint32),
            values=shared.data,
            labels=self.labels,
            norms=norms + pull,
            private_norms=squares @ (~is_shared).astype(np.float32),
            overlaps=overlaps,
            intercept_rates=pull + mean_norm - overlaps,
        )
        state = self.duals, self.dual_sum, shared.T @ self.duals, self.intercepts
        rng = np.random.default_rng(0)
        for _ in range(most_passes):
            order, error = rng.permutation(len(self.labels)), 0.0
            for first in range(0, len(order), _ROWS_A_CALL):
                error += ascend(order[first : first + _ROWS_A_CALL], documents, strength, *state)
            size = 2 * self.duals[np.arange(len(order)), self.labels].sum()
            if error + np.abs(self.dual_sum).sum() <= tolerance * size:
                break
            self.intercepts += pull * self.dual_sum  # the method of multipliers, for Σᵢ aᵢ = 0


def fit(
    matrix: Matrix, labels: Array, strengths: Iterable[float], rough: bool
) -> Iterator[Logistic]:
    """A classifier for each C, in rising order. Each goes on from the last, and overwrites it."""
    classifier = Logistic(matrix, labels)
    tolerance, most_passes = (0.03, 30) if rough else (0.003, 300)
    for strength in strengths:
        classifier.optimise(strength, tolerance, most_passes)
        yield classifier
