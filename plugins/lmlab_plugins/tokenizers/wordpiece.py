"""WordPiece (Schuster and Nakajima 2012): always take the longest piece that matches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field

from lmlab import RESERVED, Context, FittedTokenizer, Text, Tokenizer
from lmlab.subwords import Subwords, SubwordTokenizer
from lmlab_plugins.tokenizers.bpe import Bpe


class WordPiece(SubwordTokenizer):
    """Longest-match pieces over bytes, lossless on any text. As in the `tokenizers` library, the
    vocabulary is BPE's. A word's first piece carries its space, so no piece needs `##`."""

    deterministic: ClassVar[bool] = True

    cut: Literal["longest", "fewest"] = Field(
        "longest", description="Use the vocabulary by longest match or fewest tokens."
    )

    def fit(self, train: Text, context: Context) -> Subwords:
        return self.derive(self._bpe(self.vocab_size).fit(train, context))

    def source(self, sweep: Sequence[Tokenizer]) -> Tokenizer | None:
        alike = [o for o in sweep if type(o) is WordPiece and o._bpe(1000) == self._bpe(1000)]
        largest = max(other.vocab_size for other in [self, *alike])
        return self._bpe(largest) if len(alike) > 1 else None

    def derive(self, source: FittedTokenizer) -> Subwords:
        pieces = list(source.vocabulary.pieces)[RESERVED:]
        return replace(Subwords.of_pieces(pieces, self.splitter(), self.vocab_size), cut=self.cut)

    def _bpe(self, size: int) -> Bpe:
        return Bpe(**dict(self) | {"vocab_size": size, "cut": "merges", "trainer": "lmlab"})
