"""What `similarity` and `analogy` share: where their items come from, and how case is folded."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from lmlab import Capability, Corpus, Evaluator, InputError, Trial
from lmlab.data import Encoding

Items = Sequence[Sequence[str]]


class WordTest(Evaluator):
    needs: ClassVar[frozenset[Capability]] = frozenset({"token vectors"})
    supply: ClassVar[str]
    """The name under which a corpus may supply items."""

    data: Path | None = Field(None, description="The test items; by default the corpus's own.")
    case: Literal["fold", "keep"] = Field(
        "fold", description="With fold, a word stands for its commonest spelling in any case."
    )
    encoding: Encoding = "utf-8"

    @abstractmethod
    def read(self, path: Path) -> Items: ...

    def check(self) -> None:
        super().check()
        if self.data and not self.read(self.data):
            raise InputError(f"{self.data} holds no {self.supply} items")

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        if self.data or self.supply in corpus.supplies:
            return None
        return f"the corpus has no items for it; give {self.supply}:data=PATH"

    def items(self, trial: Trial) -> Items:
        return self.read(self.data) if self.data else trial.corpus.supply(self.supply)

    def key(self, word: str) -> str:
        return word.upper() if self.case == "fold" else word  # upper() is gensim's folding
