"""What BPE, unigram and WordPiece share: a lossless pre-tokenization, and fast encoding."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from lmlab import RESERVED, Strings, Text, Tokens, Vocabulary, WordTokenizer, ragged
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
_OTHERS = rf" ?(?:\p{{N}}\p{{M}}{{0,30}}){{1,64}}| ?[^{_SPACE}\p{{L}}\p{{N}}]{{1,64}}|[{_SPACE}]"
_WITHIN_WORDS = rf" ?{_LETTERS}|{_OTHERS}"
_ACROSS_WORDS = rf" ?{_LETTERS}(?: {_LETTERS}){{0,63}}|{_OTHERS}"
_WORDS_A_LINE = 256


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
class Subwords(WordTokenizer):
    """An id is the library's plus `RESERVED`."""

    vocabulary: Vocabulary
    definition: Definition

    def encode(self, text: Text) -> Tokens:
        crosses = _ACROSS_WORDS in self._pattern
        if text.single_spaced and not crosses:
            return super().encode(text)
        return self._encode_lines(text.lines)

    def encode_words(self, words: Strings) -> Tokens:
        # The library is several times faster on many words a line than on one.
        spaced = words.prefixed(b" ")
        bounds = np.append(spaced.offsets[:-1:_WORDS_A_LINE], len(spaced.data))
        lines = ragged.take_spans(spaced.data, bounds[:-1] + 1, np.diff(bounds) - 1)
        ids = self._encode_lines(Strings(*lines)).ids
        starts = ragged.offsets_of(self.vocabulary.pieces.lengths[ids])
        return Tokens(ids, np.searchsorted(starts, spaced.offsets))

    def _encode_lines(self, lines: Strings) -> Tokens:
        ids, offsets = self._encoder.ids(lines)
        return Tokens(ids + RESERVED, offsets)

    @cached_property
    def _encoder(self) -> library.Encoder:
        return library.Encoder(self.definition)

    @property
    def _pattern(self) -> str:
        return self.definition["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
