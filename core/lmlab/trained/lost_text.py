"""Telling the user where a tokenizer changes the text, and which cleaning would prevent it."""

from collections.abc import Callable
from typing import Any
from unicodedata import normalize

from lmlab.data.cleaning import Cleaning

_AROUND = 15  # characters shown on each side of the first difference
_CLEANINGS: dict[str, dict[str, Any]] = {
    "spaces=collapse": {"spaces": "collapse"},
    "normalize=nfc": {"normalize": "nfc"},
    "normalize=nfkc": {"normalize": "nfkc"},
    "normalize=nfd": {"normalize": "nfd"},
    "lowercase=true": {"lowercase": True},
    "normalize=nfkc:lowercase=true": {"normalize": "nfkc", "lowercase": True},
}


def describe(line: str, round_trip: Callable[[str], str], cleaning: Cleaning) -> str:
    """`round_trip` gives the text that a clean line's tokens spell."""
    spelled = round_trip(line)
    differing = (i for i, (a, b) in enumerate(zip(line, spelled, strict=False)) if a != b)
    at = next(differing, min(len(line), len(spelled)))
    shown = slice(max(at - _AROUND, 0), at + _AROUND)
    # A difference in how accents are encoded can be seen only in escaped form.
    show = ascii if normalize("NFC", line) == normalize("NFC", spelled) else repr
    difference = f"{show(line[shown])} becomes {show(spelled[shown])}"
    for option, change in _CLEANINGS.items():
        (cleaned,) = cleaning.model_copy(update=change).clean_documents([line]).texts()
        if round_trip(cleaned) == cleaned:
            return f"{difference}; try {option} on the corpus"
    return difference
