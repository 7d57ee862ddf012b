"""Where the bits go: bits per byte by a word's training frequency and by its length.

Words are those between white space, so every tokenizer is measured on the same ones. A word's
bytes include the space or line end after it, whose probability its score holds too.
"""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

import lmlab
from lmlab import Array, Capability, Evaluation, Metric, Ratio, Series, Trial, ragged

# Each band's name, and the least count or length in it.
FREQUENCY = {"unseen": 0, "rare": 1, "middling": 10, "frequent": 100}
LENGTH = {"1-3": 1, "4-6": 4, "7-9": 7, "10-12": 10, "13+": 13}


def _length_metric(band: str) -> str:
    return "length_" + band.replace("-", "_").replace("+", "_up")


class Breakdown(lmlab.Evaluator):
    """Bits per byte of unseen, rare (1 to 9 times in train), middling (10 to 99) and frequent
    words, and of words by their length in characters."""

    needs: ClassVar[frozenset[Capability]] = frozenset({"next-token distributions"})
    metrics: ClassVar[Sequence[Metric]] = (
        Metric("bits_per_byte", "lower", "Of the whole text, line ends included."),
        *(Metric(band, "lower", f"Bits per byte of {band} words.") for band in FREQUENCY),
        *(
            Metric(_length_metric(band), "lower", f"Of words of {band} characters.", False)
            for band in LENGTH
        ),
    )

    def evaluate(self, trial: Trial) -> Evaluation:
        text, types = trial.text, trial.text.lexicon.types
        scores = [trial.model.score_words(batch)[0] for batch, _ in trial.batches("scoring words")]
        bits = -np.concatenate(scores) / math.log(2)
        blocks = trial.blocks(text, trial.tokens)
        offsets = blocks.word_offsets + ragged.offsets_of(blocks.ends)
        items = {"bits_per_byte": Ratio(ragged.row_sums(bits, offsets), blocks.bytes + blocks.ends)}
        bits = np.delete(bits, text.word_offsets[1:] + np.arange(len(text)))
        sizes = (types.lengths + 1)[text.word_ids]
        words = {}

        def add(names: list[str], bands: dict[str, int], by_type: Array) -> None:
            band = np.searchsorted(list(bands.values()), by_type, "right")[text.word_ids] - 1
            band[text.word_ids == text.lexicon.line_break] = -1  # like a line's end, it is in none
            for index, name in enumerate(names):
                masked = (np.where(band == index, values, 0) for values in (bits, sizes))
                top, bottom = (ragged.row_sums(values, blocks.word_offsets) for values in masked)
                items[name] = Ratio(top, bottom)
                words[name] = np.count_nonzero(band == index)

        add(list(FREQUENCY), FREQUENCY, trial.model.lexicon.counts_of(types))
        characters = ragged.row_sums(types.character_starts(), types.offsets)
        add(list(map(_length_metric, LENGTH)), LENGTH, characters)
        metrics = {name: item.value() for name, item in items.items()}
        by_frequency = {band: metrics[band] for band in FREQUENCY}
        by_length = {band: metrics[_length_metric(band)] for band in LENGTH}
        series = [
            Series("Bits by word frequency", "frequency in train", "bits per byte", by_frequency),
            Series("Bits by word length", "characters", "bits per byte", by_length),
        ]
        empty = [name for name, count in words.items() if not count]
        reason = f"no word falls under {', '.join(empty)}" if empty else None
        if np.isinf(metrics["bits_per_byte"]):
            reason = "the model gives some words no probability"
        return Evaluation(metrics, items, reason, series, {"words": words})
