"""Does a model prefer a line to the same line with two neighbouring words swapped?

Whole lines of the same bytes are compared, so the result is fair to every tokenizer, and it
needs no data beyond the corpus.
"""

from itertools import islice, pairwise

import numpy as np
from pydantic import Field

from lmlab import Evaluation, Evaluator, Metric, Ratio, Trial


class WordOrder(Evaluator):
    """How often a line scores above itself with two neighbouring words swapped."""

    needs = frozenset({"line scores"})
    metrics = (
        Metric("accuracy", "higher", "The share of lines that win; a tie is worth half."),
        Metric("ties", None, "The share of lines that score the same either way."),
    )

    lines: int = Field(5000, ge=1, description="Use at most this many lines.")

    def evaluate(self, trial: Trial) -> Evaluation:
        rng = np.random.default_rng(0)  # not the cell's seed: all cells must get the same pairs
        originals, swapped = [], []
        for line in islice(trial.text, self.lines):
            words = line.split(" ")
            if places := [i for i, (a, b) in enumerate(pairwise(words)) if a and b and a != b]:
                i = places[rng.integers(len(places))]
                words[i : i + 2] = words[i + 1], words[i]
                originals.append(line)
                swapped.append(" ".join(words))
        left_out = min(self.lines, len(trial.text)) - len(originals)
        note = f"lines with no two words to swap: {left_out}" if left_out else None
        if not originals:
            return Evaluation({"accuracy": None, "ties": None}, reason=note)
        good, bad = trial.model.score(originals), trial.model.score(swapped)
        ties = np.isclose(good, bad, rtol=1e-9)
        wins = np.where(ties, 0.5, good > bad)
        metrics = {"accuracy": wins.mean(), "ties": ties.mean()}
        return Evaluation(metrics, {"accuracy": Ratio(wins)}, note)
