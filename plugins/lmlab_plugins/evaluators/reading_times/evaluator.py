"""The psychometric predictive power of surprisal (Goodkind and Bicknell 2018; Wilcox et al. 2020).

baseline:  timeₜ ~ position + controls + Σₖ (lengthₜ₋ₖ + log frequencyₜ₋ₖ),  k = 0 … spillover
model:     timeₜ ~ baseline + Σₖ surprisalₜ₋ₖ

delta_log_likelihood = the mean over held-out words of log P(time | model) − log P(time | baseline)
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

import lmlab
from lmlab import (
    Array,
    Capability,
    Evaluation,
    InputError,
    Lexicon,
    Metric,
    Ratio,
    Text,
    Trial,
    ragged,
)
from lmlab.data import Column, Passage, PassageColumns, describe_gaps, number_in
from lmlab_plugins.evaluators.reading_times import frequency, regression

_TIMES = ("time", "RT", "reading_time")
_MEAN_TIMES = ("time", "meanItemRT", "mean_RT")
_MISSING = {"", "na", "n/a", "nan", "null", "none", "."}
_BLOCKS = 2 * regression.FOLDS
_WORDS_A_PREDICTOR = 5  # at least


class Timed(NamedTuple):
    passage: Passage
    values: Array
    """(regions, 1 + controls): the mean time and controls; NaN where there is none."""


class ReadingTimes(lmlab.DataEvaluator, PassageColumns):
    """How much a model's surprisal adds to word length, frequency and position in predicting
    reading times."""

    needs: ClassVar[frozenset[Capability]] = frozenset({"next-token distributions"})
    metrics: ClassVar[Sequence[Metric]] = (
        Metric(
            "delta_log_likelihood", "higher", "Nats gained over the baseline, per held-out word."
        ),
        Metric("ms_per_bit", None, "Time added by a bit of surprisal, with its spillover."),
        Metric("bits_per_word", "lower", "The mean surprisal of the words that count."),
        Metric("words", None, "Words or regions in the regression.", False),
        Metric("words_left_out", None, "Those with no time, or too few words before them.", False),
    )

    data: Path = Field(description="A table with a word or region and its time in each row.")
    time: str | None = Field(None, description="The column of reading times, in milliseconds.")
    controls: tuple[str, ...] = Field((), description="More columns of numbers for the baseline.")
    spillover: int = Field(2, ge=0, le=10, description="How many words before also have an effect.")
    marginal: bool = Field(
        False, description="Sum over all tokenizations in every cell, not only where tokens cross."
    )
    mismatch: Literal["refuse", "note"] = Field(
        "refuse", description="What to do if the words are written otherwise than in train."
    )

    def read(self, path: Path) -> list[Timed]:
        table = self.table(path, spaces=False)
        # Natural Stories has each participant's time and their mean side by side.
        time = Column(_TIMES if table.has([Column(_TIMES)]) else _MEAN_TIMES, given=self.time)
        measures = [time, *(Column(("controls",), given=name) for name in self.controls)]
        found, passages = self.read_passages(table, measures)
        values = np.empty((len(found.rows), len(measures)))
        for column, index in enumerate(found.indices[-len(measures) :]):
            values[:, column] = [number_in(cells[index]) for _, cells in found.rows]
            for row in np.flatnonzero(~np.isfinite(values[:, column])):
                line, cells = found.rows[row]
                if cells[index].strip().lower() not in _MISSING:
                    cell = f"{found.headings[index]} is {cells[index]!r}"
                    raise InputError(f"{path}, line {line}: {cell}, where a number is needed")
        timed = [Timed(passage, _means(passage, values)) for passage in passages]
        self._check_size(timed)
        return timed

    def evaluate(self, trial: Trial) -> Evaluation:
        model, timed = trial.model, self.items(trial)
        passages, counted = [one.passage.texts for one in timed], self._counted(timed)
        metrics: dict[str, float | None] = dict.fromkeys(metric.name for metric in self.metrics)
        metrics |= {"words": int(counted.sum()), "words_left_out": int((~counted).sum())}
        regions = model.cleaning.clean_each(text for texts in passages for text in texts).texts()
        counts, words = frequency.counts(regions, _frequency_source(trial))
        mismatch, misleads = _mismatch(trial, model.join(passages, self.join), counts)
        if misleads and self.mismatch == "refuse":
            return Evaluation(metrics, reason=f"{mismatch}; mismatch=note ranks it all the same")

        scores, offsets = model.score_regions(passages, self.join, self.marginal)
        bits = np.delete(scores, offsets[1:] - 1) / -math.log(2)
        surprisals = self._with_spillover(bits, counted)
        if not np.isfinite(surprisals).all():
            return Evaluation(metrics, reason="the model gives some words no probability")
        times, *controls = np.concatenate([one.values for one in timed])[counted].T
        positions = np.concatenate([np.arange(len(texts)) + 1 for texts in passages])[counted]
        lengths = self._with_spillover(np.array(list(map(len, regions))), counted)
        frequencies = self._with_spillover(ragged.row_sums(np.log(counts + 1), words), counted)
        baseline = np.column_stack(
            [np.ones(len(times)), positions, *controls, lengths, frequencies]
        )
        full, blocks = np.column_stack([baseline, surprisals]), regression.runs(len(times), _BLOCKS)
        with_it, without = (regression.held_out_log_likelihood(x, times) for x in (full, baseline))
        items = {
            "delta_log_likelihood": Ratio(
                ragged.row_sums(with_it - without, blocks), np.diff(blocks)
            ),
            "ms_per_bit": regression.summed_slope(full, times, self.spillover + 1, blocks),
            "bits_per_word": Ratio(ragged.row_sums(surprisals[:, 0], blocks), np.diff(blocks)),
        }
        metrics |= {name: item.value() for name, item in items.items()}
        notes = filter(None, [mismatch, describe_gaps([one.passage for one in timed])])
        details = {"baseline_log_likelihood": without.mean()}
        return Evaluation(metrics, items, "; ".join(notes) or None, details=details)

    def _counted(self, timed: Sequence[Timed]) -> Array:
        """Which regions are in the regression. The table alone decides, so all cells agree."""
        counted = []
        for passage, values in timed:
            before = 0  # regions since the passage began, or since a gap in it
            for region, row in zip(passage.regions, values.tolist(), strict=True):
                before = 0 if region.after_gap else before
                counted.append(all(map(math.isfinite, row)) and before >= self.spillover)
                before += 1
        return np.array(counted, np.bool_)

    def _with_spillover(self, values: Array, counted: Array) -> Array:
        """(counted regions, 1 + spillover): each one's value, and those of the ones before it."""
        return values[np.flatnonzero(counted)[:, None] - np.arange(self.spillover + 1)]

    def _check_size(self, timed: Sequence[Timed]) -> None:
        counted = self._counted(timed)
        least = _WORDS_A_PREDICTOR * (2 + len(self.controls) + 3 * (self.spillover + 1))
        if counted.sum() < least:
            found = f"{counted.sum()} of its {len(counted)} words have a time and {self.spillover}"
            raise InputError(
                f"{self.data}: {found} words before them; the regression needs {least}"
            )
        if not np.ptp(np.concatenate([one.values[:, 0] for one in timed])[counted]):
            raise InputError(f"{self.data}: every time is the same; choose their column with time=")


