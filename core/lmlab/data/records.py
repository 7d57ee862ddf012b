"""The rows of JSONL, JSON and Parquet files, in which every value comes with its key."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from lmlab.base.errors import InputError
from lmlab.data.columns import Column, find
from lmlab.data.delimited import FENCE
from lmlab.data.files import open_binary

Record = tuple[int, dict[str, Any]]
"""A line or row number, and the values there."""


def json_records(lines: Iterable[str], name: str) -> Iterator[Record]:
    """From one object a line, or from one array of objects. Numbers stay as typed."""
    decode = json.JSONDecoder(parse_int=str, parse_float=str).decode
    filled = (
        (number, line)
        for number, line in enumerate(lines, 1)
        if line.strip() and not FENCE.fullmatch(line)
    )
    for index, (number, line) in enumerate(filled):
        is_array = index == 0 and line.lstrip().startswith("[")
        text = "\n".join(chain([line], (rest for _, rest in filled))) if is_array else line
        try:
            values = decode(text) if is_array else [decode(text)]
        except (ValueError, RecursionError) as error:
            if is_array:
                raise InputError(f"{name} is neither JSONL nor a JSON array: {error}") from None
            values = [None]
        for row, value in enumerate(values, 1 if is_array else number):
            if not isinstance(value, dict):
                raise InputError(f"{name}, line {row}: each line must be one JSON object")
            yield row, value


def parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow
    from pyarrow import parquet

    with open_binary(path) as file:
        try:
            table = parquet.ParquetFile(file)
            classes = _class_columns(table.schema_arrow.metadata or {})
            rows = (row for batch in table.iter_batches(4096) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield number, row | {key: None for key in classes if row.get(key) == -1}
        except pyarrow.ArrowException as error:
            raise InputError(f"cannot read {path} as Parquet: {error}") from None


def _class_columns(metadata: dict[bytes, bytes]) -> list[str]:
    """The columns that `datasets` saved as a ClassLabel, in which -1 is a hidden label."""
    features = json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features", {})
    described = {key: value for key, value in features.items() if isinstance(value, dict)}
    return [key for key, value in described.items() if value.get("_type") == "ClassLabel"]


def pick(
    records: Iterable[Record], columns: Sequence[Column], name: str
) -> Iterator[tuple[int, list[str | None]]]:
    """The wanted values as text; None stands for an optional key that a record lacks."""
    keys: list[str] | None = None
    for line, record in records:
        if list(record) != keys:
            first, keys = keys is None, list(record)
            place = f"{name}, line {line},"
            if first:  # a number means a key of the first record, since their order may vary
                columns = _by_key(columns, keys, place)
            present = [c for c in columns if c.required or c.matches(keys) or c.number]
            found = dict(zip(present, find(present, keys, place), strict=True))
            wanted = [None if (i := found.get(c)) is None else keys[i] for c in columns]
        cells: list[str | None] = []
        for key in wanted:
            value = None if key is None else record[key]
            cells.append(None if key is None else _text(value, key, name, line))
        yield line, cells


def whole(
    records: Iterable[Record], keys: Sequence[str], wanted: Sequence[str], name: str
) -> Iterator[tuple[int, list[str]]]:
    """The values of all `keys` as text. The `wanted` ones may not be absent or nested."""
    for line, record in records:
        if missing := [key for key in wanted if key not in record]:
            raise InputError(f"{name}, line {line}, has no column '{missing[0]}'")
        cells = []
        for key in keys:
            value = record.get(key)
            if key not in wanted and isinstance(value, list | dict | bytes):
                value = json.dumps(value, ensure_ascii=False, default=str)
            cells.append(_text(value, key, name, line))
        yield line, cells


def _text(value: Any, key: str, name: str, line: int) -> str:
    if isinstance(value, list | dict | bytes):
        kind = "bytes" if isinstance(value, bytes) else "a list or an object"
        raise InputError(f"{name}, line {line}: '{key}' holds {kind} where text is needed")
    return "" if value is None else str(value)


def _by_key(columns: Sequence[Column], keys: list[str], place: str) -> list[Column]:
    indices = find(columns, keys, place)
    return [
        column if column.number is None or index is None else replace(column, given=keys[index])
        for column, index in zip(columns, indices, strict=True)
    ]
