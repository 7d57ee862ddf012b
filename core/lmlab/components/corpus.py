"""The corpus interface."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from lmlab.base.manifest import Kind
from lmlab.components.component import Component, methods
from lmlab.data.cleaning import Cleaning
from lmlab.data.documents import Documents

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

    documents: Documents | None = Field(
        None,
        description="What one document is: by default a line of plain text, or a row of a table.",
    )
    limit: int | None = Field(None, ge=1, description="Use only this many training documents.")

    @abstractmethod
    def splits(self) -> Mapping[str, "IterableDataset"]:
        """`train`, `valid` and `test`, or some of them; a lone `train` is split 90/5/5.

        Rows have a `text` column. With a `label` column each row is one document. Without it
        a row may hold many lines, and blocks of about 1 MB stream fastest. Rows that come from
        several files need a `file` column too, or `documents=files` joins them all.
        """

    def default_documents(self) -> Documents:
        """`rows` if each row is a document, whose line breaks belong to it."""
        return "lines"

    def document_unit(self) -> Documents:
        """What one document is."""
        given = self.documents if methods(self).has_documents_option() else None
        return given or methods(self).default_documents()

    def has_documents_option(self) -> bool:
        """False where a subclass uses the name `documents` for an option of its own."""
        ours, theirs = (cls.model_fields["documents"] for cls in (Corpus, type(self)))
        return ours.annotation == theirs.annotation

    def repeats(self) -> bool:
        """True if the options and `files()` decide the text, so a stored copy can be reused."""
        return False

    def files_by_split(self) -> Mapping[str, Sequence[Path]]:
        """The files behind each stream of `splits`, if it reads files. A run names them, and
        reads a split again only when its own files change."""
        return {}

    def files_left_out(self) -> Sequence[Path]:
        """Files that the user might expect it to read, and that it doesn't. A run names them."""
        return ()

    def supply(self, evaluator: str) -> Sequence[Sequence[str]]:
        """Rows of test items, in the columns of that evaluator's `data=` table."""
        raise KeyError(evaluator)

    @property
    def cleaning(self) -> Cleaning:
        return Cleaning(**{name: getattr(self, name) for name in Cleaning.model_fields})
