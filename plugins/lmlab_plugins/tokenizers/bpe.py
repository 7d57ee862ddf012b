"""Byte-pair encoding (Sennrich et al. 2016): merge the most frequent pair, again and again."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal, Self, cast

import numpy as np
from pydantic import Field, model_validator

from lmlab import (
    RESERVED,
    Context,
    FittedTokenizer,
    InputError,
    Lexicon,
    Strings,
    Text,
    Tokenizer,
    Tokens,
    ragged,
)
from lmlab.subwords import (
    BYTES,
    Alphabet,
    Merge,
    MergeLoop,
    Splitter,
    Subwords,
    SubwordTokenizer,
    library,
    notation,
    patterns,
)

_FALLBACK_NAME = re.compile(rb"<0x[0-9A-F]{2}>")


@dataclass(eq=False)
class FittedBpe(Subwords):
    dropout: float
    by_library: bool = field(default=True, kw_only=True)
    """Whether the `tokenizers` library applies the merges."""

    def merge(self, pre_tokens: Strings) -> Tokens:
        if not self.by_library:
            return super().merge(pre_tokens)
        names = notation.names_of(pre_tokens, self.alphabet.byte_level)
        ids = self._encoder.model_ids(names) + RESERVED
        starts = ragged.offsets_of(self.vocabulary.pieces.lengths[ids])
        return Tokens(ids, np.searchsorted(starts, pre_tokens.offsets))

    def encode_for_training(self, text: Text, rng: np.random.Generator) -> Tokens:
        pre_tokens = self.pre_tokens(text)
        numbers = pre_tokens.numbers(text)
        symbols = self.alphabet.symbols(pre_tokens.types.take(numbers.ids))
        merged = self.merges.apply(symbols, self.dropout, rng)
        return Tokens(merged.ids, merged.offsets[numbers.offsets])

    @cached_property
    def _encoder(self) -> library.Encoder:
        return library.Encoder({**self.definition, "normalizer": None, "pre_tokenizer": None})


class Bpe(SubwordTokenizer):
    """Byte-pair encoding, lossless on any text. A sweep over its sizes trains once."""

    deterministic: ClassVar[bool] = True

    trainer: Literal["tokenizers", "lmlab"] = Field(
        "tokenizers", description="Who learns and applies the merges. lmlab's are the same, sooner."
    )
    alphabet: Literal["byte", "char"] = Field(
        "byte", description="What merging starts from. An unseen character falls back to bytes."
    )
    cross_spaces: bool = Field(
        False,
        description="Let tokens span words from the first merge on. This is not superbpe, and it "
        "compresses worse than plain BPE.",
    )
    dropout: float = Field(
        0.0, ge=0, le=1, description="The chance to skip a merge in the text that models train on."
    )

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if self.cross_spaces and (self.pattern or self.split != "words"):
            raise ValueError("cross_spaces=true has a pattern of its own; or try split=none")
        if self.dropout and self.cut != "merges":
            raise ValueError("dropout= skips merges, so it needs cut=merges")
        return self

    def regularizes(self) -> bool:
        return self.dropout > 0

    def splitter(self) -> Splitter:
        found = super().splitter()
        return (
            Splitter((patterns.ACROSS_WORDS, *found.patterns[1:])) if self.cross_spaces else found
        )

    def fit(self, train: Text, context: Context) -> FittedBpe:
        pre_tokens = self.splitter().count(train)
        alphabet = BYTES if self.alphabet == "byte" else Alphabet.of_characters(pre_tokens.types)
        if self.trainer == "lmlab":
            loop = MergeLoop(alphabet.symbols(pre_tokens.types), pre_tokens.counts)
            merges = alphabet.merges(loop.run(alphabet.size, self.vocab_size))
        else:
            merges = _by_library(pre_tokens, alphabet, self.vocab_size, context)
        return self._fitted(merges if alphabet.byte_level else _unambiguous(merges), alphabet)

    def source(self, sweep: Sequence[Tokenizer]) -> Tokenizer | None:
        """A smaller vocabulary's merges are the first ones of a larger one's."""
        alike = [o for o in sweep if type(o) is Bpe and o._plain(0) == self._plain(0)]
        largest = self._plain(max(other.vocab_size for other in [self, *alike]))
        return None if largest == self else largest

    def derive(self, source: FittedTokenizer) -> FittedBpe:
        source = cast(FittedBpe, source)
        return self._fitted(source.listed_merges(), source.alphabet)

    def _plain(self, size: int) -> Self:
        return self.model_copy(update={"vocab_size": size, "dropout": 0.0, "cut": "merges"})

    def _fitted(self, merges: Iterable[Merge], alphabet: Alphabet) -> FittedBpe:
        if self.vocab_size < alphabet.size:
            raise InputError(
                f"bpe needs vocab_size={alphabet.size} or more for this text's characters; "
                "or use alphabet=byte"
            )
        made = Subwords.of_merges(merges, self.splitter(), self.vocab_size, alphabet)
        by_library = self.trainer == "tokenizers"
        return FittedBpe(
            made.vocabulary, made.definition, self.dropout, cut=self.cut, by_library=by_library
        )


def _by_library(
    pre_tokens: Lexicon, alphabet: Alphabet, size: int, context: Context
) -> Iterator[Merge]:
    byte_level = alphabet.byte_level
    first = library.byte_symbols() if byte_level else list(map(chr, range(128)))
    size -= BYTES.size - len(first)  # the library knows neither reserved ids nor fallback bytes
    names = notation.names_of(pre_tokens.types, byte_level)
    to_bytes = notation.Notation(byte_level).to_bytes
    for left, right in library.train_bpe(names, pre_tokens.counts, size, first, context):
        yield to_bytes(left), to_bytes(right)


def _unambiguous(merges: Iterable[Merge]) -> Iterator[Merge]:
    """Without the pieces that the library would take for a fallback byte, or that hold one."""
    return (merge for merge in merges if not _FALLBACK_NAME.search(b"".join(merge)))
