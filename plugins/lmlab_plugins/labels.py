"""What the classifying models and evaluators require of a corpus's labels."""

from collections.abc import Mapping

from lmlab import InputError, Unfit


def require_classes(sizes: Mapping[str, int]) -> None:
    """`sizes` holds the number of training lines of each label."""
    if len(sizes) < 2:
        raise Unfit(f"classification needs two labels in train, which has {len(sizes)}")
    if len(sizes) > max(100, (lines := sum(sizes.values())) // 2):
        found = f"train has {len(sizes):,} different labels in {lines:,} rows"
        raise InputError(f"{found}; name the column of classes with label=")
