"""The text of an ARPA file, as blocks of numbers and words with their line numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import lmlab
from lmlab import Array, InputError, Strings, kernel
from lmlab.trie import MAX_ORDER

_COUNT = re.compile(rb"ngram\s+(\d{1,4})\s*=\s*(\d{1,12})")
_SECTION = re.compile(rb"\\(\d{1,4})-grams:")


@dataclass(frozen=True)
class Block:
    """Some lines of one order's section."""

    path: Path
    order: int
    first_line: int
    data: Array

    def parse(self) -> "Entries":
        ends = np.flatnonzero(self.data == 10) + 1
        starts, stops, fields = lmlab.find_words(Strings(self.data, np.append(0, ends)))
        sizes = np.diff(fields)
        rows = np.flatnonzero(sizes)
        lines, firsts, extra = rows + self.first_line, fields[rows], sizes[rows] - self.order - 1
        self.require((extra == 0) | (extra == 1), lines, f"this is not a {self.order}-gram's line")
        numbers = np.zeros((2, len(rows)), np.float32)
        _powers_of_ten(self.data, starts, stops, firsts, numbers[0])
        _powers_of_ten(self.data, starts, stops, extra * (firsts + self.order + 2) - 1, numbers[1])
        self.require(np.isfinite(numbers).all(axis=0), lines, "a logarithm is not a number")
        self.require(numbers[0] <= 1.0001, lines, "a log-probability is above 0")
        words = (firsts + np.arange(1, self.order + 1)[:, None]).ravel()
        return Entries(lines, numbers[0], numbers[1], starts.take(words), stops.take(words))

    def require(self, good: Array | np.bool_, lines: Array, problem: str) -> None:
        if not good.all():
            raise InputError(f"{self.path}, line {lines[good.argmin()]}: {problem}")


@dataclass(frozen=True)
class Entries:
    lines: Array
    probabilities: Array
    backoffs: Array
    starts: Array  # of the words in the block's data: all first words, then all second ones…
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
        begun = False
        for mark, body in self._parts():
            if mark == b"\\data\\" and not begun:
                begun = True
            elif mark and begun:
                if self._open(mark):
                    return
            elif self.heads:
                data = np.frombuffer(bytearray(body), np.uint8)
                yield Block(self.path, len(self.heads), self._line, data)
            elif begun:
                self._read_counts(body)
            self._line += body.count(b"\n")
        if not begun:
            raise InputError(f"{self.path} is not an ARPA file: it has no \\data\\ line")
        raise self._error("the file stops before \\end\\; it may have been cut", -1)

    def _parts(self) -> Iterator[tuple[bytes, bytes]]:
        """Each line that begins with a backslash, trimmed and whole; and the text between them."""
        for text in lmlab.read_blocks(self.path, self.encoding):
            block, done, at = (text if text[-1] == "\n" else f"{text}\n").encode(), 0, 0
            while (at := block.find(b"\\", at)) >= 0:
                start, stop = block.rfind(b"\n", 0, at) + 1, block.index(b"\n", at) + 1
                if not block[start:at].strip():
                    yield b"", block[done:start]
                    yield block[at:stop].strip(), block[start:stop]
                    done = stop
                at = stop
            yield b"", block[done:]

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


@kernel
def _powers_of_ten(data: Array, starts: Array, stops: Array, fields: Array, out: Array) -> None:
    """10 to the power of the number in each field: 1 for field -1, and NaN for no number."""
    for i in range(len(fields)):
        if fields[i] < 0:
            out[i] = 1
            continue
        at, stop = starts[fields[i]], stops[fields[i]]
        sign = -1.0 if data[at] == 45 else 1.0
        at += (data[at] == 45) | (data[at] == 43)
        three = sign < 0 and stop - at == 3
        if three and (data[at] | 32, data[at + 1] | 32, data[at + 2] | 32) == (105, 110, 102):
            out[i] = 0  # -inf
            continue
        value, scale, digits, fraction = 0.0, 1.0, 0, False
        while at < stop and (48 <= data[at] <= 57 or (data[at] == 46 and not fraction)):
            if data[at] == 46:
                fraction = True
            else:
                value, digits = value * 10 + (data[at] - 48), digits + 1
                scale *= 10 if fraction else 1
            at += 1
        if at + 1 < stop and data[at] | 32 == 101:
            exponent, direction = 0.0, -1.0 if data[at + 1] == 45 else 1.0
            at += 1 + ((at + 2 < stop) & ((data[at + 1] == 45) | (data[at + 1] == 43)))
            while at < stop and 48 <= data[at] <= 57:
                exponent, at = exponent * 10 + (data[at] - 48), at + 1
            value *= 10.0 ** (direction * exponent)
        out[i] = np.exp(sign * value / scale * np.log(10.0)) if at == stop and digits else np.nan
