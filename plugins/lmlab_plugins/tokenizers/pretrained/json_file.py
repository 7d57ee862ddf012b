"""A `tokenizer.json`, run by lmlab's kernels where they give the same ids, or by its library."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lmlab import RESERVED, UNKNOWN, Array, Strings, Text, Tokens, Unfit, ragged
from lmlab.data import read_blocks
from lmlab.subwords import (
    Definition,
    Notation,
    Subwords,
    definitions,
    for_batches_of,
    library,
    notation,
)
from lmlab_plugins.tokenizers.pretrained.imported import Imported, numbering
from lmlab_plugins.tokenizers.pretrained.word_by_word import word_by_word


@dataclass(eq=False)
class FittedPretrained(Imported):
    definition: Definition
    ids: Array
    """Maps each of the library's ids to lmlab's id. Unknown and special tokens are `UNKNOWN`."""
    marks_word_ends: bool = False
    """Whether a word's last piece carries a space, as with `</w>`, even at the end of a line."""

    @classmethod
    def read(cls, path: Path) -> "FittedPretrained":
        return cls.of(library.parse("".join(read_blocks(path)), str(path)))

    @classmethod
    def of(cls, definition: Definition) -> "FittedPretrained":
        model, added = definition["model"], definition["added_tokens"]
        names, to_bytes = notation.names_by_id(definition), Notation.of(definition).to_bytes
        found = {index: to_bytes(name) for index, name in names.items()}
        found |= {token["id"]: token["content"].encode() for token in added}
        special = {token["id"] for token in added if token["special"]} | {model.get("unk_id")}
        special |= {index for index, name in names.items() if name == model.get("unk_token")}
        ordinary = {index: piece for index, piece in found.items() if index not in special}
        vocabulary, ids = numbering(ordinary, max(found, default=0) + 1)
        if model.get("end_of_word_suffix"):
            return cls(vocabulary, definition, ids, marks_word_ends=True)
        return cls(vocabulary, definition, ids).with_spacing()

    def encode(self, text: Text) -> Tokens:
        if self._in_kernels:
            return self._in_kernels.encode(text)
        encode = for_batches_of(
            text,
            self,
            lambda text: word_by_word(self.definition, self._encoder, self.encode_lines, text),
        )
        return encode(text) if encode else self.encode_lines(text.lines)

    def decode(self, tokens: Tokens) -> Strings:
        lines = super().decode(tokens)
        return without_last_space(lines) if self.marks_word_ends else lines

    def as_definition(self) -> Definition:
        """A `tokenizer.json` that cuts as this does, whose ids are those that `ids` maps."""
        if self.cut not in (None, "merges"):
            raise Unfit(f"a pretrained tokenizer can't be exported with cut={self.cut}")
        return self.definition

    def library_tokens(self, lines: Strings) -> Tokens:
        theirs, offsets = self._encoder.ids(lines)
        ids = self.ids[theirs]
        rows = ragged.row_sums(ids == UNKNOWN, offsets) > 0
        lines = lines.take(rows)
        found, found_offsets = ragged.take_rows(ids, offsets, rows)
        origins = lines.offsets[ragged.row_of(found_offsets), None]
        starts, stops = (self._encoder.spans(lines) + origins)[found == UNKNOWN].T
        unknown = Strings(*ragged.take_spans(lines.data, starts, stops - starts))
        if self.marks_word_ends:
            ends_word = np.isin(stops, Text.of(lines).word_spans()[1])
            marked = zip(unknown, ends_word, strict=True)
            unknown = Strings.of(piece + b" " if ends else piece for piece, ends in marked)
        elif self.definition["model"]["type"] in ("WordPiece", "WordLevel"):
            unknown = unknown.prefixed(b" ")  # it is a whole word, so it has a space like the rest
        return Tokens(ids, offsets, unknown)

    def library_spans(self, lines: Strings) -> Array:
        return self._encoder.spans(lines)

    def pre_token_numbers(self, lines: Strings) -> Array:
        return self._encoder.pre_tokens(lines)

    @cached_property
    def _in_kernels(self) -> Subwords | None:
        """For plain byte-level BPE with one of the known patterns, as GPT-2's and Llama 3's."""
        model, splitter = self.definition["model"], definitions.splitter_of(self.definition)
        plain = model["type"] == "BPE" and Notation.of(self.definition) == Notation(byte_level=True)
        plain &= not model.get("continuing_subword_prefix")
        plain &= all(token["special"] for token in self.definition["added_tokens"])
        if not (plain and splitter and splitter.is_scanned):
            return None
        ours = (self.ids - RESERVED).tolist()
        special = {name for name, index in model["vocab"].items() if ours[index] < 0}
        vocab = {name: ours[i] for name, i in model["vocab"].items() if name not in special}
        if not vocab.keys() >= set(library.byte_symbols()) or any(
            left in special or right in special or left + right in special
            for left, right in model["merges"]
        ):
            return None
        return Subwords(
            self.vocabulary, {**self.definition, "model": {**model, "vocab": vocab}}, cut=self.cut
        )

    @cached_property
    def _encoder(self) -> library.Encoder:
        model: Definition = {**self.definition["model"], "dropout": None}
        if model["type"] == "Unigram":
            # It lists its special tokens as pieces. With this added, they match no text.
            model["vocab"] = [
                [name + library.NEVER_IN_TEXT if self.ids[index] == UNKNOWN else name, score]
                for index, (name, score) in enumerate(model["vocab"])
            ]
        return library.Encoder({**self.definition, "model": model})


def without_last_space(lines: Strings) -> Strings:
    return Strings.of(line.removesuffix(b" ") for line in lines)
