"""One-hot vectors: each token has a single 1, so no two different tokens are similar.

A document is the sum of its tokens' vectors, which is the bag of words.
"""

from dataclasses import dataclass
from typing import ClassVar

from lmlab import RESERVED, Context, Matrix, Representation, Strings, TrainingData
from lmlab_plugins.representations.bow import FittedBow


@dataclass(frozen=True, eq=False)
class FittedOneHot(FittedBow):
    def token_vectors(self) -> Matrix:
        from scipy import sparse

        return sparse.eye_array(RESERVED + self.tokens, self.tokens, k=-RESERVED, dtype="f").tocsr()


class OneHot(Representation):
    """The sparse baseline, with one dimension for each token."""

    deterministic: ClassVar[bool] = True

    def fit(self, data: TrainingData, context: Context) -> FittedOneHot:
        return FittedOneHot(len(data.vocabulary) - RESERVED, 1, Strings.of([]))
