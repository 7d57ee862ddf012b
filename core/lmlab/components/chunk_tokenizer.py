"""Tokenizers that keep all white space, and are as fast on documents as on plain lines."""

from abc import abstractmethod

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.interning import Interner
from lmlab.arrays.strings import Strings
from lmlab.components.tokenizer import WordTokenizer
from lmlab.data.text import Text
from lmlab.data.tokens import Tokens
from lmlab.data.words import find_chunks, portions


class ChunkTokenizer(WordTokenizer):
    """A tokenizer that encodes each distinct chunk once. A chunk is a word with the space before
    it, if it has one, or a run of other white space. A space is put before each line, so the
    vocabulary's spacing is `prefix`. `Text.chunk_counts` gives the chunks to learn from."""

    @abstractmethod
    def encode_chunks(self, chunks: Strings) -> Tokens:
        """One line of tokens for each chunk."""

    def encode_words(self, words: Strings) -> Tokens:
        return self.encode_chunks(words.prefixed(b" "))

    def encode(self, text: Text) -> Tokens:
        if text.single_spaced:
            return super().encode(text)
        # The batches of one text share their lexicon, and so the chunks that are known already.
        last, distinct, by_chunk = vars(self).pop("_known_chunks", (None, None, None))
        if last is not text.lexicon:
            distinct, by_chunk = Interner(), Tokens.of([])
        parts, lengths = [], np.zeros(len(text), np.int64)
        for portion in portions(text.lines):
            chunks, offsets = find_chunks(portion)
            numbers = distinct.add(chunks)
            new = distinct.strings().slice(len(by_chunk), len(distinct))
            by_chunk = Tokens.concatenate([by_chunk, self.encode_chunks(new)])
            parts.append(by_chunk.joined(numbers, offsets))
            lengths[portion.rows] += parts[-1].lengths
        vars(self)["_known_chunks"] = text.lexicon, distinct, by_chunk
        tokens = Tokens.concatenate(parts)
        return Tokens(tokens.ids, ragged.offsets_of(lengths), tokens.unknown)
