"""The public functions on rows of different lengths: one flat array, and offsets by row."""

from lmlab.arrays.ragged import (
    check_offsets,
    offsets_of,
    row_of,
    row_ranges,
    row_sums,
    slice_rows,
    take_rows,
    take_spans,
)

__all__ = [
    "check_offsets",
    "offsets_of",
    "row_of",
    "row_ranges",
    "row_sums",
    "slice_rows",
    "take_rows",
    "take_spans",
]
