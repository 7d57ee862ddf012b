"""Byte-pair encoding (Sennrich et al. 2016): merge the most frequent pair, again and again."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, cast

import numpy as np
from pydantic import Field

from lmlab import RESERVED, Context, FittedTokenizer, InputError, Text, Tokenizer, Tokens
from lmlab_plugins.tokenizers import library, pieces
from lmlab_plugins.tokenizers.bpe_dropout import Dropout
from lmlab_plugins.tokenizers.library import Definition
from lmlab_plugins.tokenizers.subwords import Subwords, VocabSize, define

_FALLBACK = [f"<0x{byte:02X}>" for byte in range(128, 256)]


@dataclass(eq=False)
class FittedBpe(Subwords):
    dropout: float

    def encode_for_training(self, text: Text, rng: np.random.Generator) -> Tokens:
        return self._dropout.encode(text, self.dropout, rng)

    @cached_property
    def _dropout(self) -> Dropout:
        return Dropout(self.vocabulary, self.definition)


class Bpe(Tokenizer):
    """Byte-pair encoding, lossless on any text. A sweep over its sizes trains once."""

    deterministic: ClassVar[bool] = True

    vocab_size: VocabSize = 8000
    alphabet: Literal["byte", "char"] = Field(
        "byte", description="What merging starts from. An unseen character falls back to bytes."
    )
    cross_spaces: bool = Field(False, description="Let tokens span several words.")
    dropout: float = Field(
        0.0, ge=0, le=1, description="The chance to skip a merge in the text that models train on."
    )

    def regularizes(self) -> bool:
        return self.dropout > 0

    def fit(self, train: Text, context: Context) -> FittedBpe:
        byte_level = self.alphabet == "byte"
        definition = define(
            {"type": "BPE", "vocab": {}, "merges": []}, byte_level, self.cross_spaces
        )
        alphabet = library.byte_symbols() if byte_level else list(map(chr, range(128)))
        fallback = [] if byte_level else _FALLBACK
        size = self.vocab_size - RESERVED - len(fallback)
        trained = library.train(definition, train, context, size, alphabet, not self.cross_spaces)
        names = [*fallback, *pieces.names_by_id(trained).values()]
        trained["model"]["vocab"] = {name: index for index, name in enumerate(names)}
        trained["model"]["byte_fallback"] = not byte_level
        return self._truncated(trained)

    def source(self, sweep: Sequence[Tokenizer]) -> Tokenizer | None:
        """A smaller vocabulary's merges are the first ones of a larger one's."""
        alike = [
            other.vocab_size
            for other in sweep
            if type(other) is Bpe
            if (other.alphabet, other.cross_spaces) == (self.alphabet, self.cross_spaces)
        ]
        largest = max([self.vocab_size, *alike])
        if largest == self.vocab_size and not self.dropout:
            return None
        return self.model_copy(update={"vocab_size": largest, "dropout": 0})

    def derive(self, source: FittedTokenizer) -> FittedBpe:
        return self._truncated(cast(FittedBpe, source).definition)

    def _truncated(self, definition: Definition) -> FittedBpe:
        model, size = definition["model"], self.vocab_size - RESERVED
        made = {left + right for left, right in model["merges"]}
        known = len(model["vocab"]) - len(made)
        if size < known:
            raise InputError(
                f"bpe needs vocab_size={known + RESERVED} or more for this text's characters; "
                "or use alphabet=byte"
            )
        merges = []
        for left, right in model["merges"]:
            if known == size:
                break
            known = max(known, model["vocab"][left + right] + 1)  # two merges may make one piece
            merges.append([left, right])
        names = list(pieces.names_by_id(definition).values())[:size]
        vocab = {name: index for index, name in enumerate(names)}
        definition = {**definition, "model": {**model, "vocab": vocab, "merges": merges}}
        return FittedBpe(pieces.vocabulary_of(definition), definition, self.dropout)
