from dataclasses import dataclass

import numpy as np

import lmlab


@dataclass
class FittedCounts(lmlab.FittedLanguageModel):
    counts: np.ndarray

    def next_probabilities(self, contexts):
        return np.tile(self.counts / self.counts.max(), (len(contexts), 1))  # max for sum


class Counts(lmlab.LanguageModel):
    """Wrong normaliser."""

    def fit(self, data, context) -> FittedCounts:
        return FittedCounts(
            np.sqrt(
                np.sqrt(np.bincount(data.train.targets(), minlength=len(data.vocabulary)) + 1.0)
            )
        )
