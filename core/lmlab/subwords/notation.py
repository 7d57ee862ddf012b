"""The bytes that a piece's name stands for, so that nothing else parses Ġ, ▁, ## or </w>."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from lmlab.arrays.strings import Strings
from lmlab.subwords import library
from lmlab.subwords.library import Definition

_BYTE = re.compile("<0x([0-9A-F]{2})>")
_SYMBOLS = "".join(library.byte_symbols())
_BYTE_OF_SYMBOL = {ord(symbol): byte for byte, symbol in enumerate(library.byte_symbols())}


@dataclass(frozen=True)
class Notation:
    """How a tokenizer writes its pieces."""

    byte_level: bool = False
    """Each byte is one printable character, such as Ġ for a space."""
    byte_fallback: bool = False
    """A piece such as <0x0A> is one byte."""
    spaces: frozenset[str] = frozenset()
    """Characters that stand for a space, such as ▁."""
    starts_words: bool = False
    """A piece begins a word, unless it has the `continuing_prefix`."""
    continuing_prefix: str | None = None
    word_end_suffix: str | None = None

    @classmethod
    def of(cls, definition: Definition) -> "Notation":
        model = definition["model"]
        suffix = model.get("end_of_word_suffix") or None
        steps = [*steps_of(definition["pre_tokenizer"]), *steps_of(definition["decoder"])]
        if any(step["type"] == "ByteLevel" for step in steps):
            return cls(byte_level=True, word_end_suffix=suffix)
        spaces = {step["replacement"] for step in steps if step["type"] == "Metaspace"}
        for step in [*steps, *steps_of(definition["normalizer"])]:
            if step["type"] == "Replace" and "▁" in (
                step["content"],
                step["pattern"].get("String"),
            ):
                spaces.add("▁")
        prefix = model.get("continuing_subword_prefix") or None
        return cls(
            byte_fallback=bool(model.get("byte_fallback")),
            spaces=frozenset(spaces),
            starts_words=not suffix
            and bool(prefix or (model["type"] == "WordLevel" and not spaces)),
            continuing_prefix=prefix,
            word_end_suffix=suffix,
        )

    def to_bytes(self, name: str) -> bytes:
        if self.byte_fallback and (match := _BYTE.fullmatch(name)):
            return bytes.fromhex(match[1])
        prefix, suffix = self.continuing_prefix, self.word_end_suffix
        if prefix and name.startswith(prefix) and name != prefix:
            name = name.removeprefix(prefix)
        elif self.starts_words:
            name = f" {name}"
        if suffix and name.endswith(suffix):
            name = f"{name.removesuffix(suffix)} "
        if self.byte_level:
            return name.translate(_BYTE_OF_SYMBOL).encode("latin-1", "replace")
        for space in self.spaces:
            name = name.replace(space, " ")
        return name.encode()


def names_by_id(definition: Definition) -> dict[int, str]:
    listed = definition["model"]["vocab"]
    if isinstance(listed, dict):
        return {index: name for name, index in sorted(listed.items(), key=lambda item: item[1])}
    return {index: name for index, (name, _) in enumerate(listed)}


def names_of(strings: Strings, byte_level: bool = True) -> list[str]:
    """These pieces or pre-tokens as the library's model sees them."""
    if not byte_level:
        return strings.texts()
    joined = codecs.charmap_decode(strings.data.tobytes(), "strict", _SYMBOLS)[0]
    return [joined[start:stop] for start, stop in pairwise(strings.offsets.tolist())]


def steps_of(step: dict[str, Any] | None) -> Iterator[dict[str, Any]]:
    """A normalizer, pre-tokenizer or decoder, and all those in its sequence."""
    if step:
        yield step
        for key in "pretokenizers", "decoders", "normalizers":
            for inner in step.get(key, ()):
                yield from steps_of(inner)
