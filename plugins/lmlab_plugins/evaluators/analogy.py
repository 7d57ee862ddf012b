"""Word analogies, a is to b as c is to d (Mikolov et al. 2013). With vectors of length 1,

    answer = argmax over the words w other than a, b and c of w · (b − a + c)

The candidates are the commonest words of train, so every tokenizer searches the same ones.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from lmlab import Array, Evaluation, Matrix, Metric, Ratio, Series, Trial, vectors
from lmlab.data import Column
from lmlab_plugins.evaluators import analogy_files
from lmlab_plugins.evaluators.word_tests import WordTest

_SCORES = 1 << 22  # held at once


class Analogy(WordTest):
    """Whether differences between vectors solve analogies."""

    supply: ClassVar[str] = "analogy"
    metrics: ClassVar[Sequence[Metric]] = (
        Metric("accuracy", "higher", "Over all analogies; an uncovered one is wrong."),
        Metric("accuracy_covered", "higher", "Over the covered analogies alone."),
        Metric("coverage", "higher", "The share whose four words are candidates with vectors."),
        Metric("analogies", None, "Analogies that were read.", in_table=False),
    )

    top: int = Field(30_000, ge=4, description="How many of the commonest words are candidates.")
    a: str | None = Field(None, description="In a table, a's column: a name or a number.")
    b: str | None = Field(None, description="Likewise for b.")
    c: str | None = Field(None, description="Likewise for c.")
    d: str | None = Field(None, description="Likewise for the answer, d.")
    section: str | None = Field(None, description="The column that groups the analogies.")
    layout: Literal["bats"] | None = Field(
        None, description="With bats, each line has two words, and each two lines make an analogy."
    )

    def read(self, path: Path) -> list[list[str]]:
        if self.layout == "bats":
            return analogy_files.from_word_pairs(path, self.encoding)
        columns = [
            Column(("a", "word1"), given=self.a),
            Column(("b", "word2"), given=self.b),
            Column(("c", "word3"), given=self.c),
            Column(("d", "word4", "target", "answer"), given=self.d),
            Column(("section", "category", "type"), required=False, given=self.section),
        ]
        return analogy_files.from_rows(self.table(path), columns)

    def evaluate(self, trial: Trial) -> Evaluation:
        items, model = self.items(trial), trial.model
        words = model.words.slice(0, min(self.top, len(model.words)))
        matrix, known = model.word_vectors(words)
        spellings: dict[str, list[int]] = {}
        for row, word in enumerate(words.take(known).texts()):
            spellings.setdefault(self.key(word), []).append(row)
        asked = model.cleaning.clean_each(word for item in items for word in item[:4]).texts()
        numbers = {word: number for number, word in enumerate(dict.fromkeys(asked))}
        found = [self._rows_of(word, spellings) for word in numbers]
        most = max(map(len, found), default=0) or 1
        padded = np.array([(each * most)[:most] or [-1] * most for each in found], np.int32)
        rows = padded[[numbers[word] for word in asked]].reshape(-1, 4, most)
        covered, right = (rows >= 0).all(axis=(1, 2)), np.zeros(len(items))
        right[covered] = _solved(vectors.unit_rows(matrix[known]), rows[covered])

        ratios = {
            "accuracy": Ratio(right),
            "accuracy_covered": Ratio(right, np.where(covered, 1.0, 0.0)),
        }
        metrics = {name: ratio.value() for name, ratio in ratios.items()}
        metrics |= {"coverage": covered.mean(), "analogies": len(items)}
        sections = np.array([item[4] for item in items], object)
        points = {name: right[sections == name].mean() for name in dict.fromkeys(sections) if name}
        series = [Series("Analogies by section", "section", "accuracy", points)] if points else []
        reason = f"no analogy has its four words among the {known.sum():,} candidates with vectors"
        return Evaluation(metrics, ratios, None if covered.any() else reason, series)

    def _rows_of(self, word: str, spellings: dict[str, list[int]]) -> list[int]:
        """The candidates that count as this word. BATS writes equally good ones as `big/large`."""
        forms = [word] if self.key(word) in spellings else word.split("/")
        return [row for form in forms for row in spellings.get(self.key(form), [])]


def _solved(units: Matrix, questions: Array) -> Array:
    """`questions` is (analogies, 4, spellings): each word's rows, its commonest spelling first.
    An answer that only ties with another word is wrong."""
    solved, size = np.zeros(len(questions), np.bool_), max(_SCORES // max(units.shape[0], 1), 1)
    for start in range(0, len(questions), size):
        batch = questions[start : start + size]
        a, b, c = (units[batch[:, i, 0]] for i in range(3))
        scores, each = vectors.dense((b - a + c) @ units.T), np.arange(len(batch))[:, None]
        scores[each, batch[:, :3].reshape(len(batch), -1)] = -np.inf
        wanted = scores[each, batch[:, 3]].max(axis=1)
        scores[each, batch[:, 3]] = -np.inf
        solved[start : start + size] = wanted > scores.max(axis=1)
    return solved