def _frequency_source(trial: Trial) -> Lexicon:
    """The words of the training text. In a run, that is the corpus's train for every cell."""
    model, train = trial.model, trial.splits.train
    is_pretrained = model.config.model and not model.config.model.needs_training
    return train.lexicon if is_pretrained and train else model.lexicon


def _mismatch(trial: Trial, text: Text, counts: Array) -> tuple[str | None, bool]:
    """How the text is unlike train, and whether that makes the gain misleading. Words of another
    domain only make it smaller."""
    model, train = trial.model, trial.splits.train
    is_own_corpus = train and np.array_equal(model.lexicon.counts, train.lexicon.counts)
    found = model.find_mismatch(text, trial.splits.valid if is_own_corpus else None)
    if not (found and found.in_writing) and (share := np.mean(counts == 0)) > 0.5:
        lacking = f"the corpus lacks {share:.0%} of these words, so the baseline has no frequencies"
        return f"{lacking}; give -c a large one in their language", True
    return found or (None, False)


def _means(passage: Passage, values: Array) -> Array:
    """Of each region's rows, without those that lack the time or a control."""
    rows = values[[row for region in passage.regions for row in region.rows]]
    offsets = ragged.offsets_of([len(region.rows) for region in passage.regions])
    whole = np.isfinite(rows).all(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        sums = np.add.reduceat(np.where(whole, rows, 0), offsets[:-1])
        return sums / np.add.reduceat(whole, offsets[:-1], dtype=np.float64)
