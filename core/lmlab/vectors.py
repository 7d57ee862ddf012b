"""The public functions on dense and sparse vectors."""

from lmlab.data.vectors import dense, norms, one_hot, unit_rows

__all__ = ["dense", "norms", "one_hot", "unit_rows"]
