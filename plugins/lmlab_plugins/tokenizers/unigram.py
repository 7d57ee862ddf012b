"""Unigram pieces (Kudo 2018): cut a word into the pieces whose probabilities multiply highest."""

from typing import ClassVar

from lmlab import RESERVED, Context, Text, Tokenizer
from lmlab_plugins.tokenizers import library, pieces
from lmlab_plugins.tokenizers.subwords import Subwords, VocabSize, define


class Unigram(Tokenizer):
    """Unigram language model pieces over bytes, lossless on any text."""

    deterministic: ClassVar[bool] = True

    vocab_size: VocabSize = 8000

    def fit(self, train: Text, context: Context) -> Subwords:
        empty = define({"type": "Unigram", "vocab": [["a", 0.0]]})
        size = self.vocab_size - RESERVED
        trained = library.train(empty, train, context, size, library.byte_symbols())
        ranked = _canonical(dict(trained["model"]["vocab"]))
        # The library overshoots when the bytes alone fill the vocabulary.
        surplus = set([name for name, _ in ranked if len(name) > 1][size - 256 :])
        trained["model"]["vocab"] = [piece for piece in ranked if piece[0] not in surplus]
        return Subwords(pieces.vocabulary_of(trained), trained)


def _canonical(scores: dict[str, float]) -> list[tuple[str, float]]:
    """The library's scores and their order vary from run to run, in two ways: in their last
    digits, and for bytes that training dropped, which get slightly different floors."""
    floor = round(min(scores.values()), 3)
    rounded = {
        name: floor if len(name) == 1 and score < floor + 0.03 else round(score, 3)
        for name, score in scores.items()
    }
    return sorted(rounded.items(), key=lambda item: (-item[1], item[0]))
