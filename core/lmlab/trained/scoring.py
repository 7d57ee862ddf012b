"""Log-probabilities of text by token and line, with unknown tokens paid for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.data.tokens import UNKNOWN, Tokens
from lmlab.trained.speller import Speller

_RUN = 1 << 18  # predictions


class Run(NamedTuple):
    """Consecutive predictions. Every array has one value for each of them."""

    lines: Array
    targets: Array
    predicted: Array
    spelling: Array
    unknown: Strings
    """The text of each unknown token among the targets."""


def in_runs(model: FittedLanguageModel, speller: Speller, tokens: Tokens) -> Iterator[Run]:
    if not len(tokens):
        return
    firsts, spelled = range(0, tokens.predictions, _RUN), 0
    for first, scores in zip(firsts, model.score_in_runs(tokens, _RUN), strict=True):
        part = tokens.excerpt(first, first + _RUN)
        targets, predicted = part.targets()[:_RUN], np.asarray(scores, np.float64)
        if predicted.shape != targets.shape:
            raise ValueError("score() must give one value for each token and each line's end")
        is_unknown, spelling = targets == UNKNOWN, np.zeros(len(targets))
        stop = min(spelled + int(is_unknown.sum()), len(tokens.unknown))
        unknown, spelled = tokens.unknown.slice(spelled, stop), stop
        if len(unknown):
            spelling[is_unknown] = speller.score(unknown)
        first_line = np.searchsorted(tokens.prediction_offsets, first, "right") - 1
        lines = first_line + ragged.row_of(part.prediction_offsets)[:_RUN]
        yield Run(lines, targets, predicted, spelling, unknown)


def by_line(runs: Iterable[Run], lines: int) -> Array:
    """The log-probability of each line."""
    sums = np.zeros(lines)
    for run in runs:
        first, last = run.lines[[0, -1]]
        offsets = np.searchsorted(run.lines, np.arange(first, last + 2))
        sums[first : last + 1] += ragged.row_sums(run.predicted + run.spelling, offsets)
    return sums


@dataclass(frozen=True, eq=False)
class Scores:
    """Natural log-probabilities, one for each prediction: each token and each line's end."""

    tokens: Tokens
    predicted: Array
    spelling: Array
    """What spelling out an unknown token adds; 0 for the others."""

    @classmethod
    def of(cls, model: FittedLanguageModel, speller: Speller, tokens: Tokens) -> "Scores":
        predicted, spelling = np.empty((2, tokens.predictions))
        for index, run in enumerate(in_runs(model, speller, tokens)):
            place = slice(index * _RUN, (index + 1) * _RUN)
            predicted[place], spelling[place] = run.predicted, run.spelling
        return cls(tokens, predicted, spelling)

    @property
    def total(self) -> Array:
        return self.predicted + self.spelling

    def by_line(self, values: Array | None = None) -> Array:
        """Each line's sum of `total`, or of other values by prediction."""
        values = self.total if values is None else values
        return ragged.row_sums(values, self.tokens.prediction_offsets)
