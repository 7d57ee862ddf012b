"""Local text files and tables.

They are read with Python's own `open`, `csv` and `json`, and streamed through a generator:
`datasets`' loaders open a connection, take names as globs and rewrite cells such as `007`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, Literal

from pydantic import BaseModel, Field

import lmlab
from lmlab import Corpus, InputError
from lmlab.data import (
    STDIN,
    TABLE_FORMATS,
    Column,
    Documents,
    Encoding,
    Errors,
    Header,
    Table,
    format_of,
    is_regular,
    name_of,
    read_blocks,
)
from lmlab_corpora import folders, text_formats
from lmlab_corpora.labels import Row, without_hidden_labels

Format = Literal["text", "numbered", "fasttext", "conllu", "csv", "tsv", "jsonl", "parquet"]


class FileOptions(BaseModel, frozen=True, defer_build=True):
    """How files are read."""

    format: Format | None = Field(None, description="By default, what each file's suffix says.")
    encoding: Encoding = "utf-8"
    errors: Errors = Field("strict", description="With replace, a bad byte is read as U+FFFD.")
    text: str | None = Field(None, description="A table's text column: a name, or a number from 1.")
    header: Header = None
    train: str | None = Field(None, description="In a folder: train's file, subfolder or glob.")
    valid: str | None = Field(None, description="Likewise for valid.")
    test: str | None = Field(None, description="Likewise for test.")


class Files(FileOptions, Corpus):
    """A file, a glob, `-` for stdin, or a folder with train, valid and test files.

    Text files are read by line, or as `documents` says. CSV, TSV, JSONL and Parquet files are read
    as tables, and CoNLL-U by sentence. Any may be compressed with gzip, bzip2, xz or Zstandard.
    """

    path: Path = Field(description="A file, a glob, a folder, or - for stdin.")
    label: str | None = Field(None, description="A table's label column: a name or a number.")

    def splits(self) -> Mapping[str, Any]:
        return {
            split: lmlab.stream(partial(self._rows, paths))
            for split, paths in self.files_by_split().items()
        }

    def files(self) -> list[Path]:
        return list(filter(is_regular, self._paths()))

    def files_by_split(self) -> Mapping[str, Sequence[Path]]:
        named = {"train": self.train, "valid": self.valid, "test": self.test}
        if self._is_folder():
            return folders.files_by_split(self.path, named)
        found = [STDIN] if self.path == STDIN else folders.matches(str(self.path))
        if not (files := [path for path in found if path == STDIN or not path.is_dir()]):
            raise InputError(f"no such file or folder: {self.path}")
        if any(named.values()):
            raise InputError(f"train=, valid= and test= need a folder, and {self.path} is none")
        return {"train": files}

    def files_left_out(self) -> Sequence[Path]:
        return folders.left_out(self.path, set(self._paths())) if self._is_folder() else []

    def default_documents(self) -> Documents:
        return "rows" if any(map(self._is_table, self._paths())) else "lines"

    def repeats(self) -> bool:
        return all(map(is_regular, self._paths()))

    def _is_folder(self) -> bool:
        return self.path != STDIN and self.path.is_dir()

    def _paths(self) -> list[Path]:
        return [path for paths in self.files_by_split().values() for path in paths]

    def _rows(self, paths: Sequence[Path]) -> Iterator[Row]:
        unit = self.document_unit()
        rows = (
            row | {"file": str(path)} if unit in ("paragraphs", "files") else row
            for path in paths
            for row in self._rows_of(path, unit)
        )
        return without_hidden_labels(rows)

    def _is_table(self, path: Path) -> bool:
        format = self.format or format_of(path)
        return format in TABLE_FORMATS or (
            self._has_columns and format == "text" and not self.format
        )

    @property
    def _has_columns(self) -> bool:
        return bool(self.text or self.label or self.header)

    def _rows_of(self, path: Path, unit: Documents) -> Iterator[Row]:
        format = self.format or format_of(path)
        if self._is_table(path):
            return self._table_rows(path, format)
        name = name_of(path)
        if self._has_columns:
            remedy = "leave them out, or give format=tsv or csv"
            raise InputError(f"text=, label= and header= are for tables, not {format}; {remedy}")
        blocks = read_blocks(path, self.encoding, errors=self.errors)
        if format == "text" and not self.format:
            blocks = text_formats.refuse_lookalikes(blocks, name)
        rows = text_formats.READERS[format](blocks, name)
        if unit == "rows":  # those of plain text are its lines
            return (
                row | {"text": line}
                for row in rows
                for line in row["text"].removesuffix("\n").split("\n")
            )
        return rows

    def _table_rows(self, path: Path, format: str) -> Iterator[Row]:
        columns = [
            Column(("text", "sentence"), given=self.text),
            Column(("label", "labels"), required=False, given=self.label),
        ]
        table = Table(path, self.encoding, self.header, format, self.errors, spaces=False)
        labelled = False
        for _, (text, label) in table.rows(columns, starts_with_item=_starts_with_text):
            labelled |= label is not None
            yield {"text": text, "label": label} if labelled else {"text": text}


def _starts_with_text(rows: list[list[str]]) -> bool:
    """False for a title, which leaves the text empty, and for one bare word above longer texts.
    A label that other rows have too shows that the row is neither."""
    (text, *label), *rest = rows
    if len(rest) < 3 or (label and label in (row[1:] for row in rest)):
        return True
    is_heading = text.isidentifier() and median(len(row[0].split()) for row in rest) >= 3
    return bool(text) and not is_heading
