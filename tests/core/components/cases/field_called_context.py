from dataclasses import dataclass

import numpy as np

import lmlab


@dataclass
class FittedWin(lmlab.FittedLanguageModel):
    size: int
    context: int

    def next_probabilities(self, contexts):
        contexts.last(self.context)
        out = np.full((len(contexts), self.size), 1 / (self.size - 1))
        out[:, 0] = 0
        return out


class Win(lmlab.LanguageModel):
    """Has a context length."""

    def fit(self, data, context) -> FittedWin:
        return FittedWin(len(data.vocabulary), 2)
