"""What BPE, unigram and WordPiece share: a lossless pre-tokenization, and fast encoding."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from lmlab import RESERVED, ChunkTokenizer, Strings, Text, Tokens, Vocabulary, ragged
from lmlab_plugins.tokenizers import library
from lmlab_plugins.tokenizers.library import Definition

VocabSize = Annotated[
    int,
    Field(
        ge=RESERVED + 256,
        le=1 << 22,
        description="The most ids, counting the three reserved ones and the 256 bytes.",
    ),
]

# A letter keeps its marks and joiners. Runs are cut at 64, since the cost of training and of
# WordPiece grows with the square of their length or faster.
_SPACE = r" \t\n\x0B\f\r"
_LETTERS = r"(?:\p{L}[\p{M}\x{200C}\x{200D}]{0,30}){1,64}"
# A run of white space stays together, but leaves its last space to the word after it.
_BLANKS = rf"[{_SPACE}]{{1,64}}?(?= [^{_SPACE}])|[{_SPACE}]{{1,64}}"
_OTHERS = rf" ?(?:\p{{N}}\p{{M}}{{0,30}}){{1,64}}| ?[^{_SPACE}\p{{L}}\p{{N}}]{{1,64}}|{_BLANKS}"
_MORE_WORDS = rf"(?: {_LETTERS}){{0,63}}"
_WITHIN_WORDS = rf" ?{_LETTERS}|{_OTHERS}"
_ACROSS_WORDS = rf" ?{_LETTERS}{_MORE_WORDS}|{_OTHERS}"


def define(model: dict[str, Any], byte_level: bool = True, across: bool = False) -> Definition:
    """A space is put before the line, so that its first word is cut like any other."""
    pattern = {"Regex": _ACROSS_WORDS if across else _WITHIN_WORDS}
    split = {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    to_bytes["use_regex"] = False
    joining = [to_bytes] if byte_level else [{"type": "ByteFallback"}, {"type": "Fuse"}]
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Prepend", "prepend": " "},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, *[to_bytes] * byte_level]},
        "decoder": {"type": "Sequence", "decoders": [*joining, strip]},
        "model": model,
    }


@dataclass(eq=False)
class Subwords(ChunkTokenizer):
    """An id is the library's plus `RESERVED`."""

    vocabulary: Vocabulary
    definition: Definition

    def encode(self, text: Text) -> Tokens:
        if _MORE_WORDS not in self._pattern:
            return super().encode(text)
        filled = text.lines.lengths > 0
        tokens = self._encode_lines(text.lines.take(filled).prefixed(b" "))
        return Tokens(tokens.ids, tokens.offsets[ragged.offsets_of(filled)])

    def encode_chunks(self, chunks: Strings) -> Tokens:
        ids = self._encode_lines(library.as_lines(chunks)).ids
        starts = ragged.offsets_of(self.vocabulary.pieces.lengths[ids])
        return Tokens(ids, np.searchsorted(starts, chunks.offsets))

    def encode_words(self, words: Strings) -> Tokens:
        if _MORE_WORDS in self._pattern:  # side by side, they might share a token
            return self._encode_lines(words.prefixed(b" "))
        return super().encode_words(words)

    def _encode_lines(self, lines: Strings) -> Tokens:
        """The lines as they are, with no space put before them."""
        ids, offsets = self._encoder.ids(lines)
        return Tokens(ids + RESERVED, offsets)

    @cached_property
    def _encoder(self) -> library.Encoder:
        return library.Encoder({**self.definition, "normalizer": None})

    @property
    def _pattern(self) -> str:
        return self.definition["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
