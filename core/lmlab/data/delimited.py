"""The rows of a CSV or TSV file, through Python's `csv`."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from lmlab.base.errors import InputError
from lmlab.data.cleaning import MAX_LINE_BYTES

Lines = Callable[[], Iterable[str]]
"""Gives a file's lines from its start, each time that it is called."""
Row = tuple[int, list[str]]
"""A line number, and the cells of the row that starts there."""

SAMPLE = 50  # the first rows, which decide the delimiter and the header
FENCE = re.compile(r"```\w*")  # around a table that was pasted from Markdown

_field_size_limit = threading.Lock()


class Delimited:
    """A file's rows, without the empty ones. It can be iterated many times."""

    def __init__(self, lines: Lines, name: str, usual: str) -> None:
        """`usual` is the delimiter if no other splits most of the first rows alike."""
        self._lines, self._name = lines, name
        self._delimiter = self._choose_delimiter(usual)
        self._quoted = self._delimiter in ",;" or self._quotes_are_syntax()

    def __iter__(self) -> Iterator[Row]:
        return self._parse(self._delimiter, self._quoted)

    def _choose_delimiter(self, usual: str) -> str:
        evidence = {}
        for delimiter in "\t;,|":
            rows = islice(self._parse(delimiter, delimiter != "\t", strict=False), SAMPLE)
            widths = [len(cells) for _, cells in rows if not is_comment(cells)]
            for width, count in Counter(w for w in widths if w > 1).most_common(1):
                share = count / len(widths)
                if delimiter == "\t" and (share == 1 or usual == "\t"):
                    return delimiter  # unlike the others, a tab is seldom part of a sentence
                if share >= 0.5:
                    evidence[delimiter] = share, width, delimiter == usual
        return max(evidence, key=evidence.__getitem__, default=usual)

    def _quotes_are_syntax(self) -> bool:
        """Spreadsheets quote TSV cells, while in most TSV files a quote is only text."""
        cells = (cell for _, row in self._parse(self._delimiter, quoted=True) for cell in row)
        try:
            swallowed_rows = any("\n" in cell and self._delimiter in cell for cell in cells)
        except _BadQuote:
            return False
        return not swallowed_rows

    def _parse(self, delimiter: str, quoted: bool, strict: bool = True) -> Iterator[Row]:
        reader = csv.reader(
            (f"{line}\n" for line in self._lines()),
            delimiter=delimiter,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=delimiter != "\t",
            strict=strict,
        )
        line = 1
        try:
            while (cells := _next_row(reader)) is not None:
                if delimiter == " " and cells[:1] == ["#"]:
                    cells = [" ".join(cells)]  # a comment's words are no cells
                if any(map(str.strip, cells)) and not FENCE.fullmatch(delimiter.join(cells)):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            place = f"{self._name}, line {line}"
            raise _BadQuote(f"{place}: a quote is not closed properly ({error})") from None


class _BadQuote(InputError):
    pass


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ")


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """The limit on a cell's size holds for the whole process, so it is raised only meanwhile."""
    with _field_size_limit:
        before = csv.field_size_limit(MAX_LINE_BYTES)
        try:
            return next(reader, None)
        finally:
            csv.field_size_limit(before)
