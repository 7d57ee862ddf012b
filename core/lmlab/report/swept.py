"""Which options a sweep varied, found from its rows alone."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lmlab.report.ranking import CellRows, Ranking

PARTS = ("corpus", "tokenizer", "model", "evaluator")
_PIECES = re.compile(r"(?=:[A-Za-z_][\w-]*=|\+[A-Za-z])")

Path = tuple[str | int, ...]  # a part, its component's name, and the way down to an option


@dataclass(frozen=True)
class Curve:
    """Cells that differ in one option and in nothing else, each with its value of that option."""

    points: list[tuple[Any, CellRows]]

    def spec(self, part: str) -> str:
        """What their specs have in common."""
        first, *others = (_PIECES.split(line.spec(part)) for _, line in self.points)
        return "".join(piece for piece in first if all(piece in other for other in others))


@dataclass(frozen=True)
class Swept:
    owner: str
    option: str
    curves: list[Curve]

    @property
    def values(self) -> list[Any]:
        """Ascending if they are numbers, else in the order of the sweep."""
        found = list(dict.fromkeys(value for curve in self.curves for value, _ in curve.points))
        return sorted(found) if self.is_numeric else found

    @property
    def is_numeric(self) -> bool:
        return all(type(value) in (int, float) for c in self.curves for value, _ in c.points)


def name_in(spec: str) -> str:
    """`bpe` for `bpe:vocab_size=500`; `a+b` for a mixture."""
    return "".join(piece for piece in _PIECES.split(spec) if not piece.startswith(":"))


def swept_options(rankings: Sequence[Ranking]) -> list[Swept]:
    groups: dict[Path, dict[str, list[tuple[Any, CellRows]]]] = {}
    for line in (line for ranking in rankings for line in ranking.cells if line.done):
        names = [name_in(line.spec(part)) for part in PARTS]
        values = {
            path: value
            for part, name in zip(PARTS, names, strict=True)
            for path, value in _leaves(line.rows[0]["options"].get(part, {}), (part, name))
        }
        for path, value in values.items():
            rest = repr([names, [pair for pair in values.items() if pair[0] != path]])
            groups.setdefault(path, {}).setdefault(rest, []).append((value, line))
    found = []
    for path, group in groups.items():
        if curves := [Curve(points) for points in group.values() if len(points) > 1]:
            owner = path[-2] if len(path) > 3 else path[1]
            found.append(Swept(str(owner), str(path[-1]), curves))
    return found


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))  # the parts of a mixture
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    else:
        yield path, value if type(value) in (int, float, str) else json.dumps(value)
