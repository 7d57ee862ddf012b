"""Morfessor Baseline (Creutz and Lagus 2002): the morphs that minimise the description length

L(lexicon of morphs) + corpus_weight · L(words given the lexicon).
"""

import random
from collections import Counter
from typing import Any, Literal

import morfessor
from pydantic import Field

from lmlab import Context, Segmenter

_LONGEST = 40  # a longer "word" is an address or unspaced text, and slow to train on


class Morfessor(Segmenter):
    """Cuts words into morphs that are learned without labels."""

    corpus_weight: float = Field(1.0, gt=0, description="Higher values give fewer, longer morphs.")
    counts: Literal["types", "log", "tokens"] = Field(
        "types", description="Count a word once, by the log of its frequency, or each time."
    )
    max_words: int = Field(20_000, ge=1, description="Train on this many most frequent words.")

    def learn(self, counts: dict[str, int], context: Context) -> list[Any]:
        weight = {"types": lambda n: 1, "log": int.bit_length, "tokens": int}[self.counts]
        short: Counter[str] = Counter()
        for word, count in counts.items():
            short[word[:_LONGEST]] += count
        model = morfessor.BaselineModel(corpusweight=self.corpus_weight)
        model.load_data((weight(n), word) for word, n in short.most_common(self.max_words))
        morfessor.utils.show_progress_bar = False
        state = random.getstate()  # Morfessor shuffles with the global generator
        random.seed(context.seed)
        try:
            model.train_batch()
        finally:
            random.setstate(state)
        return list(model.get_segmentations())

    def prepare(self, learned: list[Any]) -> morfessor.BaselineModel:
        model = morfessor.BaselineModel(corpusweight=self.corpus_weight)
        model.load_segmentations(learned)
        return model

    def segment(self, word: str, learned: morfessor.BaselineModel) -> list[str]:
        # With no smoothing, an unseen word is made of known morphs or single letters.
        return list(learned.viterbi_segment(word, addcount=0)[0])
