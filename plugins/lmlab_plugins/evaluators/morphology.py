"""How well a tokenizer's cuts inside words match the boundaries between morphemes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

import lmlab
from lmlab import (
    Array,
    Evaluation,
    Metric,
    Ratio,
    Strings,
    Text,
    TrainedModel,
    Trial,
    ragged,
)
from lmlab.data import Column, Table

_WORD = ("word", "full_word", "wordform")
_MORPHEMES = ("morphemes", "segments", "segmentation")
_MORPHSCORE = (("pt1", "rest"), ("preceding_part", "stem", "following_part"))  # versions 1 and 2
_MARK = " @@"


class Morphology(lmlab.DataEvaluator):
    """Boundary precision, recall and F1 over all words, each cut as it is after a space. Words
    whose morphemes don't join to them are counted and left out, for every tokenizer alike."""

    supply: ClassVar[str] = "morphology"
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
    word: str | None = Field(None, description="The word's column: a name or a number.")
    morphemes: str | None = Field(
        None, description="The morphemes' column, or several in order with commas between."
    )
    separator: str = Field(_MARK, min_length=1, description="What parts the morphemes in a cell.")

    def read(self, path: Path) -> list[tuple[str, str]]:
        table, rows = self.table(path, spaces=False), []
        columns = self._columns(table)
        for _, (word, *cells) in table.rows(columns, ordered=True, starts_with_item=self._is_gold):
            parts = (part.strip() for cell in cells for part in (cell or "").split(self.separator))
            rows.append(((word or "").strip(), _MARK.join(filter(None, parts))))
        if rows and not any(_MARK in cut and _joins(word, cut) for word, cut in rows):
            raise table.refusal(
                "has no word with two or more morphemes that join to it",
                "choose the columns with word=N:morphemes=N, and what parts the morphemes with "
                "separator=",
            )
        return rows

    def evaluate(self, trial: Trial) -> Evaluation:
        rows = self.items(trial)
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

    def _columns(self, table: Table) -> list[Column]:
        word = Column(_WORD, given=self.word)
        if self.morphemes:
            return [word, *(Column(_MORPHEMES, given=part) for part in self.morphemes.split(","))]
        for headings in _MORPHSCORE:
            if table.has(columns := [word, *(Column((heading,)) for heading in headings)]):
                return columns
        columns = [word, Column(_MORPHEMES)]
        if self.word or table.has(columns):
            return columns
        # SIGMORPHON's files may end each row with a category, such as 110.
        if table.width == 3 and all(re.fullmatch("[01]{3}", row[-1]) for row in table.head):
            return [Column(_WORD, given="1"), Column(_MORPHEMES, given="2")]
        if table.width == 4 and any("|" in row[-1] for row in table.head):
            remedy = "for MorphyNet's inflections, give 'word=2:morphemes=4:separator=|'"
            raise table.refusal("has four columns and no known headings", remedy)
        return columns

    def _is_gold(self, rows: list[list[str]]) -> bool:
        """Whether the first row is a word and its morphemes, and so no header."""
        word, *cells = rows[0]
        return self.separator in cells[0] or "".join(cells) == word or cells[0] == "-"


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
