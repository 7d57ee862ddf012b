"""Word similarity: Spearman's correlation between the cosines of word pairs and their ratings."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from lmlab import Evaluation, InputError, Metric, RankCorrelation, Trial, vectors
from lmlab.data import Column, read_table
from lmlab_plugins.evaluators.word_tests import Items, WordTest

_COLUMNS = (
    Column(("word1", "w1", "word_a", "first")),
    Column(("word2", "w2", "word_b", "second")),
    Column(("score", "similarity", "sim", "rating", "human (mean)", "simlex999")),
)


class Similarity(WordTest):
    """Whether words that people rate as similar have similar vectors."""

    supply: ClassVar[str] = "similarity"
    metrics: ClassVar[Sequence[Metric]] = (
        Metric("spearman", "higher", "Over all pairs; an uncovered one has similarity 0."),
        Metric("spearman_covered", "higher", "Over the covered pairs alone."),
        Metric("coverage", "higher", "The share of pairs whose two words have vectors."),
        Metric("pairs", None, "Pairs that were read.", in_table=False),
    )

    def read(self, path: Path) -> Items:
        pairs = []
        for index, (line, cells) in enumerate(
            read_table(path, _COLUMNS, self.encoding, ordered=True)
        ):
            first, second, score = ((cell or "").strip() for cell in cells)
            number = score.replace(",", ".").replace("−", "-")
            if first and second and _is_finite(number):
                pairs.append((first, second, number))
            elif index or not _is_heading(score):
                found = f"expected two words and a number, not {[first, second, score]}"
                raise InputError(f"{path}, line {line}: {found}")
        return pairs

    def evaluate(self, trial: Trial) -> Evaluation:
        pairs, model = self.items(trial), trial.model
        words = model.cleaning.clean_each(word for pair in pairs for word in pair[:2]).texts()
        if self.case == "fold":
            commonest = {self.key(word): word for word in reversed(model.words.texts())}
            words = [commonest.get(self.key(word), word) for word in words]
        matrix, known = model.word_vectors(words)
        units, covered = vectors.unit_rows(matrix.astype(np.float64)), known[::2] & known[1::2]
        # Rounded, so that cosines which differ only by rounding are ties.
        cosines = np.round((units[::2] * units[1::2]).sum(axis=1), 12) * covered
        ratings = np.array([float(pair[2]) for pair in pairs])
        metrics = {"coverage": covered.mean(), "pairs": len(pairs)}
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
        return Evaluation(metrics, items, reason, details=details)


def _is_finite(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def _is_heading(cell: str) -> bool:
    """A header may give the columns any names, but a damaged first rating must not pass for one."""
    return bool(re.fullmatch(r"[^\W\d][^\d/]*", cell)) and cell.lower() not in ("na", "nan", "inf")
