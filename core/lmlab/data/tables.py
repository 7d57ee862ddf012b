"""The one reader of users' tables: CSV, TSV, JSONL and Parquet. Every cell stays as typed."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lmlab.base.errors import InputError
from lmlab.data.cleaning import MAX_LINE_BYTES
from lmlab.data.files import format_suffix, open_binary, read_blocks, read_lines

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *JSON_SUFFIXES)
_SAMPLE = 50  # rows that decide the delimiter, and among which the header is sought

_FENCE = re.compile(r"```\w*")  # around a table that was pasted from Markdown

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]
    """What a header may call it; case, spaces and punctuation are ignored."""
    required: bool = True
    given: str | None = None
    """The user's choice: a name, or a number from 1."""

    def index_in(self, header: Sequence[str]) -> int | None:
        keys = [_key(cell) for cell in header]
        names = self.names if self.given is None or self.number is not None else (self.given,)
        return next((keys.index(_key(name)) for name in names if _key(name) in keys), None)

    @property
    def number(self) -> int | None:
        return int(self.given) if self.given and self.given.isdecimal() else None


def read_table(
    path: Path, columns: Sequence[Column], encoding: str = "utf-8", *, ordered: bool = False
) -> Iterator[tuple[int, list[str | None]]]:
    """The line number and wanted cells of each row; None stands for a column that is absent.

    With `ordered`, a table that has no header holds the required columns first, in order.
    """
    suffix = format_suffix(path)
    if suffix == ".parquet" or suffix in JSON_SUFFIXES:
        records = _parquet(path) if suffix == ".parquet" else _json_lines(path, encoding)
        return _pick_keys(path, records, columns)
    return _pick_cells(path, _delimited(path, columns, encoding), columns, ordered)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _is_header(cells: list[str], columns: Sequence[Column]) -> bool:
    return all(column.index_in(cells) is not None for column in columns if _needed(column))


def _is_preamble(cells: list[str], ordered: bool) -> bool:
    """A comment, or a title: one filled cell where a row needs several."""
    return cells[0].startswith("# ") or (ordered and not "".join(cells[1:]).strip())


def _needed(column: Column) -> bool:
    return column.required or column.given is not None


def _no_column(place: str, columns: Sequence[Column], found: Sequence[str]) -> InputError:
    missing = next(c for c in columns if _needed(c) and c.index_in(found) is None)
    shown = ", ".join(repr(cell[:20]) for cell in found[:8])
    return InputError(f"{place} has no column '{missing.given or missing.names[0]}' among {shown}")


def _pick_cells(
    path: Path, rows: Iterator[Row], columns: Sequence[Column], ordered: bool
) -> Iterator[tuple[int, list[str | None]]]:
    head = list(islice(rows, _SAMPLE))
    if not head:
        return
    first = head[0][0]
    at = next((i for i, (_, cells) in enumerate(head) if _is_header(cells, columns)), None)
    numbered = all(column.number is not None for column in columns if _needed(column))
    if at is not None:
        header, head = head[at][1], head[at + 1 :]
        width = len(header)
        indices = [column.index_in(header) for column in columns]
    elif ordered or numbered:
        while head and _is_preamble(head[0][1], ordered):
            del head[0]
        if not head:
            raise InputError(f"{path}, line {first}: no row has enough cells; check its delimiters")
        width = Counter(len(cells) for _, cells in head).most_common(1)[0][0]
        indices = [i if column.required else None for i, column in enumerate(columns)]
    else:
        error = _no_column(str(path), columns, max((cells for _, cells in head[:5]), key=len))
        example = ":".join(f"{column.names[0]}=N" for column in columns)
        raise InputError(f"{error}; name the columns, or number them from 1 with {example}")
    indices = [
        i if c.number is None else c.number - 1 for i, c in zip(indices, columns, strict=True)
    ]
    if -1 in indices:
        raise InputError(f"{path}: columns are numbered from 1")
    least = (
        max(
            i
            for i, column in zip(indices, columns, strict=True)
            if _needed(column) and i is not None
        )
        + 1
    )
    for line, cells in chain(head, rows):
        if len(cells) < least or any(cell.strip() for cell in cells[width:]):
            expected = f"{len(cells)} cells where {max(width, least)} are expected"
            raise InputError(f"{path}, line {line}: {expected}; check its delimiters and quotes")
        cells += [""] * (width - len(cells))
        yield line, [None if i is None else cells[i] for i in indices]


