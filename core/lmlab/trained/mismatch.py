"""Noticing text that is written otherwise than the training text was.

A model that saw `end .` but never `end.` finds every last word of a sentence surprising. Such
scores look sound, and may even predict reading times well, for the wrong reason.
"""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.strings import Strings
from lmlab.data.passages import PUNCTUATION, UNSPACED
from lmlab.data.text import Lexicon, Text

_PUNCTUATION = re.compile(PUNCTUATION)
_CAUSES: dict[str, Callable[[str], str]] = {
    "its punctuation is split off or removed, so it lacks {!r}": partial(_PUNCTUATION.sub, " "),
    "it is in lower case, so it lacks {!r}": str.lower,
}
_SHARE = 0.25  # of the unseen words, that a cause must explain
_LONGEST_WORD = 6  # characters, in an unspaced script


class Mismatch(NamedTuple):
    message: str
    in_writing: bool
    """Whether the same words are written in another way. If not, the words are other ones."""


def from_train(text: Text, train: Lexicon, held_out: Lexicon | None) -> Mismatch | None:
    """Why the text has far more unseen words than `held_out` text has, if it does. Without such
    text, the share of the training words that occur once stands for it (Good 1953)."""
    if held_out:
        expected = _unseen_rate(held_out, train)
    else:
        expected = np.count_nonzero(train.counts == 1) / max(train.counts.sum(), 1)
    if not _is_far_higher(rate := _unseen_rate(text.lexicon, train), expected, len(text.word_ids)):
        return None
    rates = f"{rate:.0%} of these words are not in the training text, against {expected:.0%} "
    rates += "of valid's" if held_out else "of new text like it"
    cause = _cause(text.lexicon, train)
    return Mismatch(f"{rates}; {cause or 'it may be of another kind or language'}", bool(cause))


def from_word_list(text: Text, words: Strings) -> Mismatch | None:
    """The same for a model that was trained elsewhere. With no rate to expect, only a known cause
    counts."""
    known = Lexicon(words.take(words.lengths > 0), np.ones(np.count_nonzero(words.lengths)))
    rate = _unseen_rate(text.lexicon, known)
    if _is_far_higher(rate, 0, len(text.word_ids)) and (cause := _cause(text.lexicon, known)):
        return Mismatch(
            f"{rate:.0%} of these words are not in the model's vocabulary; {cause}", True
        )
    return None


def _unseen_rate(words: Lexicon, known: Lexicon) -> float:
    return words.counts[known.counts_of(words.types) == 0].sum() / max(words.counts.sum(), 1)


def _is_far_higher(rate: float, expected: float, words: int) -> bool:
    """Twice as high, and five points more, by three standard errors."""
    bar = min(2 * expected, (1 + expected) / 2) + 0.05
    return rate > bar + 3 * math.sqrt(max(bar * (1 - bar), 0) / max(words, 1))


def _cause(words: Lexicon, known: Lexicon) -> str | None:
    """Each way of rewriting that would make a good share of the unseen words known."""
    is_unseen = known.counts_of(words.types) == 0
    unseen, counts = words.types.take(is_unseen).texts(), words.counts[is_unseen]
    runs = counts * [len(UNSPACED.findall(word)) > _LONGEST_WORD for word in unseen]
    if runs.sum() > _SHARE * counts.sum() and UNSPACED.search("".join(known.types.texts())):
        return "probably it has spaces between its words, and this text has none (see join=)"
    causes = []
    for cause, rewrite in _CAUSES.items():
        parts = Text.of(map(rewrite, unseen))
        missing = (known.counts_of(parts.lexicon.types) == 0)[parts.word_ids]
        explained = counts * (ragged.row_sums(missing, parts.word_offsets) == 0)
        if explained.sum() > _SHARE * counts.sum():
            causes.append(cause.format(unseen[explained.argmax()][:40]))
    return f"probably {', and '.join(causes)}" if causes else None
