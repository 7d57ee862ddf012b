"""The words that data sets use for their splits."""

import re

WORDS = {"train": ("train",), "valid": ("validation", "valid", "val", "dev"), "test": ("test",)}


def split_in(name: str) -> str | None:
    """The one split that a name such as `ptb.train.txt` or `dev_matched` holds as a word."""
    words = set(re.split("[^a-z]+", name.lower()))
    splits = [split for split, known in WORDS.items() if words.intersection(known)]
    return splits[0] if len(splits) == 1 else None
