from dataclasses import dataclass
from itertools import pairwise

import numpy as np

import lmlab


@dataclass
class FittedBigram(lmlab.FittedLanguageModel):
    rows: list[dict[int, float]]

    def next_probabilities(self, contexts):
        n = len(self.rows)
        out = np.array(
            [[self.rows[c].get(x, 0) + 0.01 for x in range(n)] for c in contexts.last(1)[:, 0]]
        )
        out[:, 0] = 0
        return out / out.sum(1, keepdims=True)


class Bigram(lmlab.LanguageModel):
    """A student's bigram."""

    def fit(self, data, context) -> FittedBigram:
        rows = [{} for _ in range(len(data.vocabulary))]
        s = data.train.marked().tolist()
        for a, b in pairwise(s):
            if b:
                rows[a][b] = rows[a].get(b, 0) + 1
        return FittedBigram(rows)
