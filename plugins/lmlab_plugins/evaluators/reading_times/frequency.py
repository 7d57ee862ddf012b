"""How often the words of each region occur in a corpus. No tokenizer has a part in it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from lmlab import Array, Lexicon, Strings, ragged
from lmlab.arrays import Interner
from lmlab.data import PUNCTUATION, UNSPACED

_OUTER_MARKS = re.compile(f"^{PUNCTUATION}+|{PUNCTUATION}+$")
_STEP = 1 << 20  # bytes of the corpus's words that are searched at once


def counts(regions: Sequence[str], lexicon: Lexicon) -> tuple[Array, Array]:
    """The count of each white-space word, and offsets by region. Case, and punctuation around a
    word, don't matter. In a script without spaces, it counts wherever it stands in the text."""
    words = [[_bare(word) for word in region.split()] for region in regions]
    found: Counter[str] = Counter()
    for word, count in zip(lexicon.types.texts(), lexicon.counts.tolist(), strict=True):
        found[_bare(word)] += count
    unspaced = sorted({word for region in words for word in region if UNSPACED.search(word)})
    by_word = {**found, **dict(zip(unspaced, _occurrences(unspaced, lexicon), strict=True))}
    flat = [by_word.get(word, 0) for region in words for word in region]
    return np.array(flat), ragged.offsets_of(list(map(len, words)))


def _bare(word: str) -> str:
    return _OUTER_MARKS.sub("", word).casefold() or word


def _occurrences(words: list[str], lexicon: Lexicon) -> Array:
    """Of these distinct strings, inside the lexicon's words."""
    wanted, interner, types = Strings.of(words), Interner(), lexicon.types
    interner.add(wanted)
    found = np.zeros(len(words) + 1)
    for first, last in ragged.row_ranges(types.offsets, _STEP) if words else ():
        part = types.slice(first, last)
        (starts,) = np.nonzero(part.character_starts())
        rows = ragged.row_of(part.offsets)[starts]
        for size in np.unique(wanted.lengths):
            fits = starts + size <= part.offsets[rows + 1]
            ids = interner.spans(part.data, starts[fits], starts[fits] + size, add=False)
            found += np.bincount(ids + 1, lexicon.counts[first + rows[fits]], len(found))
    return found[1:]
