"""Words: the runs of anything but ASCII white space."""

from typing import ClassVar

from pydantic import Field

from lmlab import RESERVED, Context, Text, Tokenizer, Vocabulary, WholeWords


class Whitespace(Tokenizer):
    """Words. Rare ones become unknown, so that a model learns how often to expect a new word.
    A line break is a word too. Indentation is lost, so code needs another tokenizer."""

    deterministic: ClassVar[bool] = True

    min_count: int = Field(2, ge=1, description="Rarer words become unknown.")
    vocab_size: int | None = Field(
        None, gt=RESERVED, description="The most ids, counting the three reserved ones."
    )

    def fit(self, train: Text, context: Context) -> WholeWords:
        words = Vocabulary.most_frequent(train.lexicon, "between", self.min_count, self.vocab_size)
        return WholeWords(words)
