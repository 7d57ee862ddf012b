"""Bits per byte with each line's probability summed over all its tokenizations:

bits_per_byte = −Σ log₂ Σ P(tokens that spell the line, end) ÷ bytes
gap           = the usual figure, of the tokenizer's own tokens, − bits_per_byte
"""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

import lmlab
from lmlab import Capability, Evaluation, Metric, Ratio, Trial, ragged


class Marginal(lmlab.Evaluator):
    """Bits per byte, summed over all tokenizations of each line: exactly for n-grams, and by
    importance sampling for other models."""

    needs: ClassVar[frozenset[Capability]] = frozenset({"next-token distributions"})
    metrics: ClassVar[Sequence[Metric]] = (
        Metric("bits_per_byte", "lower", "Summed over all tokenizations."),
        Metric("gap", None, "How much lower that is than for the tokenizer's own tokens."),
        Metric("sampling_error", None, "The standard error of both; 0 if exact.", False, 0),
    )

    samples: int = Field(
        32, ge=8, le=4096, description="The most tokenizations of a line that are followed at once."
    )

    def evaluate(self, trial: Trial) -> Evaluation:
        model, by_block, variance = trial.model, [], 0.0
        for text, tokens in trial.batches("summing tokenizations"):
            if len(lost := model.lost_lines(text, tokens)):
                reason = f"the tokenizer loses text: {model.describe_loss(text.lines[lost[0]])}"
                return Evaluation({"bits_per_byte": None}, reason=reason)
            found, blocks = model.marginals(tokens, self.samples), trial.blocks(text, tokens)
            bits = [
                ragged.row_sums(values, blocks.prediction_offsets) / -math.log(2)
                for values in (found.total, found.usual.total)
            ]
            by_block.append([*bits, blocks.bytes + blocks.ends])
            variance += found.variance.sum()
        summed, usual, sizes = np.concatenate(by_block, axis=1)
        if np.isinf(summed).any():
            reason = "the model gives some lines no probability, however they are tokenized"
            return Evaluation({"bits_per_byte": math.inf}, reason=reason)
        gaps = np.where(np.isclose(usual, summed, rtol=1e-9, atol=0), 0, usual - summed)
        items = {"bits_per_byte": Ratio(summed, sizes), "gap": Ratio(gaps, sizes)}
        metrics = {name: item.value() for name, item in items.items()}
        metrics["sampling_error"] = math.sqrt(variance) / math.log(2) / sizes.sum()
        return Evaluation(metrics, items)
