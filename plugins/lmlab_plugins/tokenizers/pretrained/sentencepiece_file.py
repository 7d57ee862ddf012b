"""A SentencePiece `.model` file, run by that library."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lmlab import UNKNOWN, Array, InputError, Strings, Tokens, ragged
from lmlab.data import open_binary
from lmlab.subwords import Notation
from lmlab_plugins.tokenizers.pretrained.imported import Imported, numbering

_BYTES_A_CALL = 1 << 20


@dataclass(eq=False)
class FittedSentencePiece(Imported):
    content: Array
    """The bytes of the file."""
    ids: Array
    """Maps each of the library's ids to lmlab's id. Unknown and control pieces are `UNKNOWN`."""

    @classmethod
    def read(cls, path: Path) -> "FittedSentencePiece":
        with open_binary(path) as file:
            content = file.read()
        try:
            processor = _load(content)
        except (RuntimeError, ValueError, OSError):
            raise InputError(
                f"{path} is not a SentencePiece model; if it lists pieces in Base64, as Llama 3's "
                "tokenizer.model does, give split= or pattern="
            ) from None
        pieces = {
            index: Notation(byte_fallback=processor.is_byte(index), spaces=frozenset("▁")).to_bytes(
                processor.id_to_piece(index)
            )
            for index in range(len(processor))
            if not (processor.is_control(index) or processor.is_unknown(index))
        }
        vocabulary, ids = numbering(pieces, len(processor))
        return cls(vocabulary, np.frombuffer(content, np.uint8), ids).with_spacing()

    def library_tokens(self, lines: Strings) -> Tokens:
        parts = []
        for start, stop in ragged.row_ranges(lines.offsets, _BYTES_A_CALL):
            texts = lines.slice(start, stop).texts()
            theirs = Tokens.of(self._processor.encode(texts))
            ours = Tokens(self.ids[theirs.ids], theirs.offsets)
            rows = np.flatnonzero(np.diff(ours.unknown_offsets)).tolist()
            unknown = (
                piece.replace("▁", " ")
                for row in rows
                for piece, index in zip(
                    self._processor.encode_as_pieces(texts[row]), ours[row], strict=True
                )
                if index == UNKNOWN
            )
            parts.append(Tokens(ours.ids, ours.offsets, Strings.of(unknown)))
        return Tokens.concatenate(parts)

    def library_spans(self, lines: Strings) -> Array:
        found = self._processor.encode(
            lines.texts(), return_type="offset_mapping", return_bytes=True
        )
        return np.array([span for line in found for span in line["offsets"]], np.int64).reshape(
            -1, 2
        )

    @cached_property
    def _processor(self) -> Any:
        return _load(self.content.tobytes())


def _load(content: bytes) -> Any:
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor()
    processor.load_from_serialized_proto(content)
    return processor
