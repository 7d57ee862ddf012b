"""Unigram pieces (Kudo 2018): cut a word into the pieces whose probabilities multiply highest.

    P(word) = Σ over its cuts of Π p(piece)

Training starts from far more pieces than are wanted. It then alternates between estimating p by
expectation-maximisation, and dropping the pieces whose loss lowers the likelihood least. Pieces
are made of whole characters; a character that earns no piece is paid for as its bytes.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field

from lmlab import Array, Context, Lexicon, ragged
from lmlab.subwords import BYTES, PieceTokenizer
from lmlab_plugins.tokenizers.unigram.lattice import Lattice
from lmlab_plugins.tokenizers.unigram.seeds import Seeds

_SEEDS = 1_000_000
_KEPT = 0.75  # the share of the pieces that one pruning keeps
_EXTRA_USES = 2  # of each character, since new text has it outside the pieces that hold it now
_LEAST_COUNT = 0.01  # so that no piece becomes impossible


class Unigram(PieceTokenizer):
    """Unigram language model pieces, lossless on any text."""

    deterministic: ClassVar[bool] = True

    max_length: int = Field(
        16, ge=1, le=128, description="The most characters in a piece, counting its space."
    )

    def pieces(self, pre_tokens: Lexicon, context: Context) -> dict[bytes, float]:
        room = self.vocab_size - BYTES.size
        seeds = Seeds(pre_tokens, self.max_length, max(_SEEDS, 4 * room))
        model = _Model(seeds)
        with context.progress("training unigram", None):
            model.estimate()
            while (size := np.count_nonzero(model.is_piece)) > room:
                model.prune(max(int(_KEPT * size), room))
                model.estimate()
            model.estimate()
        return model.scores()


class _Model:
    """Its arrays go by the lattice's entries, which begin with all the text's characters."""

    def __init__(self, seeds: Seeds) -> None:
        self.lattice, self.texts = Lattice(seeds), seeds.texts
        self.characters = seeds.texts.slice(0, seeds.characters)
        self.is_piece = self.texts.lengths > 1
        """A single byte is always in the vocabulary, so it is counted among the bytes."""
        self._update(seeds.counts.astype(np.float64))

    def estimate(self) -> None:
        counts = self.lattice.expected_counts(np.exp(self.log_probabilities))
        counts[: len(self.characters)] += _EXTRA_USES
        self._update(counts)

    def prune(self, size: int) -> None:
        """Keep the `size` pieces whose uses would cost most more if they were cut otherwise. One
        use of each is left out, as a piece that occurs once says little about new text."""
        without = self.lattice.best_without_itself(self.log_probabilities)
        without[: len(self.characters)] = self._spelled()
        uses = np.maximum(self.counts - 1, self.counts / 100)
        loss = np.where(self.is_piece, uses * (self.log_probabilities - without), -np.inf)
        self.is_piece[np.argsort(-loss, kind="stable")[size:]] = False
        kept = self.is_piece.copy()
        kept[: len(self.characters)] = True
        self.lattice.keep(kept)
        self.texts, self.is_piece = self.texts.take(kept), self.is_piece[kept]
        self._update(self.counts[kept])

    def scores(self) -> dict[bytes, float]:
        pieces = zip(
            self.texts.take(self.is_piece),
            self.log_probabilities[self.is_piece].tolist(),
            strict=True,
        )
        scores = {bytes([byte]): score for byte, score in enumerate(self.byte_scores.tolist())}
        return scores | dict(sorted(pieces, key=lambda piece: -piece[1]))

    def _update(self, counts: Array) -> None:
        characters, spelled = self.characters, ~self.is_piece[: len(self.characters)]
        uses = np.repeat(counts[: len(characters)] * spelled, characters.lengths)
        byte_counts = np.bincount(characters.data, uses, 256)
        total = byte_counts.sum() + counts[self.is_piece].sum()
        self.counts, self.byte_scores = counts, _log_share(byte_counts, total)
        self.log_probabilities = _log_share(counts, total)
        self.log_probabilities[: len(characters)][spelled] = self._spelled()[spelled]

    def _spelled(self) -> Array:
        """The log-probability of each character's bytes."""
        return ragged.row_sums(self.byte_scores[self.characters.data], self.characters.offsets)


def _log_share(counts: Array, total: float) -> Array:
    """Kudo's Bayesian estimate, ψ(count) − ψ(total), in the form exp ψ(x) ≈ x − ½. Taking half a
    use from each piece starves the ones that a single word holds on to."""
    return np.log(np.maximum(counts - 0.5, _LEAST_COUNT) / max(total, 1))
