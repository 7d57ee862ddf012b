"""Matching the words of an ARPA or word2vec file with a tokenizer's pieces.

The piece ` the` is `<0x20>the` in a file that lmlab wrote, and `▁the`, `Ġthe` or `the` in other
tools' files. A file does not say which notation it has, so each is tried against the vocabulary.
"""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from lmlab import RESERVED, InputError, Vocabulary
from lmlab.arrays import unescape
from lmlab.subwords import Notation

Reading = Callable[[bytes], bytes]  # from a word of the file to the bytes of its piece

_NOTATIONS = (
    Notation(spaces=frozenset("▁"), byte_fallback=True),
    Notation(byte_level=True),
    Notation(starts_words=True, continuing_prefix="##"),
    Notation(word_end_suffix="</w>", byte_fallback=True),
    Notation(word_end_suffix="</w>", byte_level=True),
)
_MARKS_BEFORE = tuple(mark.encode() for mark in ("<0x20>", "▁", "Ġ", "##"))
_MARKS_AFTER = (b"</w>", b"<0x20>", b"@@")
_SAMPLE = 100_000  # the first words of a file decide its notation


def pieces_of(
    words: list[bytes],
    vocabulary: Vocabulary,
    path: Path,
    *,
    takes_whole_words: bool,
    own: Notation | None = None,
) -> list[bytes]:
    """The piece that each of the file's words stands for. A file of another tokenizer's pieces
    is refused. With `takes_whole_words`, a list of plain words suits any tokenizer, since a piece
    is also looked up without its space. `own` is the tokenizer's notation, where it is known."""
    sample, known = words[:_SAMPLE], set(vocabulary.pieces.slice(RESERVED, len(vocabulary)))
    marked = [word for word in sample if _has_mark(word)]
    lists_subwords = len(marked) > len(sample) / 10
    if vocabulary.spacing == "between":
        # The corpus may be cut into such pieces already. Otherwise it has none of them as a word.
        if lists_subwords and len(known.intersection(marked)) < min(len(marked), len(known)) / 10:
            raise _mismatch(path, marked, sample)
        return list(map(unescape, words))
    if takes_whole_words and not lists_subwords and not _are_mostly_pieces(sample, known):
        return list(map(unescape, words))
    read = _best_reading(sample, known, own)
    if strangers := _strangers(sample, read, known):
        raise _mismatch(path, strangers, sample)
    return _without_repeats(words, list(map(read, words)))


def _has_mark(word: bytes) -> bool:
    return word.startswith(_MARKS_BEFORE) or word.endswith(_MARKS_AFTER)


def _best_reading(words: list[bytes], known: set[bytes], own: Notation | None = None) -> Reading:
    """The one that finds the most pieces; in a tie, lmlab's own."""

    def reading(notation: Notation) -> Reading:
        return lambda word: notation.to_bytes(word.decode(errors="replace"))

    readings = [unescape, *(reading(notation) for notation in (own, *_NOTATIONS) if notation)]
    return max(readings, key=lambda read: len(known.intersection(map(read, words))))


def _strangers(words: list[bytes], read: Reading, known: set[bytes]) -> list[bytes]:
    """The words that are no pieces, if they are over a quarter of all. A single character is
    not counted, since `char` knows only those of its corpus."""
    found = [word for word in words if read(word) not in known]
    found = [word for word in found if len(word.decode(errors="replace")) > 1]
    return found if len(found) > len(words) / 4 else []


def _are_mostly_pieces(words: list[bytes], known: set[bytes]) -> bool:
    """For a file with few marks, such as one over Chinese subwords."""
    return any(map(_has_mark, words)) and not _strangers(words, _best_reading(words, known), known)


def _without_repeats(words: list[bytes], pieces: list[bytes]) -> list[bytes]:
    """A vocabulary may have both `a` and the fallback `<0x61>`, which is then never used."""
    counts = Counter(pieces)
    return [
        word if counts[piece] > 1 and word != piece == unescape(word) else piece
        for word, piece in zip(words, pieces, strict=True)
    ]


def _mismatch(path: Path, strangers: list[bytes], words: list[bytes]) -> InputError:
    example = strangers[len(strangers) // 2].decode(errors="replace")
    return InputError(
        f"{len(strangers) / len(words):.0%} of the words in {path}, such as {example!r}, are not "
        "tokens of this tokenizer; give -t the tokenizer that the file was made with"
    )
