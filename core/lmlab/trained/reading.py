"""How a trained model reads new text: as the documents that it was trained on."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lmlab.arrays.strings import Strings
from lmlab.components.component import methods
from lmlab.components.corpus import Corpus
from lmlab.data import documents
from lmlab.data.cleaning import Cleaning
from lmlab.data.columns import Column
from lmlab.data.documents import Documents
from lmlab.data.files import read_blocks
from lmlab.data.formats import TABLE_FORMATS, format_of
from lmlab.data.tables import Table
from lmlab.data.text import Text

TEXT = ("text", "sentence")
"""The headings of a table's text column."""


@dataclass(frozen=True)
class Reading:
    """What one document is, in plain text and in a table."""

    text: Documents = "lines"
    table: Documents = "lines"

    @classmethod
    def of(cls, corpus: Corpus, train: Text) -> "Reading":
        unit = methods(corpus).document_unit()
        if unit == "rows":
            return cls("files" if train.has_line_breaks else "lines", "rows")
        from_table = methods(corpus).default_documents() == "rows"
        return cls(unit, unit if from_table or unit == "lines" else "rows")

    def applied_to(self, corpus: Corpus) -> Corpus:
        """The corpus with these documents, unless the user chose others."""
        if "documents" in corpus.model_fields_set or not methods(corpus).has_documents_option():
            return corpus
        is_table = methods(corpus).default_documents() == "rows"
        return corpus.model_copy(update={"documents": self.table if is_table else self.text})

    def read(self, path: Path, encoding: str, cleaning: Cleaning) -> Iterator[Strings]:
        """A file's clean documents, in batches. A blank line or row stays, as an empty one."""
        if format_of(path) not in TABLE_FORMATS:
            return self.read_text(path, encoding, cleaning)
        _, batches = self.read_table(Table(path, encoding, spaces=False), None, cleaning)
        return (texts for texts, _ in batches)

    def read_text(self, path: Path, encoding: str, cleaning: Cleaning) -> Iterator[Strings]:
        blocks = read_blocks(path, encoding)
        if self.text == "lines":
            return map(cleaning.clean_block, (block.removesuffix("\n") for block in blocks))
        if self.text == "files":
            return iter([cleaning.clean_documents([documents.whole(blocks)])])
        return map(cleaning.clean_documents, documents.in_batches(documents.paragraphs(blocks)))

    def read_table(
        self, table: Table, column: str | None, cleaning: Cleaning
    ) -> tuple[list[str], Iterator[tuple[Strings, list[list[str]]]]]:
        """The headings of the other columns; and in batches, the clean documents of the text
        column and the other columns' cell for each."""
        headings, (index,), rows = table.whole_rows([Column(TEXT, given=column)])
        others = [i for i in range(len(headings)) if i != index]
        if self.table == "files":
            whole = documents.whole(cells[index] for _, cells in rows)
            return [], iter([(cleaning.clean_documents([whole]), [])])
        pending: deque[list[str]] = deque()  # the row of each document that was read

        def texts() -> Iterator[str]:
            for _, cells in rows:
                text = cells[index]
                for part in documents.paragraphs([text]) if self.table == "paragraphs" else [text]:
                    pending.append(cells)
                    yield part

        def batches() -> Iterator[tuple[Strings, list[list[str]]]]:
            clean = cleaning.clean_each if self.table == "lines" else cleaning.clean_documents
            for batch in documents.in_batches(texts()):
                taken = [pending.popleft() for _ in batch]
                yield clean(batch), [[cells[i] for cells in taken] for i in others]

        return [headings[i] or f"column_{i + 1}" for i in others], batches()
