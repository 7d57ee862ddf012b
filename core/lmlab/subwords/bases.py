"""The bases of subword tokenizers. A subclass supplies pieces, merges or a merge score, and gets
the shared options, an exact size, byte fallback, fast encoding and export."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal

from pydantic import Field

from lmlab.arrays.kernels import Array
from lmlab.base.context import Context
from lmlab.components.component import methods
from lmlab.components.tokenizer import Tokenizer
from lmlab.data.text import Lexicon, Text
from lmlab.subwords.alphabet import BYTES
from lmlab.subwords.fitted import Cut, Merge, Subwords
from lmlab.subwords.merge_loop import MergeLoop
from lmlab.subwords.scored import Pairs, run_scored
from lmlab.subwords.splitting import SplitOptions


class SubwordTokenizer(SplitOptions, Tokenizer):
    """The options that all of them have."""

    vocab_size: int = Field(
        8000,
        ge=BYTES.size,
        le=1 << 22,
        description="The most ids, counting the three reserved ones and the 256 bytes.",
    )
    cut: Cut = Field(
        "merges", description="Use the vocabulary by its merges, longest match or fewest tokens."
    )


class PieceTokenizer(SubwordTokenizer):
    """Write `pieces`."""

    cut: Literal["longest", "fewest"] | None = Field(  # type: ignore[assignment]
        None,
        description="Use the vocabulary by longest match or fewest tokens, not in its own way.",
    )

    @abstractmethod
    def pieces(
        self, pre_tokens: Lexicon, context: Context
    ) -> Iterable[bytes] | Mapping[bytes, float]:
        """The pieces, best first; those beyond `vocab_size` are dropped. A list is cut by the
        longest match. A mapping to log-probabilities is cut by their best sum."""

    def fit(self, train: Text, context: Context) -> Subwords:
        splitter = methods(self).splitter()
        pieces = methods(self).pieces(splitter.count(train), context)
        return replace(Subwords.of_pieces(pieces, splitter, self.vocab_size), cut=self.cut)


class MergeTokenizer(SubwordTokenizer):
    """Write `score`, or `merges`. With neither, this is BPE."""

    def score(self, pairs: Pairs) -> Array:
        """For each pair a number, which depends on that pair alone. The highest is merged."""
        return pairs.together

    def merges(self, pre_tokens: Lexicon, context: Context) -> Iterable[Merge]:
        """Pairs of pieces, in order, starting from bytes; those beyond `vocab_size` are dropped."""
        loop = MergeLoop(BYTES.symbols(pre_tokens.types), pre_tokens.counts)
        score = methods(self).score
        if getattr(score, "__func__", None) is MergeTokenizer.score:
            return BYTES.merges(loop.run(BYTES.size, self.vocab_size))
        return BYTES.merges(run_scored(loop, score, BYTES.size, self.vocab_size))

    def fit(self, train: Text, context: Context) -> Subwords:
        splitter = methods(self).splitter()
        merges = methods(self).merges(splitter.count(train), context)
        return replace(Subwords.of_merges(merges, splitter, self.vocab_size), cut=self.cut)
