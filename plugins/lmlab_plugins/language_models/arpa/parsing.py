"""The text of an ARPA file, as blocks of numbers and words with their line numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lmlab import Array, InputError
from lmlab.data import read_blocks
from lmlab.trie import MAX_ORDER
from lmlab_plugins.foreign_formats import refuse_foreign
from lmlab_plugins.language_models.arpa.parsing_kernel import find_separators, scan

_COUNT = re.compile(rb"ngram\s+(\d{1,4})\s*=\s*(\d{1,12})")
_SECTION = re.compile(rb"\\(\d{1,4})-grams:")
_BLOCK = 1 << 20  # bytes that are parsed at once
_PIECE = 1 << 16  # bytes that are decoded at once, few enough to stay in the cache


@dataclass(frozen=True)
class Block:
    """Some lines of one order's section."""

    path: Path
    order: int
    first_line: int
    line_count: int
    data: Array

    def parse(self) -> "Entries":
        separators = np.empty(len(self.data), np.int32)
        separators = separators[: find_separators(self.data, separators)]
        lines, fields = np.empty((2, self.line_count), np.int64)
        numbers = np.ones((self.line_count, 2), np.float32)
        starts, stops = np.empty((2, self.line_count, self.order), np.int32)
        count = scan(self.data, separators, lines, fields, numbers, starts, stops)
        lines, extra = lines[:count] + self.first_line, fields[:count] - self.order - 1
        probabilities, backoffs = numbers[:count].T
        self.require((extra == 0) | (extra == 1), lines, f"this is not a {self.order}-gram's line")
        self.require(np.isfinite(probabilities + backoffs), lines, "a logarithm is not a number")
        self.require(probabilities <= 1.0001, lines, "a log-probability is above 0")
        return Entries(
            lines, probabilities, backoffs, starts[:count].ravel(), stops[:count].ravel()
        )

    def require(self, good: Array, lines: Array, problem: str) -> None:
        if not good.all():
            raise InputError(f"{self.path}, line {lines[good.argmin()]}: {problem}")


@dataclass(frozen=True)
class Entries:
    lines: Array
    probabilities: Array
    backoffs: Array
    starts: Array  # of the words in the block's data: line by line
    stops: Array


class Reader:
    """Iterating gives the blocks. `declared` and `heads` fill as their lines go by."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.path = path
        self.encoding = encoding
        self.declared: list[int] = []
        """By order, the count in the header."""
        self.heads: list[int] = []
        """The line number of each section's head, and at last that of `\\end\\`."""
        self._line = 1

    def __iter__(self) -> Iterator[Block]:
        refuse_foreign(self.path)
        begun = False
        for mark, body in self._parts():
            data = np.frombuffer(body, np.uint8)
            line_count = int(np.count_nonzero(data == 10))
            if mark == b"\\data\\" and not begun:
                begun = True
            elif mark and begun:
                if self._open(mark):
                    return
            elif self.heads:
                yield Block(self.path, len(self.heads), self._line, line_count, data)
            elif begun:
                self._read_counts(bytes(body))
            self._line += line_count
        if not begun:
            raise InputError(f"{self.path} is not an ARPA file: it has no \\data\\ line")
        raise self._error("the file stops before \\end\\; it may have been cut", -1)

    def _blocks(self) -> Iterator[bytearray]:
        """The file as UTF-8, in whole lines."""
        pieces, size = [], 0
        for text in read_blocks(self.path, self.encoding, _PIECE):
            pieces.append((text if text[-1] == "\n" else f"{text}\n").encode())
            size += len(pieces[-1])
            if size >= _BLOCK:
                yield bytearray().join(pieces)
                pieces, size = [], 0
        if pieces:
            yield bytearray().join(pieces)

    def _parts(self) -> Iterator[tuple[bytes, memoryview]]:
        """Each line that begins with a backslash, trimmed and whole; and the text between them."""
        for block in self._blocks():
            view, done, at = memoryview(block), 0, 0
            while (at := block.find(b"\\", at)) >= 0:
                start, stop = block.rfind(b"\n", 0, at) + 1, block.index(b"\n", at) + 1
                if not block[start:at].strip():
                    yield b"", view[done:start]
                    yield bytes(block[at:stop].strip()), view[start:stop]
                    done = stop
                at = stop
            yield b"", view[done:]

    def _open(self, mark: bytes) -> bool:
        """Begin the section that `mark` heads; True at the end."""
        match, order = _SECTION.fullmatch(mark), len(self.heads) + 1
        ended = mark == b"\\end\\" and self.heads and not any(self.declared[order - 1 :])
        if not ended and not (match and int(match[1]) == order <= len(self.declared)):
            expected = f"\\{order}-grams:" if order <= max(len(self.declared), 1) else "\\end\\"
            raise self._error(f"{expected} is expected here, after the header's counts")
        self.heads.append(self._line)
        return bool(ended)

    def _read_counts(self, body: bytes) -> None:
        for offset, line in enumerate(map(bytes.strip, body.split(b"\n"))):
            match, order = _COUNT.fullmatch(line), len(self.declared) + 1
            if line and not (match and int(match[1]) == order):
                raise self._error(f"'ngram {order}=COUNT' is expected here", offset)
            if match and order > MAX_ORDER:
                raise self._error(f"the order is limited to {MAX_ORDER}", offset)
            self.declared += [int(match[2])] if match else []

    def _error(self, problem: str, offset: int = 0) -> InputError:
        return InputError(f"{self.path}, line {self._line + offset}: {problem}")
