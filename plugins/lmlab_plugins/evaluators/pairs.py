"""Minimal pairs from a file, such as BLiMP's (Warstadt et al. 2020)."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

import lmlab
from lmlab import Capability, Evaluation, InputError, Metric, Trial
from lmlab.data import TABLE_SUFFIXES, Column, Encoding, format_suffix, read_table
from lmlab_plugins.evaluators import minimal_pairs

_COLUMNS = (
    Column(("sentence_good", "good", "grammatical", "acceptable", "correct")),
    Column(("sentence_bad", "bad", "ungrammatical", "unacceptable", "incorrect")),
    Column(("UID", "paradigm"), required=False),
)


class Pairs(lmlab.Evaluator):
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
    encoding: Encoding = "utf-8"

    def files(self) -> list[Path]:
        if not self.data.is_dir():
            return [self.data]
        visible = sorted(self.data.glob("[!.]*"))
        return [path for path in visible if format_suffix(path) in TABLE_SUFFIXES]

    def check(self) -> None:
        super().check()
        if not sum(1 for _ in self._rows()):
            raise InputError(f"{self.data} has no pairs")

    def evaluate(self, trial: Trial) -> Evaluation:
        good, bad, paradigms = zip(*self._rows(), strict=True)
        credit = minimal_pairs.judge(trial, good, bad)
        items = minimal_pairs.overall(credit)
        metrics = {name: item.value() for name, item in items.items()} | {"pairs": len(credit)}
        names, which = np.unique(paradigms, return_inverse=True)
        accuracies = np.bincount(which, credit) / np.bincount(which)
        by_paradigm = dict(zip(names.tolist(), accuracies.tolist(), strict=True))
        return Evaluation(metrics, items, details={"accuracy_by_paradigm": by_paradigm})

    def _rows(self) -> Iterator[tuple[str, str, str]]:
        for path in self.files():
            name = path.name.partition(".")[0]
            for line, cells in read_table(path, _COLUMNS, self.encoding, ordered=True):
                good, bad, paradigm = ((cell or "").strip() for cell in cells)
                if not (good and bad):
                    raise InputError(f"{path}, line {line}: a sentence of the pair is missing")
                yield good, bad, paradigm or name
