"""Minimal pairs from a file, such as BLiMP's (Warstadt et al. 2020)."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

import lmlab
from lmlab import Capability, Evaluation, InputError, Metric, Trial
from lmlab.data import TABLE_SUFFIXES, Column, format_suffix, is_about_data
from lmlab_plugins.evaluators import minimal_pairs, pair_files
from lmlab_plugins.evaluators.pair_files import Pair


class Pairs(lmlab.DataEvaluator):
    """Whether a model prefers the good sentence of each pair, overall and by paradigm."""

    needs: ClassVar[frozenset[Capability]] = frozenset({"line scores"})
    metrics: ClassVar[Sequence[Metric]] = (
        minimal_pairs.ACCURACY,
        minimal_pairs.TIE_RATE,
        Metric("pairs", None, "How many were scored."),
    )

    data: Path = Field(
        description="BLiMP's JSONL, a table of good and bad sentences, or a folder of those."
    )
    good: str | None = Field(None, description="The good sentence's column: a name or a number.")
    bad: str | None = Field(None, description="The bad sentence's column.")
    paradigm: str | None = Field(None, description="The column that groups the pairs.")
    sentence: str | None = Field(None, description="With one sentence a row, its column.")
    label: str | None = Field(None, description="With one sentence a row, the True/False column.")
    layout: Literal["good-bad", "bad-good"] | None = Field(
        None, description="For text with one sentence a line: the order of each two lines."
    )
    end: bool | None = Field(
        None,
        description="Whether the end mark is scored after each sentence; by default, unless the "
        "model was trained on documents.",
    )

    def files(self) -> list[Path]:
        if not self.data.is_dir():
            return [self.data]
        visible = [path for path in sorted(self.data.glob("[!.~]*")) if not is_about_data(path)]
        return [path for path in visible if format_suffix(path) in (*TABLE_SUFFIXES, ".txt")]

    def read(self, path: Path) -> list[Pair]:
        layouts = [self.good or self.bad, self.sentence or self.label, self.layout]
        if sum(map(bool, layouts)) > 1:
            raise InputError("pairs takes only one of good=:bad=, sentence=:label= and layout=")
        return [
            (good, bad, paradigm or file.name.partition(".")[0])
            for file in self.files()
            for good, bad, paradigm in self._read_file(file)
        ]

    def evaluate(self, trial: Trial) -> Evaluation:
        good, bad, paradigms = zip(*self.items(trial), strict=True)
        credit = minimal_pairs.judge(trial, good, bad, self.end)
        items = minimal_pairs.overall(credit)
        metrics = {name: item.value() for name, item in items.items()} | {"pairs": len(credit)}
        names, which = np.unique(paradigms, return_inverse=True)
        accuracies = np.bincount(which, credit) / np.bincount(which)
        by_paradigm = dict(zip(names.tolist(), accuracies.tolist(), strict=True))
        return Evaluation(metrics, items, details={"accuracy_by_paradigm": by_paradigm})

    def _read_file(self, path: Path) -> Iterator[Pair]:
        if self.layout:
            return pair_files.alternating(path, self.encoding, self.layout == "good-bad")
        table = self.table(path, spaces=False)
        paradigm = Column(pair_files.PARADIGM, required=False, given=self.paradigm)
        if self.sentence or self.label:
            sentence = Column(("sentence",), given=self.sentence)
            label = Column(("label",), given=self.label)
            return pair_files.labelled(table, [sentence, label, paradigm])
        good, bad = Column(pair_files.GOOD, given=self.good), Column(pair_files.BAD, given=self.bad)
        return pair_files.in_columns(table, [good, bad, paradigm])
