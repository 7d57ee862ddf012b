"""The base of evaluators whose test items come from a file, or else from the corpus."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from lmlab.base.errors import InputError
from lmlab.components.corpus import Corpus
from lmlab.data.files import Encoding
from lmlab.data.tables import Header, Table
from lmlab.evaluation.evaluator import Evaluator, Trial

_PARSED = "_parsed"


class DataEvaluator(Evaluator):
    """Write `read`, and call `items` in `evaluate`. The file is read once a run, before any
    training, and its items travel to the workers with the evaluator."""

    supply: ClassVar[str | None] = None
    """The name under which a corpus may supply the items, when there is no `data`."""

    data: Path | None = Field(None, description="The test items; by default the corpus's own.")
    encoding: Encoding = "utf-8"
    header: Header = None

    @abstractmethod
    def read(self, path: Path) -> Sequence[Any]:
        """The items at `path`, in the form that a corpus supplies them; or an `InputError`."""

    def table(self, path: Path, spaces: bool = True) -> Table:
        """The table at `path`, as this evaluator's options describe it."""
        return Table(path, self.encoding, self.header, spaces=spaces)

    def items(self, trial: Trial) -> Sequence[Any]:
        """The test items. All cells share them, so don't change them."""
        if self.data is None:
            return trial.corpus.supply(str(self.supply))
        options, items = vars(self).get(_PARSED, (None, ()))
        # A copy with other options carries the items of the original.
        return items if options == dict(self) else self._parse(self.data)

    def check(self) -> None:
        super().check()
        if self.data:
            self._parse(self.data)

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        if self.data or self.supply in corpus.supplies:
            return None
        option = f"{self.supply}:data" if self.supply else "data"
        return f"the corpus has no items for it; give {option}=PATH"

    def _parse(self, path: Path) -> Sequence[Any]:
        items = self.read(path)
        if not len(items):
            raise InputError(f"{path} holds no {self.supply or 'test'} items")
        # Like a cached property, and unlike a private attribute, this is pickled but not compared.
        vars(self)[_PARSED] = dict(self), items
        return items
