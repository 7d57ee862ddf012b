"""Labels that stand for no label."""

from collections.abc import Iterable, Iterator
from typing import Any

Row = dict[str, Any]


def without_hidden_labels(rows: Iterable[Row]) -> Iterator[Row]:
    """A split whose every label is -1 has none: that is how GLUE and others hide their answers.

    Beside other labels, -1 is a class. So rows are held back until another label shows up.
    """
    rows = iter(rows)
    held: list[Row] = []
    for row in rows:
        if str(row.get("label")).strip() not in ("-1", "-1.0"):
            yield from held
            yield row
            yield from rows
            return
        held.append(row)
    yield from (row | {"label": None} for row in held)
