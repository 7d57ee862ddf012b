"""Log-probabilities of text by token, word and line, with unknown tokens paid for.

Where a word's first token carries the space before it, the sum of a word's token scores is not
the word's probability: the word might go on. The correction of Pimentel and Meister (2024) and
Oh and Schuler (2024) moves the probability of each boundary to the word that it closes:

    log P(word) = Σ log P(token) + log P(a boundary follows) − log P(a boundary preceded)

Where a word's last token carries the space after it, the sum needs no correction.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.base.errors import Unfit
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.data.text import Text
from lmlab.data.tokens import END, UNKNOWN, Tokens
from lmlab.data.vocabulary import Vocabulary
from lmlab.trained.speller import Speller

_CROSSES_A_SPACE = re.compile(rb"\S\s")
_JOINS_WORDS = re.compile(r"\w +\w")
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


def by_word(
    scores: Scores, text: Text, model: FittedLanguageModel, vocabulary: Vocabulary
) -> Array:
    """The log-probability of each word of each line and then of that line's end, for tokens
    that spell `text` exactly. A line's values add up to its score."""
    if vocabulary.spacing == "between":
        return scores.total
    tokens = scores.tokens
    # Tokens that mark the ends of words spell one more space than the line has, after its last.
    marks_word_ends = bool((vocabulary.decode(tokens).lengths > text.lines.lengths).any())
    _refuse_crossing(vocabulary, tokens, marks_word_ends)
    line = ragged.row_of(tokens.offsets)
    # A token belongs to the first word that stops after it starts; spaces after the last word
    # of a line belong to the line's end.
    starts = text.lines.offsets[line] + vocabulary.spans(tokens)[:, 0]
    word = np.searchsorted(text.word_spans()[1], starts, "right")
    ends = text.word_offsets[1:] + np.arange(len(text))
    owner = np.insert(word + line, tokens.offsets[1:], ends)
    values = np.bincount(owner, scores.total, len(text.word_ids) + len(text))
    if marks_word_ends:
        return values

    boundary = _begins_with_space(vocabulary.pieces)
    boundary[END] = True
    opens = np.append(False, owner[1:] != owner[:-1])
    opens[tokens.prediction_offsets[:-1]] = False  # nothing precedes the first word
    if text.has_line_breaks:  # a line break is complete, whatever follows it
        is_break = np.insert(text.word_ids == text.lexicon.line_break, text.word_offsets[1:], False)
        opens[1:] &= ~is_break[owner[:-1]]
    at = np.flatnonzero(opens)
    masses = model.mass(tokens, boundary, at)
    if len(tokens.unknown):  # an unknown token is a boundary where its text turned out to be one
        unknown = np.flatnonzero(tokens.targets() == UNKNOWN)
        opening = np.isin(at, unknown[_begins_with_space(tokens.unknown)])
        masses[opening] += np.exp(scores.predicted[at[opening]])
    with np.errstate(divide="ignore", invalid="ignore"):
        values[owner[at - 1]] += np.log(masses)
        values[owner[at]] -= np.log(masses)
    return np.where(np.isnan(values), -np.inf, values)


def _refuse_crossing(vocabulary: Vocabulary, tokens: Tokens, marks_word_ends: bool) -> None:
    """A piece that joins two words takes probability from the first even where it isn't used.
    Others that cross a space, such as a semicolon with a line break, count only where used."""
    for index, piece in enumerate(vocabulary.pieces):
        if _CROSSES_A_SPACE.search(piece.removesuffix(b" ") if marks_word_ends else piece):
            text = piece.decode(errors="replace")
            if _JOINS_WORDS.search(text) or index in tokens.ids:
                raise Unfit(f"words can't be scored, since tokens cross spaces, such as {text!r}")


def _begins_with_space(pieces: Strings) -> Array:
    first = np.append(pieces.data, np.uint8(0))[pieces.offsets[:-1]]
    return (pieces.lengths > 0) & np.isin(first, list(b" \t\n\v\f\r"))
