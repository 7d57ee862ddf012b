"""Gathering the rows of a corpus, or the blocks of a file, into documents."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal

from lmlab.data.cleaning import with_line_feeds

Documents = Literal["lines", "paragraphs", "files", "rows"]
"""What one document is. No context crosses from a document to the next."""

_BLANK_LINE = re.compile(r"^[ \t\v\f]*\n", re.M)
_BATCH = 1 << 20  # characters


def whole(blocks: Iterable[str]) -> str:
    """Blocks of whole lines as one document."""
    return "".join(map(_ended, blocks))


def paragraphs(blocks: Iterable[str]) -> Iterator[str]:
    """The runs of lines between blank ones, which may go on from one block to the next."""
    begun: list[str] = []
    for block in blocks:
        *finished, rest = _BLANK_LINE.split(_ended(block))
        for end in finished:
            if paragraph := "".join([*begun, end]):
                yield paragraph
            begun.clear()
        begun.append(rest)
    if paragraph := "".join(begun):
        yield paragraph


def in_batches(documents: Iterable[str]) -> Iterator[list[str]]:
    """Lists of about a million characters."""
    read = 0

    def batch_number(document: str) -> int:
        nonlocal read
        read += len(document) + 1
        return (read - len(document) - 1) // _BATCH

    return (list(batch) for _, batch in groupby(documents, batch_number))


def _ended(block: str) -> str:
    block = with_line_feeds(block)
    return block if block.endswith("\n") else f"{block}\n"
