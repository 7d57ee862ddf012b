"""What `similarity` and `analogy` share: they need word vectors, and may fold case."""

from typing import ClassVar, Literal

from pydantic import Field

from lmlab import Capability, DataEvaluator


class WordTest(DataEvaluator):
    needs: ClassVar[frozenset[Capability]] = frozenset({"token vectors"})

    case: Literal["fold", "keep"] = Field(
        "fold", description="With fold, a word stands for its commonest spelling in any case."
    )

    def key(self, word: str) -> str:
        return word.upper() if self.case == "fold" else word  # upper() is gensim's folding
