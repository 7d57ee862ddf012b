"""Tables with one word or region a row, as reading experiments make them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, Field

from lmlab.base.errors import InputError
from lmlab.data.columns import Column, number_in
from lmlab.data.delimited import Row
from lmlab.data.files import name_of
from lmlab.data.tables import Table, WholeRows

Join = Literal["auto", "space", "none"]
_Place = tuple[float, ...]

WORD = ("word", "region")
_PASSAGE = ("passage", "item", "story")
_POSITION = ("position", "zone", "word_number", "region_number")
_MORE_COLUMNS = "name every column that tells passages apart, as in passage=item,condition"

UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Myanmar and Khmer
    "\u2e80-\u312f\u31c0-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]"  # Han and kana
)
"""A letter or mark of a script that puts no spaces between its words."""
PUNCTUATION = (
    r"[!-/:-@\[-`{-~¡«»¿\u060c\u0964\u2010-\u205e"
    r"\u3001-\u3003\u3008-\u301f\uff01-\uff0f\uff1a-\uff1f]"
)
"""A pattern for one mark. Unlike `\\W`, it leaves the vowel signs of Indic scripts alone."""


def is_spaced(left: str, right: str, join: Join) -> bool:
    """Whether a space stands between two regions."""
    return not UNSPACED.search(left[-1:] + right[:1]) if join == "auto" else join == "space"


@dataclass(frozen=True)
class Region:
    text: str
    rows: list[int]
    """The table's rows that hold it, from 0: several if, say, each participant has one."""
    after_gap: bool
    """Whether the positions skip a number just before it."""


@dataclass(frozen=True)
class Passage:
    name: str
    regions: list[Region]

    @property
    def texts(self) -> list[str]:
        return [region.text for region in self.regions]


class PassageColumns(BaseModel):
    """The options that say how such a table is read."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    word: str | None = Field(
        None, description="The column of words or regions: a name or a number."
    )
    passage: str | None = Field(
        None,
        description="The column that tells passages apart, or several with commas between. With "
        "`all`, the table is one passage.",
    )
    position: str | None = Field(
        None,
        description="The column of numbers that orders a passage's rows, or several with commas "
        "between. With `rows`, they are in order already.",
    )
    join: Join = Field(
        "auto",
        description="What stands between regions. auto is a space, but nothing next to Chinese, "
        "Japanese, Thai and the like.",
    )

    def columns(self) -> list[Column]:
        return [Column(WORD, given=self.word), *self._names, *self._numbers]

    def read_passages(
        self, table: Table, others: Sequence[Column] = ()
    ) -> tuple[WholeRows[list[Row]], list[Passage]]:
        """The table, whose `indices` end with those of the `others`; and its passages, in the order
        of their first rows, or by number if numbers are all their names."""
        self._explain_missing_columns(table)
        headings, indices, lazy = table.whole_rows([*self.columns(), *others])
        rows = list(lazy)
        found = self._group(rows, indices, name_of(table.path))
        names = list(found)
        if all(math.isfinite(number_in(part)) for name in names for part in name):
            names.sort(key=lambda name: tuple(map(number_in, name)))
        places = [(name, place) for name in names for place in sorted(found[name])]
        gaps = _gaps(places) if self._numbers else [False] * len(places)
        passages = {name: Passage(", ".join(name), []) for name in names}
        for (name, place), after_gap in zip(places, gaps, strict=True):
            holders = found[name][place]
            text = rows[holders[0]][1][indices[0]].strip()
            passages[name].regions.append(Region(text, holders, after_gap))
        return WholeRows(headings, indices, rows), list(passages.values())

    def _group(
        self, rows: list[Row], indices: list[int], file: str
    ) -> dict[tuple[str, ...], dict[_Place, list[int]]]:
        """By a passage's name and a place in it, the rows that stand there."""
        word, *keys = indices
        names, numbers = keys[: len(self._names)], keys[len(self._names) :][: len(self._numbers)]
        found: dict[tuple[str, ...], dict[_Place, list[int]]] = {}
        for row, (line, cells) in enumerate(rows):
            name = tuple(normalize("NFKC", cells[index]).strip() for index in names)  # １ is 1
            place = tuple(number_in(cells[index]) for index in numbers) or (row,)
            if not all(name):
                raise InputError(f"{file}, line {line}: its passage is blank")
            if not all(map(math.isfinite, place)):
                typed = ", ".join(repr(cells[index]) for index in numbers)
                remedy = "if the rows are in order, give position=rows"
                raise InputError(
                    f"{file}, line {line}: the position {typed} is no number; {remedy}"
                )
            if not numbers and name in found and (row - 1,) not in found[name]:
                again = f"passage {', '.join(name)} goes on after another"
                raise InputError(f"{file}, line {line}: {again}; {_MORE_COLUMNS}")
            holders = found.setdefault(name, {}).setdefault(place, [])
            holders.append(row)
            first_line, first = rows[holders[0]]
            if cells[word].strip() != first[word].strip():
                both = f"{first[word]!r} and {cells[word]!r} have the same passage and position"
                raise InputError(f"{file}, lines {first_line} and {line}: {both}; {_MORE_COLUMNS}")
        return found

    def _explain_missing_columns(self, table: Table) -> None:
        if not table.has([Column(WORD, given=self.word)]):
            return
        remedy = "name it with {0}=N, its heading or its number from 1; or give {0}={1}"
        if self.passage is None and not table.has(self._names):
            whole = remedy.format("passage", "all if the table is one passage")
            raise table.refusal("has no column 'passage'", whole)
        if self.position is None and not table.has(self._numbers):
            in_order = remedy.format("position", "rows if the rows are in order")
            raise table.refusal("has no column 'position'", in_order)

    @property
    def _names(self) -> list[Column]:
        return [] if self.passage == "all" else _listed(_PASSAGE, self.passage)

    @property
    def _numbers(self) -> list[Column]:
        return [] if self.position == "rows" else _listed(_POSITION, self.position)


def _listed(names: tuple[str, ...], given: str | None) -> list[Column]:
    return [Column(names, given=part) for part in given.split(",")] if given else [Column(names)]


def _gaps(places: list[tuple[tuple[str, ...], _Place]]) -> list[bool]:
    """For each place, whether its last number is more than one step past the number before it.
    Where a passage or another of the numbers changes, counting may start again or go on."""
    series = [((name, place[:-1]), place[-1]) for name, place in places]
    steps = [b - a for (first, a), (second, b) in pairwise(series) if first == second]
    most = 1.5 * min(steps, default=math.inf)
    return [
        not 0 < b - a < most and (first == second or b > most)
        for (first, a), (second, b) in pairwise([(None, 0.0), *series])
    ]


def describe_gaps(passages: Sequence[Passage]) -> str | None:
    """A note for the user if rows seem to be missing, since later words then lack their context."""
    gaps = [(p.name, r.text) for p in passages for r in p.regions if r.after_gap]
    if not gaps:
        return None
    name, text = gaps[0]
    where = f"before {text!r}" + (f" in passage {name}" if name else "")
    count = "once," if len(gaps) == 1 else f"{len(gaps):,} times, first"
    return f"the positions skip a number {count} {where}, so some context may be missing"
