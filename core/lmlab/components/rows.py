"""From the rows that a corpus yields to batches of clean documents."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.base.errors import InputError
from lmlab.components.component import methods
from lmlab.components.corpus import Corpus
from lmlab.data import documents
from lmlab.data.cleaning import Cleaning

Rows = Iterable[dict[str, Any]]
Batch = tuple[Strings, Strings | None]  # documents and labels
_BLOCK = 1 << 20


def batches(corpus: Corpus, rows: Rows, threads: int, with_blanks: bool = False) -> Iterator[Batch]:
    unit = methods(corpus).document_unit()
    if unit in ("paragraphs", "files"):
        rows = ({"text": text} for text in _gathered(corpus, rows))
    cleaned = _cleaned(rows, methods(corpus).cleaning, unit == "lines")
    return _read_ahead(cleaned if with_blanks else map(_without_blanks, cleaned), threads)


def take(batch: Batch, rows: Array) -> Batch:
    lines, labels = batch
    return lines.take(rows), None if labels is None else labels.take(rows)


def _without_blanks(batch: Batch) -> Batch:
    """A labelled row stays even if its text is empty: it must still get a prediction."""
    lines, labels = batch
    if labels is None:
        return Strings(lines.data, np.append(0, lines.offsets[1:][lines.lengths > 0])), None
    return take(batch, lines.lengths + labels.lengths > 0)


def _gathered(corpus: Corpus, rows: Rows) -> Iterator[str]:
    """The paragraphs or the files that the rows make up."""
    unit = methods(corpus).document_unit()
    has_rows = methods(corpus).default_documents() == "rows"

    def unlabelled_text(row: dict[str, Any]) -> str:
        if "label" in row:
            remedy = "give documents=rows, or documents=lines to read its line breaks as spaces"
            raise InputError(
                f"documents={unit} can't be used, since each row has a label; {remedy}"
            )
        return _text(row)

    for _, file in groupby(rows, lambda row: row.get("file")):
        blocks = map(unlabelled_text, file)
        if unit == "files":
            yield documents.whole(blocks)
        elif has_rows:
            yield from (paragraph for row in blocks for paragraph in documents.paragraphs([row]))
        else:
            yield from documents.paragraphs(blocks)


def _text(row: dict[str, Any]) -> str:
    text = row.get("text", 0)
    if not isinstance(text, str | None):
        raise InputError(f"each row of a corpus needs a string 'text'; one has {list(row)}")
    return text or ""


def _cleaned(rows: Rows, cleaning: Cleaning, by_line: bool) -> Iterator[Batch]:
    texts: list[str] = []
    labels: list[str] = []
    size = 0

    def cleaned() -> Batch:
        if not labels and by_line:
            return cleaning.clean_block("\n".join(text.removesuffix("\n") for text in texts)), None
        if not labels:
            return cleaning.clean_documents(texts), None
        if len(labels) != len(texts):
            raise InputError("either all rows of a split have a label or none")
        lines = cleaning.clean_each(texts) if by_line else cleaning.clean_documents(texts)
        return lines, Cleaning().clean_each(labels)

    for row in rows:
        texts.append(_text(row))
        if "label" in row:
            labels.append("" if row["label"] is None else str(row["label"]))
        size += len(texts[-1]) + 1
        if size >= _BLOCK:
            yield cleaned()
            texts, labels, size = [], [], 0
    if texts:
        yield cleaned()


def _read_ahead(batches: Iterator[Batch], threads: int) -> Iterator[Batch]:
    """Decompress and clean the next batches while the last one is split into words."""
    if threads == 1:
        yield from batches
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1)
    try:
        batch = next(batches, None)
        while batch is not None:
            coming = pool.submit(next, batches, None)
            yield batch
            batch = coming.result()
    finally:
        pool.shutdown(wait=False)
