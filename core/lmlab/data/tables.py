"""The one reader of users' tables: CSV, TSV, JSONL and Parquet. Every cell stays as typed.

A column is found by a heading that we know, or by the user's option. Where the content casts
doubt on a reading, the reader stops; it never picks another reading by the content.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Annotated, Generic, NamedTuple, TypeVar, cast

from pydantic import Field

from lmlab.base.errors import InputError
from lmlab.data import records
from lmlab.data.columns import (
    Column,
    all_numbered,
    find,
    first_row_stands_out,
    how_to_choose,
    is_header,
    shown,
)
from lmlab.data.decoding import Errors
from lmlab.data.delimited import SAMPLE, Delimited, Row, is_comment
from lmlab.data.files import is_regular, name_of, read_lines
from lmlab.data.formats import format_of

Header = Annotated[
    bool | None,
    Field(description="Whether a table's first row is a header; by default, if it names columns."),
]
"""The type of a `header` option."""
Picked = Iterator[tuple[int, list[str | None]]]
Rows = TypeVar("Rows", bound=Iterable[Row])
StartsWithItem = Callable[[list[list[str]]], bool]


class WholeRows(NamedTuple, Generic[Rows]):
    headings: list[str]
    """Blank where the table has no header."""
    indices: list[int]
    """Of the columns that were asked for."""
    rows: Rows
    """The line number and all cells of each row."""


@dataclass(frozen=True)
class Table:
    path: Path
    encoding: str = "utf-8"
    header: bool | None = None
    format: str | None = None
    """By default, what the suffix says."""
    errors: Errors | None = None
    spaces: bool = True
    """Whether spaces part the cells of a text file that has no other delimiter."""

    def rows(
        self,
        columns: Sequence[Column],
        *,
        ordered: bool = False,
        starts_with_item: StartsWithItem | None = None,
        ragged: bool = False,
    ) -> Picked:
        """The line number and wanted cells of each row that fills one of them. None stands for an
        optional column that is absent.

        With `ordered`, a table with no header may hold exactly the required columns, in order.
        `starts_with_item` is given the wanted cells of such a table's first rows, and says False
        if the first may be a header of unknown names. With `ragged`, rows may differ in length.
        """
        if self.keyed:
            picked = records.pick(self._records(), columns, name_of(self.path))
        else:
            picked = self._pick(columns, ordered, starts_with_item, ragged)
        return (row for row in picked if any(cell and not cell.isspace() for cell in row[1]))

    def whole_rows(self, columns: Sequence[Column]) -> WholeRows[Iterator[Row]]:
        """Every column of a table that must have these."""
        if not self.head:
            return WholeRows([""] * len(columns), list(range(len(columns))), iter(()))
        rows: Iterator[Row]
        if self.keyed:
            headings = list(dict.fromkeys(key for _, record in self._records() for key in record))
            indices = find(columns, headings, name_of(self.path))
            wanted = [headings[cast(int, index)] for index in indices]
            rows = records.whole(self._records(), headings, wanted, name_of(self.path))
        else:
            headings, indices, rows = self._layout(columns, False, None, False)
        return WholeRows(headings, cast(list[int], indices), rows)

    def has(self, columns: Sequence[Column]) -> bool:
        """Whether it has a header that names these columns."""
        return self._header_index(columns) is not None

    @property
    def keyed(self) -> bool:
        """Whether every value comes with its key, so that no column is known by position."""
        return self._format in ("jsonl", "parquet")

    @cached_property
    def head(self) -> list[list[str]]:
        """The cells of the first rows. Of JSON or Parquet, only the keys."""
        if self.keyed:
            return [list(record) for _, record in islice(self._records(), 1)]
        return [cells for _, cells in islice(self._delimited, SAMPLE)]

    @cached_property
    def width(self) -> int:
        """The usual number of cells, without the columns at the end that are empty."""
        rows = [cells for cells in self.head if not is_comment(cells)] or self.head
        filled = [i + 1 for cells in rows for i, cell in enumerate(cells) if cell.strip()]
        usual = Counter(map(len, rows)).most_common(1)
        return min(usual[0][0], max(filled)) if filled else 0

    def refusal(self, cause: str, remedy: str) -> InputError:
        """An error that shows the first row, so that the user can choose among its columns."""
        row = next((cells for cells in self.head if len(cells) >= self.width), [])
        return InputError(f"{name_of(self.path)} {cause} (it begins with {shown(row)}); {remedy}")

    def _header_index(self, columns: Sequence[Column]) -> int | None:
        """Only comments and titles, which fill one cell of a wider table, may be above a header."""
        if self.header is False and not self.keyed:
            return None
        titles = self.width > 1 and (self.header or not all_numbered(columns))
        for index, cells in enumerate(self.head):
            if is_header(cells, columns):
                return index
            is_title = titles and sum(bool(cell.strip()) for cell in cells) == 1
            if self.header and not is_title and len(cells) >= self.width:
                return index
            if not (is_title or is_comment(cells)):
                break
        return None

    def _pick(
        self,
        columns: Sequence[Column],
        ordered: bool,
        starts_with_item: StartsWithItem | None,
        ragged: bool,
    ) -> Picked:
        if not self.head:
            return
        _, indices, rows = self._layout(columns, ordered, starts_with_item, ragged)
        for line, cells in rows:
            yield line, [None if i is None else cells[i] for i in indices]

    def _layout(
        self,
        columns: Sequence[Column],
        ordered: bool,
        starts_with_item: StartsWithItem | None,
        ragged: bool,
    ) -> tuple[list[str], list[int | None], Iterator[Row]]:
        """The headings, the index of each column, and the rows, each as wide as the headings."""
        name, at = name_of(self.path), self._header_index(columns)
        if at is None and self.header:
            raise self.refusal("has a header with too few cells", "check its delimiters")
        if at is None:
            header, width = None, self.width
            narrow_comments = [is_comment(cells) and len(cells) < width for cells in self.head]
            start = narrow_comments.index(False)
            indices = self._without_header(columns, ordered, self.head[start:], starts_with_item)
        else:
            header, start = self.head[at], at + 1
            width, indices = len(header), find(columns, header, name)
        least = 1 + max(i or 0 for i, c in zip(indices, columns, strict=True) if c.needed)

        def rows() -> Iterator[Row]:
            for line, cells in islice(self._delimited, start, None):
                if len(cells) < least or (not ragged and any(map(str.strip, cells[width:]))):
                    expected = f"{len(cells)} cells where {width} are expected"
                    raise InputError(
                        f"{name}, line {line}: {expected}; check its delimiters and quotes"
                    )
                if cells != header or width == 1:  # files that were joined repeat their header
                    yield line, cells[:width] + [""] * (width - len(cells))

        return header or [""] * width, indices, rows()

    def _without_header(
        self,
        columns: Sequence[Column],
        ordered: bool,
        head: list[list[str]],
        starts_with_item: StartsWithItem | None,
    ) -> list[int | None]:
        name, remedy = name_of(self.path), "give header=true if it is, or else header=false"
        if not all_numbered(columns):
            required = [column for column in columns if column.required]
            if not ordered or self.width != len(required) or any(c.given for c in columns):
                first = next(cells for cells in head if len(cells) >= self.width)
                find(columns, first, name)  # says which column is missing
                raise self.refusal("is read without a header", how_to_choose(columns))
            remedy = f"if it is, {how_to_choose(columns)}; if not, give header=false"
            numbers = {column: str(number) for number, column in enumerate(required, 1)}
            columns = [replace(column, given=numbers.get(column)) for column in columns]
        indices = find(columns, [""] * self.width, name)
        whole = [cells for cells in head if len(cells) >= self.width]
        wanted = [[cells[i].strip() for i in indices if i is not None] for cells in whole]
        if self.header is None and (
            first_row_stands_out(whole) or (starts_with_item and not starts_with_item(wanted))
        ):
            raise self.refusal("has a first row that may be a header", remedy)
        return indices

    @cached_property
    def _format(self) -> str:
        return self.format or format_of(self.path)

    def _records(self) -> Iterator[records.Record]:
        if self._format == "parquet":
            return records.parquet_records(self.path)
        return records.json_records(self._lines(), name_of(self.path))

    @cached_property
    def _delimited(self) -> Delimited:
        usual = {"csv": ",", "tsv": "\t"}.get(self._format, " " if self.spaces else "\t")
        return Delimited(self._lines, name_of(self.path), usual)

    def _lines(self) -> Iterable[str]:
        if is_regular(self.path):
            return read_lines(self.path, self.encoding, self.errors)
        return self._piped_lines

    @cached_property
    def _piped_lines(self) -> list[str]:
        return list(read_lines(self.path, self.encoding, self.errors))


def read_table(
    path: Path, columns: Sequence[Column], encoding: str = "utf-8", *, ordered: bool = False
) -> Picked:
    """Short for `Table(path, encoding).rows(columns, ordered=ordered)`."""
    return Table(path, encoding).rows(columns, ordered=ordered)
