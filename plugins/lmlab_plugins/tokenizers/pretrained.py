"""A tokenizer that was trained elsewhere."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

import lmlab
from lmlab import RESERVED, UNKNOWN, Array, Context, Strings, Text, Tokens, Vocabulary, ragged
from lmlab.data import read_blocks
from lmlab_plugins import downloads
from lmlab_plugins.tokenizers import library, pieces
from lmlab_plugins.tokenizers.library import Definition


@dataclass(eq=False)
class FittedPretrained(lmlab.FittedTokenizer):
    vocabulary: Vocabulary
    definition: Definition
    ids: Array
    """Maps each of the library's ids to lmlab's id. Unknown and special tokens are `UNKNOWN`."""
    marks_word_ends: bool = False
    """Whether a word's last piece carries a space, as with `</w>`, even at the end of a line."""

    @classmethod
    def read(cls, path: Path) -> "FittedPretrained":
        definition = library.parse("".join(read_blocks(path)), str(path))
        model, added = definition["model"], definition["added_tokens"]
        names = pieces.names_by_id(definition)
        found = dict(zip(names, pieces.to_bytes(definition, list(names.values())), strict=True))
        found |= {token["id"]: token["content"].encode() for token in added}
        special = {token["id"] for token in added if token["special"]} | {model.get("unk_id")}
        special |= {index for index, name in names.items() if name == model.get("unk_token")}
        kept = sorted(found.keys() - special)
        ids = np.full(max(found, default=0) + 1, UNKNOWN, np.int32)
        ids[kept] = np.arange(len(kept)) + RESERVED
        texts = [found[index] for index in kept]
        if model.get("end_of_word_suffix"):
            return cls(Vocabulary.of(texts), definition, ids, marks_word_ends=True)
        probe = cls(Vocabulary.of(texts), definition, ids)
        spaced = probe.decode(probe.encode(Text.of(["a"])))[0].startswith(b" ")
        return cls(Vocabulary.of(texts, "prefix" if spaced else "none"), definition, ids)

    def encode(self, text: Text) -> Tokens:
        theirs, offsets = self._encoder.ids(text.lines)
        ids = self.ids[theirs]
        rows = ragged.row_sums(ids == UNKNOWN, offsets) > 0
        lines = text.lines.take(rows)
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

    def decode(self, tokens: Tokens) -> Strings:
        lines = super().decode(tokens)
        return without_last_space(lines) if self.marks_word_ends else lines

    def spans(self, text: Text, tokens: Tokens) -> Array:
        if self.marks_word_ends:
            return self._encoder.spans(text.lines)
        spans = self.vocabulary.spans(tokens)
        lost = ~self.decode(tokens).equals(text.lines)
        spans[np.repeat(lost, tokens.lengths)] = self._encoder.spans(text.lines.take(lost))
        return spans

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


class Pretrained(lmlab.Tokenizer, downloads.Source):
    """A Hugging Face tokenizer. Its special tokens are never matched in text. One that loses
    text, by folding case, say, gets no `bits_per_byte`."""

    deterministic: ClassVar[bool] = True

    path: Path | None = Field(None, description="A tokenizer.json, or a folder with one.")

    def files(self) -> list[Path]:
        return [self.path if self.path and not self.path.is_dir() else self.fetch("tokenizer.json")]

    def fit(self, train: Text, context: Context) -> FittedPretrained:
        return FittedPretrained.read(self.files()[0])
