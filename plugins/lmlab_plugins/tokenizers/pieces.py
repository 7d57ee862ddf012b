"""The bytes that a definition's pieces stand for, so that nothing else parses Ġ, ▁ or ##."""

import re
from collections.abc import Iterator
from typing import Any

from lmlab import Vocabulary
from lmlab_plugins.tokenizers import library
from lmlab_plugins.tokenizers.library import Definition

_BYTE = re.compile("<0x([0-9A-F]{2})>")


def names_by_id(definition: Definition) -> dict[int, str]:
    listed = definition["model"]["vocab"]
    if isinstance(listed, dict):
        return {index: name for name, index in sorted(listed.items(), key=lambda item: item[1])}
    return {index: name for index, (name, _) in enumerate(listed)}


def vocabulary_of(definition: Definition) -> Vocabulary:
    """For a tokenizer that lmlab trained."""
    return Vocabulary.of(to_bytes(definition, list(names_by_id(definition).values())), "prefix")


def to_bytes(definition: Definition, names: list[str]) -> list[bytes]:
    model = definition["model"]
    steps = [*_steps(definition["pre_tokenizer"]), *_steps(definition["decoder"])]
    if any(step["type"] == "ByteLevel" for step in steps):
        table = {ord(symbol): byte for byte, symbol in enumerate(library.byte_symbols())}
        return [name.translate(table).encode("latin-1", "replace") for name in names]
    spaces = {step["replacement"] for step in steps if step["type"] == "Metaspace"}
    for step in [*steps, *_steps(definition["normalizer"])]:
        if step["type"] == "Replace" and "▁" in (step["content"], step["pattern"].get("String")):
            spaces.add("▁")
    prefix = model.get("continuing_subword_prefix")

    def convert(name: str) -> bytes:
        if model.get("byte_fallback") and (match := _BYTE.fullmatch(name)):
            return bytes.fromhex(match[1])
        if prefix and name.startswith(prefix) and name != prefix:
            name = name.removeprefix(prefix)
        elif prefix or (model["type"] == "WordLevel" and not spaces):
            name = f" {name}"
        for space in spaces:
            name = name.replace(space, " ")
        if suffix := model.get("end_of_word_suffix"):
            name = name.replace(suffix, " ")
        return name.encode()

    return list(map(convert, names))


def _steps(step: dict[str, Any] | None) -> Iterator[dict[str, Any]]:
    if step:
        yield step
        for key in "pretokenizers", "decoders", "normalizers":
            for inner in step.get(key, ()):
                yield from _steps(inner)
