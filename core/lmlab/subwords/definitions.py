"""Writing a tokenizer as the content of a `tokenizer.json`, and reading how one splits text."""

from typing import Any

from lmlab.subwords import patterns
from lmlab.subwords.library import Definition
from lmlab.subwords.notation import steps_of
from lmlab.subwords.splitting import Splitter

_PREFIX = {"type": "Prepend", "prepend": " "}


def define(model: dict[str, Any], splitter: Splitter, byte_level: bool = True) -> Definition:
    splits = [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
        for pattern in splitter.patterns
    ]
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    to_bytes["use_regex"] = False
    joining: list[Any] = [{"type": "ByteFallback"}, {"type": "Fuse"}]
    if byte_level:
        splits, joining = [*splits, to_bytes], [to_bytes]
    if splitter.prefix:
        joining.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": _PREFIX if splitter.prefix else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": splits},
        "decoder": {"type": "Sequence", "decoders": joining},
        "model": model,
    }


def numbered(names: list[str]) -> dict[str, int]:
    return dict(zip(names, range(len(names)), strict=True))


def longest_match(names: list[str]) -> dict[str, Any]:
    """The library's model for byte-level pieces that are cut by the longest match."""
    return {
        "type": "WordPiece",
        "vocab": numbered(names),
        "unk_token": "[UNK]",  # never needed, since every byte is a piece
        "continuing_subword_prefix": "",
        "max_input_chars_per_word": 1 << 30,
    }


def best_sum(names: list[str], scores: list[float]) -> dict[str, Any]:
    """The library's model for byte-level pieces that are cut by the best sum of scores."""
    return {"type": "Unigram", "vocab": list(map(list, zip(names, scores, strict=True)))}


def splitter_of(definition: Definition) -> Splitter | None:
    """None if the definition does more to a line than put a space before it and split it."""
    found, in_bytes = [], False
    for step in steps_of(definition["pre_tokenizer"]):
        if step["type"] == "Sequence":
            continue
        if in_bytes:
            return None
        if step["type"] == "ByteLevel" and not step["add_prefix_space"]:
            found += [patterns.GPT2] if step.get("use_regex", True) else []
            in_bytes = True
        elif step["type"] == "Split" and step["behavior"] == "Isolated":
            found.append(step["pattern"].get("Regex"))
        else:
            return None
    if None in found or definition["normalizer"] not in (None, _PREFIX):
        return None
    return Splitter(tuple(found), prefix=definition["normalizer"] is not None)
