"""Word similarity: Spearman's correlation between the cosines of word pairs and their ratings."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from lmlab import Evaluation, InputError, Metric, RankCorrelation, Trial, vectors
from lmlab.data import Column, number_in
from lmlab_plugins.evaluators.word_tests import WordTest

_WORD_1 = ("word1", "w1", "word_a", "first")
_WORD_2 = ("word2", "w2", "word_b", "second")
_SCORE = ("score", "similarity", "sim", "relatedness", "rating", "human (mean)", "simlex999")


class Similarity(WordTest):
    """Whether words that people rate as similar have similar vectors."""

    supply: ClassVar[str] = "similarity"
    metrics: ClassVar[Sequence[Metric]] = (
        Metric("spearman", "higher", "Over all pairs; an uncovered one has similarity 0."),
        Metric("spearman_covered", "higher", "Over the covered pairs alone."),
        Metric("coverage", "higher", "The share of pairs whose two words have vectors."),
        Metric("words_in_train", None, "The share of the distinct test words that train has."),
        Metric("pairs", None, "Pairs that were read.", in_table=False),
    )

    word1: str | None = Field(None, description="The first word's column: a name or a number.")
    word2: str | None = Field(None, description="The second word's column.")
    score: str | None = Field(
        None, description="The rating's column, or several with commas between, for their mean."
    )

    def read(self, path: Path) -> list[tuple[str, str, float]]:
        columns = [Column(_WORD_1, given=self.word1), Column(_WORD_2, given=self.word2)]
        scores = self.score.split(",") if self.score else [None]
        columns += [Column(_SCORE, given=given) for given in scores]
        table, pairs = self.table(path), []
        # Rare Words has no header, and ends each row with a varying number of single ratings.
        ragged = self.score is not None and not table.has(columns)
        rows = table.rows(columns, ordered=True, starts_with_item=_starts_with_pair, ragged=ragged)
        for line, cells in rows:
            first, second, *typed = ((cell or "").strip() for cell in cells)
            rating = sum(map(number_in, typed)) / len(typed)
            if not (first and second and math.isfinite(rating)):
                found = f"expected two words and a number, not {[first, second, *typed]}"
                remedy = "correct it, or choose other columns with word1=, word2= and score="
                raise InputError(f"{path}, line {line}: {found}; {remedy}")
            pairs.append((first, second, rating))
        return pairs

    def evaluate(self, trial: Trial) -> Evaluation:
        pairs, model = self.items(trial), trial.model
        words = model.cleaning.clean_each(word for pair in pairs for word in pair[:2]).texts()
        commonest = {self.key(word): word for word in reversed(model.words.texts())}
        words = [commonest.get(self.key(word), word) for word in words]
        unseen = sorted({word for word in words if self.key(word) not in commonest})
        in_train = 1 - len(unseen) / len(set(words))
        matrix, known = model.word_vectors(words)
        units, covered = vectors.unit_rows(matrix.astype(np.float64)), known[::2] & known[1::2]
        # Rounded, so that cosines which differ only by rounding are ties.
        cosines = np.round((units[::2] * units[1::2]).sum(axis=1), 12) * covered
        ratings = np.array([float(pair[2]) for pair in pairs])
        metrics = {"coverage": covered.mean(), "words_in_train": in_train, "pairs": len(pairs)}
        details = {"unknown_words": sorted({words[i] for i in np.flatnonzero(~known)})[:100]}
        if covered.sum() < 3:
            found = f"of {len(pairs)} pairs read, {len(pairs) - covered.sum()} have an unknown word"
            metrics = {"spearman": None, "spearman_covered": None, **metrics}
            return Evaluation(metrics, reason=f"{found}; a correlation needs 3", details=details)
        items = {
            "spearman": RankCorrelation(cosines, ratings),
            "spearman_covered": RankCorrelation(cosines[covered], ratings[covered]),
        }
        metrics = {name: columns.value() for name, columns in items.items()} | metrics
        reason = None
        if math.isnan(metrics["spearman_covered"]):
            same = "rating" if np.ptp(ratings[covered]) == 0 else "cosine"
            reason = f"every covered pair has the same {same}, so there is no correlation"
        elif in_train < 0.5:
            reason = f"train has only {in_train:.0%} of the test words; it lacks {unseen[0]!r}"
        return Evaluation(metrics, items, reason, details=details)


def _starts_with_pair(rows: list[list[str]]) -> bool:
    """With no number in any row, the column is the wrong one, which gets its own message."""
    first, *rest = (math.isfinite(number_in(cells[2])) for cells in rows)
    return first or not any(rest)
