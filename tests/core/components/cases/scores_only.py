from dataclasses import dataclass

import numpy as np

import lmlab


@dataclass
class FittedScorer(lmlab.FittedLanguageModel):
    logs: np.ndarray

    def score(self, tokens):
        return self.logs[tokens.targets()]


@dataclass
class FittedTwoFaced(FittedScorer):
    def next_probabilities(self, contexts):
        return np.tile(np.exp(self.logs) / np.exp(self.logs).sum(), (len(contexts), 1))


class Scorer(lmlab.LanguageModel):
    """Unigram frequencies, times `scale`."""

    offers = frozenset({"line scores"})
    scale: float = 1

    def fit(self, data, context) -> FittedScorer:
        counts = np.bincount(data.train.targets(), minlength=len(data.vocabulary)) + 1e-9
        return FittedScorer(np.log(self.scale * counts / counts.sum()))


class TwoFaced(Scorer):
    def fit(self, data, context) -> FittedTwoFaced:
        return FittedTwoFaced(super().fit(data, context).logs)
