"""The columns that a reader wants, and how they are found among a table's headings."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from lmlab.base.errors import InputError

_SHOWN = 12  # cells in a message
_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]
    """The option that chooses it, which is a heading too, and then the other known headings."""
    required: bool = True
    given: str | None = None
    """The value of that option: a heading, or a number from 1."""

    @property
    def needed(self) -> bool:
        return self.required or self.given is not None

    @property
    def number(self) -> int | None:
        return int(self.given) if self.given and self.given.isdecimal() else None

    def matches(self, header: Sequence[str]) -> list[int]:
        """The indices of the headings that name it, in the order of `names`."""
        named = self.given is not None and self.number is None
        if named and self.given in header:
            return [i for i, heading in enumerate(header) if heading == self.given]
        names = [str(self.given)] if named else self.names
        keys = [_key(heading) for heading in header]
        wanted = dict.fromkeys(map(_key, names))
        return [i for name in wanted for i, key in enumerate(keys) if key == name]


def _key(heading: str) -> str:
    """Case, spaces and punctuation don't count, but `Text!` is a sentence and no heading."""
    heading = heading.strip().casefold()
    return heading if heading.endswith((".", "!", "?")) else re.sub(r"[\W_]", "", heading)


def all_numbered(columns: Sequence[Column]) -> bool:
    return all(column.number is not None for column in columns if column.needed)


def is_header(cells: Sequence[str], columns: Sequence[Column]) -> bool:
    """Whether the row names each needed column. A numbered one may have any heading, as long as
    some other column is found by its name."""
    needed = [column for column in columns if column.needed]
    by_name = [column for column in needed if column.number is None]
    return all(column.matches(cells) for column in by_name or needed)


def first_row_stands_out(rows: Sequence[list[str]]) -> bool:
    """Whether it has a word above a column of numbers, or is pandas' 0, 1, 2…"""
    if len(rows[0]) > 1 and rows[0] == [str(i) for i in range(len(rows[0]))]:
        return True
    return len(rows) > 3 and any(
        not _NUMBER.fullmatch(first) and all(map(_NUMBER.fullmatch, rest))
        for first, *rest in zip(*rows, strict=False)
    )


def find(columns: Sequence[Column], header: Sequence[str], place: str) -> list[int | None]:
    """The index of each column, or None for an optional one that is absent."""
    indices: list[int | None] = []
    for column in columns:
        found = column.matches(header) if column.number is None else [column.number - 1]
        if not all(0 <= index < len(header) for index in found):
            has = f"it has {len(header)}, numbered from 1"
            raise InputError(f"{place} has no column {column.number} for {column.names[0]}=; {has}")
        if column.needed and not found:
            missing = f"{place} has no column '{column.given or column.names[0]}'"
            raise InputError(f"{missing} among {shown(header)}; {how_to_choose(columns)}")
        if column.needed and len(found) > 1:
            first, second = (f"{header[index]!r} (column {index + 1})" for index in found[:2])
            raise InputError(f"{place} has {first} and {second}; choose with {column.names[0]}=N")
        indices.append(found[0] if found else None)
    chosen = [index for index, column in zip(indices, columns, strict=True) if column.needed]
    if len(set(chosen)) < len(chosen):
        raise InputError(f"{place}: one column is chosen twice; {how_to_choose(columns)}")
    return indices


def number_in(cell: str) -> float:
    """With a decimal point or comma; NaN if the cell holds no number."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def shown(cells: Sequence[str]) -> str:
    """A row, short enough for a message."""
    text = ", ".join(repr(cell if len(cell) < 25 else f"{cell[:20]}…") for cell in cells[:_SHOWN])
    return f"{text} and {len(cells) - _SHOWN} more" if len(cells) > _SHOWN else text


def how_to_choose(columns: Sequence[Column]) -> str:
    options = dict.fromkeys(f"{column.names[0]}=N" for column in columns if column.needed)
    return f"give {':'.join(options)}, where N is a column's heading or its number from 1"
