"""The toy corpus."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

import lmlab
from lmlab_corpora.toy import grammar, items

_SPLITS = ("train", "valid", "test")
_BLOCK = 2000  # sentences drawn together


class Toy(lmlab.Corpus):
    """Sentences such as `the dog near the old cats runs`, labelled animal or person by their
    subject. It brings its own items for agreement, morphology, similarity and analogy."""

    supplies: ClassVar[frozenset[str]] = frozenset(
        {"agreement", "morphology", "similarity", "analogy"}
    )

    train: int = Field(20_000, ge=1, le=10**8, description="Training sentences.")
    valid: int = Field(2000, ge=1, le=10**8, description="Validation sentences.")
    test: int = Field(2000, ge=1, le=10**8, description="Test sentences.")
    seed: int = Field(0, ge=0, description="Which sample of the language.")

    def splits(self) -> Mapping[str, Any]:
        return {split: lmlab.stream(partial(self._rows, split)) for split in _SPLITS}

    def repeats(self) -> bool:
        return True

    def supply(self, evaluator: str) -> Sequence[Sequence[str]]:
        if evaluator == "agreement":
            return list(items.agreement({row["text"] for row in self._rows("train")}))
        return list(getattr(items, evaluator)())

    def _rows(self, split: str) -> Iterator[dict[str, str]]:
        """A smaller split is the beginning of a larger one."""
        size = getattr(self, split)
        if split == "train" and self.limit:
            size = min(size, self.limit)
        random = np.random.default_rng([self.seed, _SPLITS.index(split)]).random
        for first in range(0, size, _BLOCK):
            block = list(zip(*grammar.automaton().sample(_BLOCK, random), strict=True))
            yield from ({"text": text, "label": label} for text, label in block[: size - first])
