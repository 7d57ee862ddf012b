"""Splitting a corpus whose documents are too few to be dealt out by chance."""

import re
from itertools import pairwise

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.interning import hash_strings
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.data.text import LONG_LINE

FEW = 20
"""With fewer documents, one of them is more than the 5% that a held-out split takes."""
_SHARE = 1 / FEW
_BETWEEN = (re.compile(rb"\n"), re.compile(rb" "), re.compile(rb"(?![\x80-\xbf])"))
"""Where a document is cut: between lines, or else between words, or else between characters."""


def are_documents(rows: Strings) -> bool:
    """Whether the rows are more than plain lines."""
    return len(rows.data) >= LONG_LINE * max(len(rows), 1) or bool((rows.data == 10).any())


def contiguous_parts(documents: Strings, held_out: int) -> list[Strings]:
    """The beginning of the text, and then `held_out` parts of about 5% each from its end.

    A document that is there twice counts once, or it could be both trained on and scored.
    """
    documents = documents.take(np.sort(np.unique(hash_strings(documents), return_index=True)[1]))
    size = len(documents.data)
    targets = [round(size * (1 - _SHARE * parts)) for parts in range(held_out, 0, -1)]
    gaps = [_gap_near(documents, target, int(size * _SHARE / 2.5)) for target in targets]
    parts = []
    for (_, start), (stop, _) in pairwise([(0, 0), *gaps, (size, size)]):
        bounds = np.unique(np.clip(documents.offsets, start, stop))
        parts.append(Strings(*ragged.take_spans(documents.data, bounds[:-1], np.diff(bounds))))
    return parts


def spare(documents: Strings) -> Array:
    """A mask of 5% of the distinct documents, at least one, for a split that got none."""
    hashes = hash_strings(documents)
    distinct = np.unique(hashes)
    count = min(max(round(len(distinct) * _SHARE), 1), len(distinct) - 1)
    return np.isin(hashes, distinct[:count])


def _gap_near(documents: Strings, target: int, slack: int) -> tuple[int, int]:
    """Where one part stops and the next starts. The end of a document is the best place."""
    nearest = int(documents.offsets[np.abs(documents.offsets - target).argmin()])
    if abs(nearest - target) <= slack:
        return nearest, nearest
    for between in _BETWEEN:
        for first in target, target - slack:
            found = between.search(documents.data.data, first, target + slack + 4)
            if found and found.start() <= target + max(slack, 3):
                return found.span()
    return nearest, nearest
