"""How well a tokenizer's cuts inside words match the boundaries between morphemes."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

import lmlab
from lmlab import (
    Array,
    Corpus,
    Evaluation,
    InputError,
    Metric,
    Ratio,
    Strings,
    Text,
    TrainedModel,
    Trial,
    ragged,
)
from lmlab.data import Column, Encoding, read_table

_COLUMNS = (
    Column(("word", "full_word")),
    Column(("morphemes", "segments", "segmentation", "pt1")),
    Column(("rest",), required=False),
)
_MARK = " @@"


class Morphology(lmlab.Evaluator):
    """Boundary precision, recall and F1 over all words, each cut as it is after a space. Words
    whose morphemes don't join to them are counted and left out, for every tokenizer alike."""

    metrics: ClassVar[Sequence[Metric]] = (
        Metric("f1", "higher", "The harmonic mean of precision and recall."),
        Metric("precision", "higher", "The share of cuts that are morpheme boundaries."),
        Metric("recall", "higher", "The share of morpheme boundaries that are cut."),
        Metric("words", None, "How many words were scored.", False),
        Metric("unjoinable", None, "Words whose morphemes don't join to them.", False),
    )

    data: Path | None = Field(
        None,
        description="Gold morphemes: SIGMORPHON's `word<tab>walk @@ed`, or MorphScore's CSV. "
        "By default the corpus's own.",
    )
    encoding: Encoding = "utf-8"

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        if self.data or "morphology" in corpus.supplies:
            return None
        return "the corpus has no gold morphemes; give morphology:data=PATH"

    def check(self) -> None:
        super().check()
        if self.data and not any(_joins(*row) for row in self._read(self.data)):
            raise InputError(f"{self.data} has no word whose morphemes join to it")

    def evaluate(self, trial: Trial) -> Evaluation:
        rows = self._read(self.data) if self.data else trial.corpus.supply("morphology")
        cleaned = (trial.model.cleaning.clean_each(column) for column in zip(*rows, strict=True))
        pairs = zip(*(column.texts() for column in cleaned), strict=True)
        usable = [(word, cut) for word, cut in pairs if _joins(word, cut)]
        words = Strings.of(word for word, _ in usable)
        morphemes = Strings.of(part for _, cut in usable for part in cut.split(_MARK))
        gold, found = _inside(words, morphemes.offsets), _inside(words, _cuts(trial.model, words))
        right, gold, found = (
            ragged.row_sums(m, words.offsets) for m in (gold & found, gold, found)
        )
        items = {
            "f1": Ratio(2 * right, gold + found),
            "precision": Ratio(right, found),
            "recall": Ratio(right, gold),
        }
        left_out = len(rows) - len(usable)
        metrics = {name: item.value() for name, item in items.items()}
        notes = [] if found.any() else ["it cuts no word, so it has no precision"]
        if left_out:
            notes.append(f"the morphemes of {left_out:,} of {len(rows):,} words don't join to them")
        metrics |= {"words": len(usable), "unjoinable": left_out}
        return Evaluation(metrics, items, "; ".join(notes) or None)

    def _read(self, path: Path) -> list[Sequence[str]]:
        table = read_table(path, _COLUMNS, self.encoding, ordered=True)
        return [
            (
                (word or "").strip(),
                _MARK.join(filter(None, (part and part.strip() for part in parts))),
            )
            for _, (word, *parts) in table
        ]


def _joins(word: str, cut: str) -> bool:
    return bool(word) and cut.replace(_MARK, "") == word


def _cuts(model: TrainedModel, words: Strings) -> Array:
    """Where tokens stop, as offsets into `words.data`."""
    space = model.vocabulary.spacing == "none"  # the others put one before a line themselves
    text = Text.of(words.prefixed(b" ") if space else words)
    tokens = model.encode(text)
    stops = np.maximum(model.tokenizer.spans(text, tokens)[:, 1] - space, 0)
    return stops + words.offsets[ragged.row_of(tokens.offsets)]


def _inside(words: Strings, offsets: Array) -> Array:
    """For each byte, whether one of these boundaries lies before it, away from a word's edges."""
    before = np.zeros(len(words.data) + 1, np.bool_)
    before[offsets] = True
    spaces = np.flatnonzero(words.data == 32)
    before[np.concatenate([words.offsets, spaces, spaces + 1])] = False
    return before[:-1]
