"""Columns of scores and of users' text, such as `lmlab score` prints, in each format."""

import csv
import io
import math
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from lmlab.report.escaping import CONTROLS, for_csv, printable
from lmlab.report.records import as_jsonl

Batch = Sequence[Sequence[Any]]
"""The columns of some rows. Each is a list of strings, of integers or of floats."""

_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")  # which a spreadsheet takes for no formula


def lines(
    headings: Sequence[str], batches: Iterable[Batch], format: str, floats: str = "{:.6f}"
) -> Iterator[Iterable[str]]:
    """The lines to print, in groups. Only the formats for reading wait for all the rows."""
    if format == "jsonl":
        yield from (_as_jsonl(headings, batch) for batch in batches)
    elif format in ("tsv", "csv"):
        write = _as_tsv if format == "tsv" else _as_csv
        header = write([[heading] for heading in headings])
        for batch in batches:  # the header waits, so that an error in the input comes alone
            yield chain(header, write([_texts(column, floats) for column in batch]))
            header = []
        yield header
    else:
        yield [_for_reading(headings, list(batches), format)]


def _texts(column: Sequence[Any], floats: str) -> Sequence[str]:
    if not column or isinstance(column[0], str):
        return column
    return list(map(floats.format if isinstance(column[0], float) else str, column))


def _as_tsv(columns: Batch) -> Iterable[str]:
    safe = (map(printable, c) if CONTROLS.search("".join(c)) else c for c in columns)
    return map("\t".join, zip(*safe, strict=True))


def _as_csv(columns: Batch) -> Iterable[str]:
    file = io.StringIO()
    safe = ([cell if _NUMBER.fullmatch(cell) else for_csv(cell) for cell in c] for c in columns)
    csv.writer(file, lineterminator="\n").writerows(zip(*safe, strict=True))
    return file.getvalue().split("\n")[:-1]


def _as_jsonl(headings: Sequence[str], columns: Batch) -> Iterable[str]:
    finite = ([None if x in (math.inf, -math.inf) else x for x in column] for column in columns)
    rows = [dict(zip(headings, row, strict=True)) for row in zip(*finite, strict=True)]
    return [as_jsonl(rows)] if rows else []


def _for_reading(headings: Sequence[str], batches: list[Batch], format: str) -> str:
    from lmlab.report import markup, terminal
    from lmlab.report.table import Column
    from lmlab.report.wrapping import WORDS

    columns = []
    for index, heading in enumerate(headings):
        cells = [cell for batch in batches for cell in batch[index]]
        is_text = any(isinstance(c, str) and not _NUMBER.fullmatch(c) for c in cells)
        texts = map(printable, _texts(cells, "{:.3f}"))
        columns.append(Column(printable(heading), list(texts), is_spec=is_text))
    if format == "table":
        width = shutil.get_terminal_size().columns
        return "\n".join(map(str.rstrip, terminal.aligned(columns, width, WORDS)))
    return markup.pipe_table(columns) if format == "markdown" else markup.tabular(columns)
