"""Unigram pieces (Kudo 2018): cut a word into the pieces whose probabilities multiply highest.

The library's trainer stops a piece at 16 symbols. Over bytes, that would be 16 Latin letters but
only 5 Tamil ones. So it sees each common character as one symbol, and only rare ones as bytes.
"""

from typing import ClassVar

from lmlab import RESERVED, Context, Text, Tokenizer
from lmlab_plugins.tokenizers import library, pieces
from lmlab_plugins.tokenizers.characters import count_characters
from lmlab_plugins.tokenizers.subwords import Subwords, VocabSize, define

_FIRST_SYMBOL = 0x10000  # any code points will do that no byte's symbol has


class Unigram(Tokenizer):
    """Unigram language model pieces over bytes, lossless on any text."""

    deterministic: ClassVar[bool] = True

    vocab_size: VocabSize = 8000

    def fit(self, train: Text, context: Context) -> Subwords:
        size, empty = self.vocab_size - RESERVED, {"type": "Unigram", "vocab": [["a", 0.0]]}
        to_symbols, to_bytes = _symbol_tables(train, size - 256)
        trained = library.train(
            define(empty, byte_level=False),
            train,
            context,
            size,
            library.byte_symbols(),
            symbols=to_symbols,
        )
        trained = define(trained["model"])
        ranked = _canonical({n.translate(to_bytes): s for n, s in trained["model"]["vocab"]})
        # The library overshoots when the bytes alone fill the vocabulary.
        surplus = set([name for name, _ in ranked if len(name) > 1][size - 256 :])
        trained["model"]["vocab"] = [piece for piece in ranked if piece[0] not in surplus]
        return Subwords(pieces.vocabulary_of(trained), trained)


def _symbol_tables(train: Text, room: int) -> tuple[dict[int, str], dict[int, str]]:
    """From each character to the trainer's symbols, and from those to the symbols of its bytes.
    The trainer keeps every symbol as a piece, so only a character that is common enough to earn
    one of the `room` pieces gets its own."""
    characters, symbols = count_characters(train), library.byte_symbols()
    least = characters.counts.sum() / max(room, 1) / 4
    to_symbols: dict[int, str] = {}
    to_bytes: dict[int, str] = {}
    for index in characters.ranking():
        character = characters.types[index]
        spelled = "".join(symbols[byte] for byte in character)
        if len(character) > 1 and characters.counts[index] >= least and len(to_bytes) < room // 2:
            symbol = _FIRST_SYMBOL + len(to_bytes)
            to_bytes[symbol], spelled = spelled, chr(symbol)
        to_symbols[ord(character.decode())] = spelled
    return to_symbols, to_bytes


def _canonical(scores: dict[str, float]) -> list[tuple[str, float]]:
    """The library's scores and their order vary from run to run, in two ways: in their last
    digits, and for bytes that training dropped, which get slightly different floors."""
    floor = round(min(scores.values()), 3)
    rounded = {
        name: floor if len(name) == 1 and score < floor + 0.03 else round(score, 3)
        for name, score in scores.items()
    }
    return sorted(rounded.items(), key=lambda item: (-item[1], item[0]))
