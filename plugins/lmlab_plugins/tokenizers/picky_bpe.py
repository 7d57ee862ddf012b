"""Picky BPE (Chizhov et al. 2024): drop the tokens that served mostly as steps to longer ones.

After a and b are merged, a is removed if uses(a, b) / uses(a) > threshold, and likewise b. Its
other uses are split into the tokens that it was made of, and its place in the vocabulary is free
again. Encoding replays the merges and the splits in their order.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from lmlab import RESERVED, Array, Context, Strings, Text, Tokens, Unfit
from lmlab.subwords import BYTES, Definition, MergeLoop, Subwords, SubwordTokenizer


@dataclass(eq=False)
class FittedPickyBpe(Subwords):
    steps: Array | None
    """Of a `MergeLoop`, with the removed tokens numbered after the vocabulary. None where the
    definition says it all: if nothing was removed, or the cut is not by merges."""

    def encode_pre_tokens(self, pre_tokens: Strings) -> Tokens:
        if self.steps is None:
            return super().encode_pre_tokens(pre_tokens)
        loop = MergeLoop(BYTES.symbols(pre_tokens), np.ones(len(pre_tokens)))
        loop.replay(self.steps)
        return loop.rows()

    def as_definition(self) -> Definition:
        if self.steps is not None:
            raise Unfit(
                "a tokenizer.json can't remove tokens as picky-bpe does; "
                "with cut=longest or cut=fewest it can be exported"
            )
        return super().as_definition()


class PickyBpe(SubwordTokenizer):
    """BPE that removes tokens which hardly occur but inside others. Lossless on any text."""

    deterministic: ClassVar[bool] = True

    threshold: float = Field(
        0.9,
        gt=0,
        le=1,
        description="Remove a token if one merge takes over this share of its uses.",
    )

    def fit(self, train: Text, context: Context) -> FittedPickyBpe:
        splitter = self.splitter()
        pre_tokens = splitter.count(train)
        training = _Training(MergeLoop(BYTES.symbols(pre_tokens.types), pre_tokens.counts))
        training.run(self.vocab_size, self.threshold)
        steps = np.array(training.steps, np.int32).reshape(-1, 4)
        if not (steps[:, 0] == MergeLoop.SPLIT).any():
            made = Subwords.of_merges(BYTES.merges(steps), splitter, self.vocab_size)
            return FittedPickyBpe(made.vocabulary, made.definition, None, cut=self.cut)
        removed = np.isin(np.arange(len(training.pieces)), list(training.removed))
        kept = [training.pieces[symbol] for symbol in np.flatnonzero(~removed).tolist()]
        made = Subwords.of_pieces(kept, splitter, self.vocab_size)
        steps[:, 1:] = np.argsort(np.argsort(removed, kind="stable"))[steps[:, 1:]]
        replayed = steps if self.cut == "merges" else None
        return FittedPickyBpe(made.vocabulary, made.definition, replayed, cut=self.cut)


class _Training:
    def __init__(self, loop: MergeLoop) -> None:
        self.loop = loop
        self.pieces = [b""] * RESERVED + BYTES.pieces  # by symbol, removed ones too
        self.removed: set[int] = set()
        self.steps: list[tuple[int, int, int, int]] = []
        self._parts: dict[int, tuple[int, int]] = {}

    def run(self, size: int, threshold: float) -> None:
        loop, pieces = self.loop, self.pieces
        symbols: dict[bytes, int] = {}  # a piece may be made again, and keeps its symbol then
        while len(pieces) - len(self.removed) < size:
            left, right, count = loop.pop()
            if not count:
                break
            merged = symbols.setdefault(piece := pieces[left] + pieces[right], len(pieces))
            if merged == len(pieces):
                pieces.append(piece)
            self.removed.discard(merged)
            self._parts[merged] = left, right
            taken = loop.merge(left, right, merged) * (2 if left == right else 1)
            self.steps.append((loop.MERGE, left, right, merged))
            spent = [
                part
                for part in (left, right)
                if part >= BYTES.size and taken > threshold * (taken + loop.count(part))
            ]
            self.removed.update(spent)
            for part in spent:
                self._split(part)

    def _split(self, symbol: int) -> None:
        """Into tokens that are still in the vocabulary."""
        waiting = [symbol]
        while waiting:
            left, right = self._parts[symbol := waiting.pop()]
            self.loop.split(left, right, symbol)
            self.steps.append((self.loop.SPLIT, left, right, symbol))
            waiting += sorted(self.removed.intersection((left, right)))
