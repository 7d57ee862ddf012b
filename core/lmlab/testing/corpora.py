"""What a corpus promises. Only the head of each stream is read, since one may never end."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from lmlab.base import digests
from lmlab.components.component import methods
from lmlab.components.splits import NAMES
from lmlab.testing.promise import Inapplicable, given, promise, require
from lmlab.testing.subject import Subject

_ROWS, _CHARACTERS = 500, 1 << 20


def _head(rows: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    head, size = [], 0
    for row in rows:
        head.append(row)
        size += len(str(row))
        if len(head) == _ROWS or size > _CHARACTERS:
            break
    return head


def observe(subject: Subject) -> Iterator[tuple[str, Any]]:
    for name, rows in subject.component.splits().items():
        yield f"the digest of the first rows of {name}", digests.of_value(_head(rows))


@promise("return {'train': lmlab.stream(rows)}, perhaps with 'valid' and 'test'", True)
def splits(subject: Subject) -> None:
    """splits gives datasets.IterableDataset streams called train, valid or test."""
    from datasets import IterableDataset

    with given("calling splits()"):
        found = subject.component.splits()
        require(isinstance(found, Mapping) and found, f"it returned {found!r:.60}")
        for name, rows in found.items():
            require(name in NAMES, f"a split is called {name!r}")
            is_stream = isinstance(rows, IterableDataset)
            require(is_stream, f"{name} is a {type(rows).__name__}")


@promise("yield {'text': line}, and give either all rows of a split a 'label' or none", True)
def rows(subject: Subject) -> None:
    """Every split has text, in a column called text, and labels on all rows or none."""
    for name, stream in subject.component.splits().items():
        with given(f"reading {name}"):
            head = _head(stream)
            for number, row in enumerate(head, 1):
                require(isinstance(row.get("text", 0), str | None), f"row {number} is {row!r:.80}")
                same = ("label" in row) == ("label" in head[0])
                require(same, f"only one of rows 1 and {number} has a label")
            require(any(row["text"] and row["text"].strip() for row in head), "it has no text")


@promise("open files and seed generators inside the function that yields the rows")
def read_twice(subject: Subject) -> None:
    """A stream gives the same rows each time it is read."""
    for name, stream in subject.component.splits().items():
        with given(f"reading {name} twice"):
            first, second = _head(stream), _head(stream)
            for number, (a, b) in enumerate(zip(first, second, strict=False), 1):
                require(a == b, f"row {number} is {a!r:.60}, then {b!r:.60}")
            require(len(first) == len(second), f"it has {len(first)} rows, then {len(second)}")


@promise("let supply(name) return rows of strings for each name in `supplies`")
def supplies(subject: Subject) -> None:
    """It has test items for each evaluator that it claims to supply."""
    if not subject.component.supplies:
        raise Inapplicable("it supplies no test items")
    for name in sorted(subject.component.supplies):
        with given(f"calling supply({name!r})"):
            table = methods(subject.component).supply(name)
            require(len(table), "it returned no rows")
            for row in table:
                is_row = not isinstance(row, str) and all(isinstance(cell, str) for cell in row)
                require(is_row, f"a row is {row!r:.80}")


PROMISES = [splits, rows, read_twice, supplies]
