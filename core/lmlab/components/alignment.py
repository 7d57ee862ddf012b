"""Parts that are translations of each other, row by row: checking that, and splitting them alike.

A long sentence has a long translation (Gale and Church 1993), so the lengths of aligned lines
correlate. That never decides how files are read. It only stops a run where the number of lines
says one thing and their lengths another.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from lmlab.arrays.interning import hash_strings
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.components.splits import split_numbers

_RUN = 200  # rows whose lengths are compared at a time
_FEW = 50  # the lengths of fewer rows can correlate by chance
_UNRELATED, _RELATED = 0.2, 0.6  # correlations; between these, the lengths prove nothing
_NEARLY = 0.98


def common_rows(parts: Mapping[str, Strings]) -> int | None:
    """The number of rows, if all parts have the same but for blank ones at the end."""
    rows = max(map(_filled_rows, parts.values()))
    return rows if all(len(lines) >= rows for lines in parts.values()) else None


def describe_lengths(parts: Mapping[str, Strings]) -> str:
    """For parts that have no `common_rows`."""
    longest = max(parts, key=lambda name: _filled_rows(parts[name]))
    shortest = min(parts, key=lambda name: len(parts[name]))
    rows = _filled_rows(parts[longest])
    return f"{longest} has {rows:,} lines and {shortest} has {len(parts[shortest]):,}"


def sign_against(parts: Mapping[str, Strings], rows: int) -> str | None:
    """Why parts with equally many rows don't look aligned, if they don't."""
    if rows < _FEW:
        return None
    names, runs = list(parts), min(max(rows // _RUN, 1), 10)
    for start, stop in pairwise(np.linspace(0, rows, runs + 1).astype(np.int64).tolist()):
        with_first = _correlations(parts, start, stop)[0]
        if (with_first < _UNRELATED).any():
            pair = f"{names[0]} and {names[np.nanargmin(with_first)]}"
            return f"in lines {start + 1:,} to {stop:,}, the lengths of {pair} don't go together"
    return None


def sign_for(parts: Mapping[str, Strings]) -> str | None:
    """Why parts with no `common_rows` look like translations all the same, if they do."""
    long = {name: lines for name, lines in parts.items() if len(lines) >= _FEW}
    if len(long) < 2:
        return None
    # A line that is missing near the start would hide the translations' lengths.
    if min(map(len, parts.values())) >= _NEARLY * max(map(len, parts.values())):
        return f"{describe_lengths(parts)}, nearly as many"
    found = np.nan_to_num(np.triu(_correlations(long, 0, min(_RUN, *map(len, long.values()))), 1))
    if found.max() < _RELATED:
        return None
    first, second = (list(long)[index] for index in np.unravel_index(found.argmax(), found.shape))
    return f"by their lengths, the first lines of {first} and {second} look like translations"


def split_rows(parts: Mapping[str, Strings]) -> tuple[list[Array], list[int]]:
    """The rows of train, valid and test; and for valid and test, how many rows were left out.

    A row is held out by the hash of its number, if every part has a line there that no earlier
    row has. A later row that repeats such a line is left out, and any other row goes to train.
    """
    hashes = np.column_stack([hash_strings(lines) for lines in parts.values()])
    rows = np.arange(len(hashes))
    _, firsts, inverse = np.unique(hashes.ravel(), return_index=True, return_inverse=True)
    first_row = (firsts // len(parts))[inverse].reshape(hashes.shape)
    is_whole = np.all([lines.lengths > 0 for lines in parts.values()], axis=0)
    is_new = is_whole & (first_row == rows[:, None]).all(axis=1)
    numbers = Strings(rows.astype("<i8").view(np.uint8), np.arange(len(rows) + 1) * 8)
    split = np.where(is_new, split_numbers(numbers), 0)
    repeated = np.where(is_new, 0, split[first_row].max(axis=1))
    chosen = [np.flatnonzero((split == number) & (repeated == 0)) for number in range(3)]
    return chosen, [int(np.count_nonzero(repeated == number)) for number in (1, 2)]


def _filled_rows(lines: Strings) -> int:
    return int(np.searchsorted(lines.offsets, lines.offsets[-1]))


def _correlations(parts: Mapping[str, Strings], start: int, stop: int) -> Array:
    """(parts, parts), over the rows that no part leaves blank. NaN where lengths don't vary."""
    lengths = np.stack([np.diff(lines.offsets[start : stop + 1]) for lines in parts.values()])
    logs = np.log(lengths[:, (lengths > 0).all(axis=0)])
    if logs.shape[1] < _FEW / 2:
        return np.full((len(parts), len(parts)), np.nan)
    logs[np.ptp(logs, axis=1) == 0] = np.nan
    return np.corrcoef(logs)
