"""Telling when a `tokenizer.json` gives each word the same tokens alone as it does in a line.

That holds if no step of it looks across a space. Lines with a word that might still make one do so,
such as a word that normalizes to nothing, are encoded whole.
"""

import re
from collections.abc import Callable

import numpy as np

from lmlab import Array, Strings, Text, Tokens, ragged
from lmlab.subwords import ByWord, Definition, Splitter, library, notation

_LOCAL_NORMALIZERS = {"NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "BertNormalizer"}
_LOCAL_NORMALIZERS |= {"Precompiled", "Nmt"}
_IDLE_NORMALIZERS = [  # on single-spaced lines
    {"type": "Strip", "strip_left": False, "strip_right": True},
    *({"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": to} for to in " ▁"),
]
_MARKING_SPACES = [  # as Llama 2 does
    {"type": "Prepend", "prepend": "▁"},
    {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
]
_ONE_WORD = re.compile(r"a [^\s▁]+ a")


def word_by_word(
    definition: Definition,
    encoder: library.Encoder,
    encode: Callable[[Strings], Tokens],
    text: Text,
) -> Callable[[Text], Tokens] | None:
    """A faster `encode` for the batches of `text`, if there is one that gives the same tokens."""
    normalizers = _steps(definition["normalizer"])
    marks_spaces = normalizers == _MARKING_SPACES
    added = [t for t in definition["added_tokens"] if not t["special"] and "  " not in t["content"]]
    if not (
        text.single_spaced
        and (marks_spaces or all(map(_is_local, normalizers)))
        and _stops_at_words(definition, marks_spaces)
        and not any(token["normalized"] or " " in token["content"] for token in added)
    ):
        return None
    words = text.lexicon.types
    doubtful = _doubtful(
        words, [token["content"] for token in added], None if marks_spaces else encoder
    )
    by_word = ByWord(words, (lambda _: encode(words)) if marks_spaces else encode, marks_spaces)

    def encode_batch(batch: Text) -> Tokens:
        whole = ragged.row_sums(doubtful[batch.word_ids], batch.word_offsets) > 0
        rows = np.where(whole, len(batch) + np.cumsum(whole) - 1, np.arange(len(batch)))
        return Tokens.concatenate([by_word.encode(batch), encode(batch.lines.take(whole))]).take(
            rows
        )

    return encode_batch


def _steps(step: Definition | None) -> list[Definition]:
    return [inner for inner in notation.steps_of(step) if inner["type"] != "Sequence"]


def _is_local(normalizer: Definition) -> bool:
    return normalizer["type"] in _LOCAL_NORMALIZERS or normalizer in _IDLE_NORMALIZERS


def _stops_at_words(definition: Definition, marks_spaces: bool) -> bool:
    steps, model = _steps(definition["pre_tokenizer"]), definition["model"]
    kinds = [step["type"] for step in steps]
    if marks_spaces or (kinds == ["Metaspace"] and not steps[0]["split"]):
        # The whole line is one pre-token, so the merges themselves must stop at words.
        return (
            (not steps if marks_spaces else steps[0]["replacement"] == "▁")
            and model["type"] == "BPE"
            and "▁" in model["vocab"]
            and not any(
                map(model.get, ("ignore_merges", "continuing_subword_prefix", "end_of_word_suffix"))
            )
            and not any("▁" in name.lstrip("▁") for name in model["vocab"])
        )
    first: Definition = steps[0] if steps else {"type": None}
    if first["type"] == "Split" and first["behavior"] == "Isolated":
        return Splitter((first["pattern"].get("Regex"),)).stops_at_words
    if first["type"] in ("Metaspace", "ByteLevel"):
        return bool(first.get("split") or first.get("use_regex"))
    return first["type"] in ("Whitespace", "WhitespaceSplit", "BertPreTokenizer")


def _doubtful(words: Strings, added: list[str], encoder: library.Encoder | None) -> Array:
    """For each word, whether it holds an added token or isn't one word after normalizing."""
    doubtful, normalized = np.zeros(len(words), np.bool_), encoder.normalized if encoder else str
    unusual = ragged.row_sums((words.data < 32) | (words.data > 126), words.offsets) > 0
    found = (normalized(f"a {word} a") for word in words.take(unusual).texts())
    doubtful[unusual] = [not _ONE_WORD.fullmatch(text) for text in found]
    if added:
        search = re.compile(b"|".join(re.escape(content.encode()) for content in added)).search
        doubtful |= np.fromiter(map(bool, map(search, words)), np.bool_, len(words))
    return doubtful
