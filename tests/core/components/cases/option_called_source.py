import lmlab


class Piped(lmlab.Segmenter):
    """Takes another tokenizer as an option called source."""

    source: lmlab.Tokenizer

    def segment(self, word, learned):
        return [word]
