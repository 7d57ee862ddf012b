"""The corpus formats that are not tables. Each reader turns blocks of whole lines into rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from lmlab import InputError
from lmlab_corpora.labels import Row

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_NUMBER = re.compile(r"^\d+\t", re.M)
_UNNUMBERED = re.compile(r"^(?!\d+\t|[ \t]*$)", re.M)

# For each format that passes for plain text: what its lines match, and how to say so.
_LOOKALIKES = {
    "conllu": (r"#|\d[-.\d]*(?:\t[^\t\n]*){9}$", "is a comment or has CoNLL-U's ten columns"),
    "numbered": (r"\d+\t", "starts with a number and a tab"),
    "fasttext": (r"(?:.*[ \t])?__label__", "has a __label__"),
    "jsonl": (r'\{ *".*\}[ \t]*$', "is a JSON object"),
}


def refuse_lookalikes(blocks: Iterable[str], name: str) -> Iterator[str]:
    """The same blocks, unless every line of the first is plainly in another format."""
    for index, block in enumerate(blocks):
        if index == 0 and re.search(r"^[^#\s]", block, re.M):  # more than comments
            for format, (line, sign) in _LOOKALIKES.items():
                if not re.search(rf"^(?!{line}|[ \t]*$)", block, re.M):
                    readings = f"format={format} to read it so, or format=text to model it as it is"
                    raise InputError(f"each line of {name} {sign}; give {readings}")
        yield block


def _text(blocks: Iterable[str], name: str) -> Iterator[Row]:
    return ({"text": block} for block in blocks)


def _numbered(blocks: Iterable[str], name: str) -> Iterator[Row]:
    """A number and a tab before each sentence, as in the Leipzig corpora."""
    line = 1
    for block in blocks:
        if other := _UNNUMBERED.search(block):
            line += block.count("\n", 0, other.start())
            remedy = "correct it, or give format=text"
            raise InputError(f"{name}, line {line} doesn't start with a number and a tab; {remedy}")
        yield {"text": _NUMBER.sub("", block)}
        line += block.count("\n")


def _fasttext(blocks: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in _lines(blocks):
        label, *others = dict.fromkeys(_LABEL.findall(line) or [None])
        if others:
            found = f"{name}, line {number} has {len(others) + 1} labels"
            raise InputError(f"{found}, and a text can have only one; remove the others")
        yield {"text": _LABEL.sub("", line).strip(" \t"), "label": label}


def _conllu(blocks: Iterable[str], name: str) -> Iterator[Row]:
    from conllu import parse_token_and_metadata
    from conllu.exceptions import ParseException

    for filled, group in groupby(_lines(blocks), lambda row: bool(row[1].strip())):
        if not filled:
            continue
        numbers, lines = zip(*group, strict=True)
        refused = f"{name}: the sentence at line {numbers[0]} is not CoNLL-U"
        try:
            sentence = parse_token_and_metadata("\n".join(lines))
        except ParseException as error:
            raise InputError(f"{refused}: {error}") from None
        if not all(token.get("id") and "misc" in token for token in sentence):
            raise InputError(f"{refused}: each word needs an id and nine more columns")
        if sum(token["id"] == 1 for token in sentence) > 1:
            raise InputError(f"{refused}: a blank line must come before the next sentence")
        yield {"text": sentence.metadata.get("text") or _spelled(sentence)}


def _spelled(sentence: Iterable[Any]) -> str:
    """The text of a sentence that has no `# text =` line, from its surface tokens."""
    pieces, last = [], 0
    for token in sentence:
        # An id is a word's number, (3, "-", 4) for a token of two words, or (3, ".", 1) for none.
        start, kind, end = token["id"] if isinstance(token["id"], tuple) else [token["id"]] * 3
        if kind != "." and start > last:
            joined = (token["misc"] or {}).get("SpaceAfter") == "No"
            pieces.append(token["form"] if joined else f"{token['form']} ")
            last = end
    return "".join(pieces).rstrip(" ")


def _lines(blocks: Iterable[str]) -> Iterator[tuple[int, str]]:
    return enumerate((line for b in blocks for line in b.removesuffix("\n").split("\n")), 1)


READERS: dict[str, Callable[[Iterable[str], str], Iterator[Row]]] = {
    "text": _text,
    "numbered": _numbered,
    "fasttext": _fasttext,
    "conllu": _conllu,
}
