"""Merging by the Dice coefficient, which favours two tokens that seldom occur apart.

Dice(a, b) = 2 · count(a, b) / (count(a) + count(b))
"""

from typing import ClassVar

from pydantic import Field

from lmlab import Array
from lmlab.subwords import MergeTokenizer, Pairs


class DiceBpe(MergeTokenizer):
    """BPE that weighs a pair's count by how strongly its tokens go together."""

    deterministic: ClassVar[bool] = True

    strength: float = Field(1, ge=0, le=10, description="The power of Dice; 0 gives plain BPE.")

    def score(self, pairs: Pairs) -> Array:
        dice = 2 * pairs.together / (pairs.left + pairs.right)
        return pairs.together * dice**self.strength
