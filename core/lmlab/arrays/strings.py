"""A column of byte strings in Arrow's layout: lines, words or the pieces of a vocabulary."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored


@dataclass(frozen=True, eq=False)
class Strings(Stored):
    data: Array  # uint8
    offsets: Array

    def __post_init__(self) -> None:
        if self.data.dtype != np.uint8 or self.data.ndim != 1:
            raise ValueError("the data of strings must be a flat uint8 array")
        ragged.check_offsets(self.offsets, len(self.data))

    @classmethod
    def of(cls, items: Iterable[str | bytes]) -> "Strings":
        encoded = [item.encode() if isinstance(item, str) else item for item in items]
        data = np.frombuffer(bytearray().join(encoded), np.uint8)
        return cls(data, ragged.offsets_of([len(item) for item in encoded]))

    @classmethod
    def concatenate(cls, parts: Sequence["Strings"]) -> "Strings":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.data for part in parts]), ragged.offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> bytes:
        return self.data[self.offsets[:-1][index] : self.offsets[1:][index]].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        data = self.data.tobytes()
        return (data[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def character_starts(self) -> Array:
        """For each byte of `data`, whether it begins a UTF-8 character."""
        return self.data >> 6 != 0b10

    def texts(self) -> list[str]:
        """As Python strings; bytes that are not UTF-8 become U+FFFD."""
        return [item.decode(errors="replace") for item in self]

    def take(self, rows: Array) -> "Strings":
        """The strings at these indices, or where this mask is true."""
        return Strings(*ragged.take_rows(self.data, self.offsets, rows))

    def slice(self, start: int, stop: int) -> "Strings":
        return Strings(*ragged.slice_rows(self.data, self.offsets, start, stop))

    def prefixed(self, prefix: bytes) -> "Strings":
        added = np.tile(np.frombuffer(prefix, np.uint8), len(self))
        data = np.insert(self.data, np.repeat(self.offsets[:-1], len(prefix)), added)
        return Strings(data, self.offsets + len(prefix) * np.arange(len(self.offsets)))

    def equals(self, other: "Strings") -> Array:
        """Row by row, whether the two columns hold the same string."""
        same = self.lengths == other.lengths
        ours, theirs = (self, other) if same.all() else (self.take(same), other.take(same))
        differing = np.flatnonzero(ours.data != theirs.data)
        rows = np.searchsorted(ours.offsets, differing, "right") - 1
        same[np.flatnonzero(same)[rows]] = False
        return same


# White space, controls, bytes that aren't UTF-8, and a "<" that would read as an escape or a mark.
_UNSAFE = re.compile(
    r"[\x00-\x20\x7f-\x9f\udc80-\udcff]|<(?=0x[0-9A-F]{2}>)|^<(?=(/?s|unk|UNK)>\Z)"
)
_ESCAPED = re.compile(rb"<0x([0-9A-F]{2})>")


def escape(piece: bytes) -> str:
    """A token as one printable word, with `<0x20>` for a space. `unescape` reverses it."""

    def as_hex(match: re.Match[str]) -> str:
        return "".join(f"<0x{byte:02X}>" for byte in match[0].encode(errors="surrogateescape"))

    return _UNSAFE.sub(as_hex, piece.decode(errors="surrogateescape"))


def unescape(word: bytes) -> bytes:
    if b"<" not in word:  # nearly always, and far faster to find out
        return word
    return _ESCAPED.sub(lambda match: bytes([int(match[1], 16)]), word)
