"""The corpus interface."""

import os
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from lmlab.cleaning import Cleaning
from lmlab.component import Component
from lmlab.manifest import Kind

if TYPE_CHECKING:
    from datasets import IterableDataset


class Corpus(Component, Cleaning):
    """Named streams of text. The core cleans, splits and stores them."""

    kind: ClassVar[Kind] = "corpus"
    deterministic: ClassVar[bool] = True
    endless: ClassVar[bool] = False
    """True if a lone `train` stream may be too long to finish, so reading stops at `limit`."""
    supplies: ClassVar[frozenset[str]] = frozenset()
    """The evaluators for which `supply` has test items."""

    limit: int | None = Field(None, ge=1, description="Use only this many training lines.")

    @abstractmethod
    def splits(self) -> Mapping[str, "IterableDataset"]:
        """`train`, `valid` and `test`, or some of them; a lone `train` is split 90/5/5.

        Rows have a `text` column. With a `label` column each row is one document. Without it
        a row may hold many lines, and blocks of about 1 MB stream fastest.
        """

    def repeats(self) -> bool:
        """True if the options and `files()` decide the text, so a stored copy can be reused."""
        return False

    def supply(self, evaluator: str) -> Sequence[Sequence[str]]:
        """Rows of test items, in the columns of that evaluator's `data=` table."""
        raise KeyError(evaluator)

    @property
    def cleaning(self) -> Cleaning:
        return Cleaning(**{name: getattr(self, name) for name in Cleaning.model_fields})


def import_datasets() -> Any:
    """The `datasets` module, kept from importing torch, which costs seconds and is not needed."""
    hidden = "datasets" not in sys.modules and "torch" not in sys.modules
    hidden = hidden and "USE_TORCH" not in os.environ
    if hidden:
        os.environ["USE_TORCH"] = "0"
    try:
        import datasets
    finally:
        if hidden:
            del os.environ["USE_TORCH"]
    return datasets


def stream(rows: Callable[[], Iterator[dict[str, Any]]]) -> "IterableDataset":
    """A split from a function that yields its rows. It opens no connection."""
    datasets = import_datasets()
    # `from_generator` would pickle the function, and needs a writable cache folder.
    examples = datasets.iterable_dataset.ExamplesIterable(lambda: enumerate(rows()), {})
    return datasets.IterableDataset(examples)
