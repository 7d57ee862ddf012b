"""Reading word2vec's text and binary files, and GloVe's, which have no header.

The header is `words dimensions`. A word follows, a space, and its numbers: in decimal up to the
line's end, or as little-endian float32. Only ASCII white space separates. In a text file a word may
hold spaces, as some of GloVe's do, so the numbers are counted from the line's end.
"""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np

from lmlab import Array, InputError
from lmlab.data import open_binary, read_lines
from lmlab_plugins.foreign_formats import refuse_foreign
from lmlab_plugins.representations.cut_words import without_broken_words

Batch = tuple[list[bytes], Array]  # words, and their (words, dimensions) vectors

_HEADER = re.compile(rb"[ \t]*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n?")
_NOT_TEXT = re.compile(rb"[^\t\r\n -~]")
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_WIDEST = 1 << 16
_ROWS = 1024


def read_word2vec(path: Path, encoding: str = "utf-8") -> Iterator[Batch]:
    """The file's rows, a batch at a time. The count in its header is checked at the end."""
    refuse_foreign(path)
    with open_binary(path) as file:
        header = _HEADER.fullmatch(file.readline(100))
        sample = file.read(8 * _WIDEST)
    if header and _is_binary(sample, int(header[2])):
        batches = _read_binary(path, encoding, *_shape(path, header))
    else:
        batches = _read_text(path, encoding)
    return without_broken_words(batches, path)


def _is_binary(sample: bytes, width: int) -> bool:
    values = b"".join(sample.split(b" ", 1)[1:])
    line = values.partition(b"\n")[0]
    decimal = len(line.split()) in (width, width - 1) and len(line) >= width  # − 1: after a tab
    if decimal and not _NOT_TEXT.search(line):
        return False
    return bool(_NOT_TEXT.search(values[: 4 * width]))


def _shape(path: Path, header: re.Match[bytes]) -> tuple[int, int]:
    count, width = int(header[1]), int(header[2])
    if not count or not 0 < width <= _WIDEST:
        claim = f"the header promises {count} vectors of {width} numbers"
        raise InputError(f"{path}, line 1: {claim}; is it a word2vec file?")
    return count, width


def _miscounted(path: Path, count: int, found: int | str) -> InputError:
    claim = f"the header of {path} promises {count} vectors, but it holds {found}"
    return InputError(f"{claim}; the file is cut or damaged")


def _lines(path: Path, encoding: str) -> Iterator[bytes]:
    """UTF-8 is not decoded here, since one broken word must not stop the file."""
    with open_binary(path) as file:
        first = file.readline(1 << 20)
        if encoding == "utf-8" and b"\0" not in first and first.endswith(b"\n"):
            yield first.removeprefix(codecs.BOM_UTF8)
            yield from file
            return
    yield from map(str.encode, read_lines(path, encoding))


def _read_text(path: Path, encoding: str) -> Iterator[Batch]:
    numbered = enumerate(_lines(path, encoding), 1)
    lines: Iterator[tuple[int, bytes]] = (entry for entry in numbered if entry[1].strip())
    if not (first := next(lines, None)):
        raise InputError(f"{path} holds no vectors")
    if header := _HEADER.fullmatch(first[1]):
        count, width = _shape(path, header)
    else:
        count, width, lines = None, _width_of(first[1]), chain([first], lines)
    found = 0
    while batch := list(islice(lines, _ROWS)):
        rows = [line.split(None, 1) for _, line in batch]
        if (values := _numbers(rows, width)) is None:
            rows = [_split_from_the_end(line, width) for _, line in batch]
            values = _numbers(rows, width)
        if values is None:
            at = next(i for i, row in enumerate(rows) if _numbers([row], width) is None)
            shown = batch[at][1][:40].decode(errors="ignore").rstrip()
            expected = f"expected a word and {width} finite numbers, with spaces between"
            raise InputError(f"{path}, line {batch[at][0]}: {expected}, not {shown!r}…")
        found += len(rows)
        yield [row[0] for row in rows], values
    if count and count != found:
        raise _miscounted(path, count, found)


def _width_of(line: bytes) -> int:
    word, *fields = line.split()
    numbers = len(list(takewhile(_NUMBER.fullmatch, reversed(fields))))
    word_is_a_space = line[:1].isspace() and _is_fraction(word)
    return max(numbers + word_is_a_space, 1)


def _is_fraction(field: bytes) -> bool:
    return b"." in field and bool(_NUMBER.fullmatch(field))


def _split_from_the_end(line: bytes, width: int) -> list[bytes]:
    """The word and its numbers, or nothing if the line has too many numbers or too few."""
    fields = line.rsplit(None, width)
    if len(fields) == width and line[:1].isspace():  # the word is itself a space
        return [line[:1], line]
    parts = fields[0].split()
    if len(fields) <= width or (len(parts) > 1 and _is_fraction(parts[-1])):
        return []
    return [fields[0].strip(), b" ".join(fields[1:])]


def _numbers(rows: list[list[bytes]], width: int) -> Array | None:
    if any(len(row) < 2 or _NOT_TEXT.search(row[1]) for row in rows):
        return None
    try:
        values = np.loadtxt([row[1] for row in rows], np.float32, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if values.shape == (len(rows), width) and np.isfinite(values).all() else None


def _read_binary(path: Path, encoding: str, count: int, width: int) -> Iterator[Batch]:
    record = re.compile(rb"\n?([^ \n]{1,10000}) (.{%d})" % (4 * width), re.DOTALL)
    found, rest = 0, b""
    with open_binary(path) as file:
        file.readline()
        while block := file.read(1 << 20):
            data, end, rows = rest + block, 0, []
            words: list[bytes] = []
            while found + len(words) < count and (match := record.match(data, end)):
                words.append(match[1])
                rows.append(match[2])
                end = match.end()
            rest = data[end:]
            if not words:
                break
            values = np.frombuffer(b"".join(rows), "<f4").reshape(-1, width)
            if not (finite := np.isfinite(values).all(axis=1)).all():
                raise InputError(f"{path}: vector {found + finite.argmin() + 1} is not finite")
            if encoding != "utf-8":
                words = [word.decode(encoding, "replace").encode() for word in words]
            found += len(words)
            yield words, values
    if found < count or rest.strip():
        raise _miscounted(path, count, found if found < count else "more")
