"""Word analogies, a is to b as c is to d (Mikolov et al. 2013). With vectors of length 1,

    answer = argmax over the words w other than a, b and c of w · (b − a + c)

The candidates are the commonest words of train, so every tokenizer searches the same ones.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from lmlab import Array, Evaluation, InputError, Matrix, Metric, Ratio, Series, Trial, vectors
from lmlab.data import TABLE_SUFFIXES, Column, format_suffix, read_lines, read_table
from lmlab_plugins.evaluators.word_tests import Items, WordTest

_COLUMNS = (
    *(Column((name, f"word{number}")) for number, name in enumerate("abcd", 1)),
    Column(("section", "category"), required=False),
)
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

    def read(self, path: Path) -> Items:
        if format_suffix(path) in TABLE_SUFFIXES:
            table = read_table(path, _COLUMNS, self.encoding, ordered=True)
            rows = [(line, [(cell or "").strip() for cell in cells]) for line, cells in table]
        else:
            rows, section = [], ""
            for line, text in enumerate(read_lines(path, self.encoding), 1):
                words = [word.decode() for word in text.encode().split()]
                if words and words[0].startswith(":"):
                    section = text.strip()[1:].strip()
                elif words and words[0] != "#":
                    rows.append((line, [*words, section]))
        for line, cells in rows:
            if len(cells) != 5 or not all(cells[:4]):
                found = sum(map(bool, cells[:-1]))
                raise InputError(f"{path}, line {line}: an analogy has four words, not {found}")
        return [cells for _, cells in rows]

    def evaluate(self, trial: Trial) -> Evaluation:
        items, model = self.items(trial), trial.model
        words = model.words.slice(0, min(self.top, len(model.words)))
        matrix, known = model.word_vectors(words)
        spellings: dict[str, list[int]] = {}
        for row, word in enumerate(words.take(known).texts()):
            spellings.setdefault(self.key(word), []).append(row)
        asked = model.cleaning.clean_each(word for item in items for word in item[:4]).texts()
        found = [spellings.get(self.key(word), []) for word in asked]
        most = max(map(len, found), default=0) or 1
        rows = np.array([(each * most)[:most] or [-1] * most for each in found]).reshape(
            -1, 4, most
        )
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
