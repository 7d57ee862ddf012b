"""WordPiece (Schuster and Nakajima 2012): always take the longest piece that matches."""

from collections.abc import Sequence
from typing import ClassVar, cast

from lmlab import RESERVED, Context, FittedTokenizer, Text, Tokenizer
from lmlab_plugins.tokenizers import pieces
from lmlab_plugins.tokenizers.bpe import Bpe
from lmlab_plugins.tokenizers.subwords import Subwords, VocabSize, define


class WordPiece(Tokenizer):
    """Longest-match pieces over bytes, lossless on any text. As in the `tokenizers` library, the
    vocabulary is BPE's. A word's first piece carries its space, so no piece needs `##`."""

    deterministic: ClassVar[bool] = True

    vocab_size: VocabSize = 8000

    def fit(self, train: Text, context: Context) -> Subwords:
        return self.derive(Bpe(vocab_size=self.vocab_size).fit(train, context))

    def source(self, sweep: Sequence[Tokenizer]) -> Tokenizer | None:
        larger: list[Bpe | WordPiece] = [
            other
            for other in sweep
            if type(other) is Bpe and (other.alphabet, other.cross_spaces) == ("byte", False)
            if other.vocab_size >= self.vocab_size
        ]
        larger += [o for o in sweep if type(o) is WordPiece and o.vocab_size > self.vocab_size]
        return max(larger, key=lambda other: other.vocab_size, default=None)

    def derive(self, source: FittedTokenizer) -> Subwords:
        names = list(pieces.names_by_id(cast(Subwords, source).definition).values())
        model = {
            "type": "WordPiece",
            "vocab": {name: i for i, name in enumerate(names[: self.vocab_size - RESERVED])},
            "unk_token": "[UNK]",  # never needed, since every byte is a piece
            "continuing_subword_prefix": "",
            "max_input_chars_per_word": 1 << 20,
        }
        definition = define(model)
        return Subwords(pieces.vocabulary_of(definition), definition)
