"""Words of a vector file that are not UTF-8.

word2vec's own program cuts a long word after a number of bytes, even inside a character, so many
published files have a few. Those are left out. A file in another encoding is refused.
"""

import codecs
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lmlab import Array, InputError

_LONG = 40  # bytes; no tool cuts a word sooner
_SOUND_FOR_EACH_BROKEN = 10


def without_broken_words(
    batches: Iterator[tuple[list[bytes], Array]], path: Path
) -> Iterator[tuple[list[bytes], Array]]:
    read = sound = 0  # all words, and those beyond ASCII that show the file to be UTF-8
    unexplained: list[int] = []
    for words, values in batches:
        kept = np.ones(len(words), np.bool_)
        for row, word in enumerate(words):
            if word.isascii():
                continue
            try:
                word.decode()
                sound += 1
            except UnicodeDecodeError:
                kept[row] = False
                if not _was_cut(word):
                    unexplained.append(read + row + 1)
        if len(unexplained) * _SOUND_FOR_EACH_BROKEN > sound:
            raise InputError(
                f"{path}: the word of vector {unexplained[0]} is not UTF-8; "
                "name the file's encoding, such as encoding=cp1252"
            )
        read += len(words)
        yield [word for word, keep in zip(words, kept, strict=True) if keep], values[kept]


def _was_cut(word: bytes) -> bool:
    """Whether only its last character is incomplete. `café` in cp1252 looks like that too, so the
    word must also be long, or have a whole character beyond ASCII."""
    try:
        whole = codecs.getincrementaldecoder("utf-8")().decode(word)
    except UnicodeDecodeError:
        return False
    return len(word) >= _LONG or not whole.isascii()
