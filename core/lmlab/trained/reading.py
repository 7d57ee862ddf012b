"""How a trained model reads new text: as the documents that it was trained on."""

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
        blocks, unit = read_blocks(path, encoding), self.text
        if self.table != "lines" and format_of(path) in TABLE_FORMATS:
            rows = Table(path, encoding, spaces=False).rows([Column(("text", "sentence"))])
            blocks, unit = (text or "" for _, (text,) in rows), self.table
            if unit == "paragraphs":  # which end with their row
                blocks = (f"{text}\n\n" for text in blocks)
        if unit == "lines":
            return map(cleaning.clean_block, (block.removesuffix("\n") for block in blocks))
        if unit == "paragraphs":
            blocks = documents.paragraphs(blocks)
        elif unit == "files":
            return iter([cleaning.clean_documents([documents.whole(blocks)])])
        return map(cleaning.clean_documents, documents.in_batches(blocks))