def _delimited(path: Path, columns: Sequence[Column], encoding: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_LINE_BYTES)
    sample = list(islice(filter(str.strip, read_lines(path, encoding)), _SAMPLE))

    def evidence(delimiter: str) -> tuple[bool, int]:
        rows = list(csv.reader(sample, delimiter=delimiter))
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return any(_is_header(cells, columns) for cells in rows), max(widths.values(), default=0)

    is_csv = format_suffix(path) == ".csv"
    delimiter = max(",;\t|" if is_csv else "\t;,|", key=evidence)
    if not is_csv and evidence(delimiter) == (False, 0) and format_suffix(path) != ".tsv":
        delimiter = " "
    quoted = delimiter in ",;" or _quotes_are_syntax(path, encoding, delimiter)
    for line, cells in _parse(path, encoding, delimiter, quoted):
        if any(cell.strip() for cell in cells) and not _FENCE.fullmatch(delimiter.join(cells)):
            yield line, cells


def _parse(path: Path, encoding: str, delimiter: str, quoted: bool) -> Iterator[Row]:
    reader = csv.reader(
        (f"{line}\n" for line in read_lines(path, encoding)),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=delimiter != "\t",
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: a quote is not closed properly ({error})") from None


def _quotes_are_syntax(path: Path, encoding: str, delimiter: str) -> bool:
    """Spreadsheets quote TSV cells, while in most TSV files a quote is only text."""
    try:
        cells = (cell for _, row in _parse(path, encoding, delimiter, True) for cell in row)
        return not any("\n" in cell and delimiter in cell for cell in cells)  # swallowed rows
    except InputError:
        return False


def _json_lines(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    decode = json.JSONDecoder(parse_int=str, parse_float=str).decode
    for number, line in enumerate(read_lines(path, encoding), 1):
        if number == 1 and line.lstrip().startswith("["):
            try:
                yield from enumerate(decode("".join(read_blocks(path, encoding))), 1)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{path} is neither JSONL nor a JSON array: {error}") from None
            return
        if line.strip() and not _FENCE.fullmatch(line):
            try:
                yield number, decode(line)
            except (ValueError, RecursionError):
                yield number, None


def _parquet(path: Path) -> Iterator[tuple[int, Any]]:
    import pyarrow
    from pyarrow import parquet

    with open_binary(path) as file:
        try:
            batches = parquet.ParquetFile(file).iter_batches(4096)
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
        except pyarrow.ArrowException as error:
            raise InputError(f"cannot read {path} as Parquet: {error}") from None


def _pick_keys(
    path: Path, records: Iterator[tuple[int, Any]], columns: Sequence[Column]
) -> Iterator[tuple[int, list[str | None]]]:
    keys: list[str] | None = None
    for line, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line}: each line must be one JSON object")
        if list(record) != keys:
            keys = list(record)
            indices = [column.index_in(keys) for column in columns]
            if any(i is None and c.required for i, c in zip(indices, columns, strict=True)) or (
                line == 1 and not _is_header(keys, columns)
            ):
                raise _no_column(f"{path}, line {line},", columns, keys)
        values = [None if i is None else record[keys[i]] for i in indices]
        if any(isinstance(value, list | dict | bytes) for value in values):
            raise InputError(
                f"{path}, line {line}: a list or an object stands where text is needed"
            )
        cells = ["" if value is None else str(value) for value in values]
        yield line, [None if i is None else cell for i, cell in zip(indices, cells, strict=True)]
