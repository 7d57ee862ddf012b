"""SuperBPE (Liu et al. 2025): BPE within words up to a transition, and then across spaces too.

The second stage merges within runs: pre-tokens that meet at single spaces, with no digit on either
side. No merge of the first stage can apply across a space, so replaying all the merges on whole
runs, as the `tokenizers` library does with an exported file, cuts exactly as training did.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import ClassVar, Self

from pydantic import Field, model_validator

from lmlab import RESERVED, Context, Text, Tokens
from lmlab.subwords import (
    BYTES,
    ByPreToken,
    Merge,
    MergeLoop,
    Merges,
    Splitter,
    Subwords,
    SubwordTokenizer,
    patterns,
)
from lmlab_plugins.tokenizers.superbpe.runs import PairCounts, runs_of

_MOST_WORDS = 4
_MOST_BYTES = 1 << 28  # of a longer text, the second stage reads evenly spread parts


@dataclass(eq=False)
class FittedSuperBpe(Subwords):
    within_patterns: list[str]
    within_merges: int
    """How many of the merges are the first stage's."""

    def encode(self, text: Text) -> Tokens:
        runs, offsets = runs_of(self.pre_tokens(text), text)
        if self.cut == "merges":
            tokens = self._across.apply(runs)
        else:
            tokens = self.encode_pre_tokens(self.vocabulary.joined(runs))
        return Tokens(tokens.ids, tokens.offsets[offsets])

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(tuple(self.within_patterns))

    @cached_property
    def merges(self) -> Merges:
        return Merges(self.merge_ids[: self.within_merges])

    @cached_property
    def _across(self) -> Merges:
        return Merges(self.merge_ids[self.within_merges :])


class SuperBpe(SubwordTokenizer):
    """BPE whose last merges join up to four words, but never a number. Lossless on any text."""

    deterministic: ClassVar[bool] = True

    transition: float = Field(
        0.9, ge=0, le=1, description="The share of the vocabulary that is learned within words."
    )

    @model_validator(mode="after")
    def _has_words(self) -> Self:
        if self.pattern or self.split == "none":
            raise ValueError("its first stage needs split=words, gpt2, gpt4 or spaces")
        return self

    def fit(self, train: Text, context: Context) -> FittedSuperBpe:
        within = self.splitter()
        pre_tokens = within.count(train)
        loop = MergeLoop(BYTES.symbols(pre_tokens.types), pre_tokens.counts)
        steps = loop.run(BYTES.size, round(self.transition * self.vocab_size))
        merges = list(BYTES.merges(steps))
        if BYTES.size + len(merges) < self.vocab_size and self.transition < 1:
            first_stage = Merges(steps[:, 1:])
            cuts = ByPreToken(within, lambda new: first_stage.apply(BYTES.symbols(new)), train)
            parts = islice(train.batches(), 0, None, len(train.lines.data) // _MOST_BYTES + 1)
            pairs = PairCounts([runs_of(cuts, part)[0] for part in parts])
            merges += _second_stage(pairs, merges, self.vocab_size)
        across = Splitter((patterns.across_spaces(within.patterns[0]), *within.patterns[1:]))
        made = Subwords.of_merges(merges, across, self.vocab_size)
        return FittedSuperBpe(
            made.vocabulary, made.definition, list(within.patterns), len(steps), cut=self.cut
        )


def _second_stage(pairs: PairCounts, earlier: list[Merge], size: int) -> list[Merge]:
    """Leaving out the pairs that are rarer than the last merge changes nothing. That merge's count
    is guessed, and guessed lower if it was too high."""
    wanted = size - BYTES.size - len(earlier)
    least = pairs.at_rank(wanted) // 2
    while True:
        loop, least = MergeLoop(*pairs.stretches(least)), max(least, 1)
        merges = list(islice(_frequent_merges(loop, earlier, least), wanted))
        if len(merges) == wanted or least == 1:
            return merges
        least //= 2


def _frequent_merges(loop: MergeLoop, earlier: list[Merge], least: int) -> Iterator[Merge]:
    pieces = [b""] * RESERVED + BYTES.pieces + [left + right for left, right in earlier]
    while True:
        left, right, count = loop.pop()
        if count < least:
            return
        if len((piece := pieces[left] + pieces[right]).split()) <= _MOST_WORDS:
            loop.merge(left, right, len(pieces))
            pieces.append(piece)
            yield pieces[left], pieces[right]
