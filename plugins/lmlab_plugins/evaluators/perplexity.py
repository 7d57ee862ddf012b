"""Bits per byte, the figure that compares across tokenizers, and perplexity, which doesn't:

bits_per_byte = (bits of every token and line end + bits to spell each unknown token)
                ÷ (UTF-8 bytes of the lines + 1 for each line)
perplexity    = exp(NLL ÷ predictions)
"""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

import lmlab
from lmlab import UNKNOWN, Array, Capability, Evaluation, Metric, Ratio, Text, Tokens, Trial


class Perplexity(lmlab.Evaluator):
    """How well a language model predicts held-out text, with unknown tokens paid for."""

    needs: ClassVar[frozenset[Capability]] = frozenset({"line scores"})
    metrics: ClassVar[Sequence[Metric]] = (
        Metric("bits_per_byte", "lower", "Bits for each byte of text; fair across tokenizers."),
        Metric("word_perplexity", "lower", "Per word and line end, with spelling.", False),
        Metric("perplexity", "lower", "Per token and line end; only for one tokenizer."),
        Metric("known_perplexity", "lower", "The same without unknown tokens.", False),
        Metric("unknown_rate", None, "The share of tokens that are unknown.", False),
        Metric(
            "spelling_share",
            None,
            "The share of all bits that spell unknown tokens.",
            False,
            in_table_above=0.1,
        ),
        Metric("nll", "lower", "Nats of all predictions, without spelling.", False),
        Metric("spelling_nll", None, "Nats of all spelling.", False),
        Metric("predictions", None, "Tokens and line ends.", False),
        Metric("unknown", None, "Unknown tokens.", False),
        Metric("bytes", None, "Bytes of the cleaned lines, and one for each line.", False),
    )

    def evaluate(self, trial: Trial) -> Evaluation:
        text, tokens = trial.text, trial.tokens
        by_line = [_measure(trial, *batch) for batch in trial.batches("scoring")]
        nll, known_nll, spelling, lost = np.concatenate(by_line, axis=1)
        total, unknown = nll + spelling, len(tokens.unknown)
        items = {
            "bits_per_byte": Ratio(total / math.log(2), text.lines.lengths + 1),
            "word_perplexity": Ratio(total, np.diff(text.word_offsets) + 1, exponential=True),
            "perplexity": Ratio(nll, tokens.lengths + 1, exponential=True),
        }
        metrics: dict[str, float | None] = {name: item.value() for name, item in items.items()}
        metrics |= {
            "known_perplexity": np.exp(known_nll.sum() / (tokens.predictions - unknown)),
            "unknown_rate": unknown / max(len(tokens.ids), 1),
            "spelling_share": spelling.sum() / total.sum() if total.sum() else 0.0,
            "nll": nll.sum(),
            "spelling_nll": spelling.sum(),
            "predictions": tokens.predictions,
            "unknown": unknown,
            "bytes": len(text.lines.data) + len(text),
        }
        reason = None
        if lost.any():
            metrics["bits_per_byte"] = metrics["word_perplexity"] = None
            loss = trial.model.describe_loss(text.lines[lost.argmax()])
            reason = f"the tokenizer loses text in {_lines(lost)}: {loss}"
        elif np.isinf(known_nll).any():
            reason = f"the model gives {_lines(np.isinf(nll))} no probability"
        elif np.isinf(nll).any():
            reason = f"the model gives unknown tokens no probability, in {_lines(np.isinf(nll))}"
        elif unknown > len(tokens.ids) / 2:
            reason = "most tokens are unknown to the model, so the score is mainly the speller's"
        return Evaluation(metrics, items, reason)


def _measure(trial: Trial, text: Text, tokens: Tokens) -> Array:
    """(4, lines): the nats of all predictions, of the known ones and of spelling; 1 if lost."""
    scores = trial.model.scores(tokens)
    known = np.where(tokens.targets() == UNKNOWN, 0, scores.predicted)
    lost = np.zeros(len(text))
    lost[trial.model.lost_lines(text, tokens)] = 1
    nats = [0 - scores.by_line(values) for values in (scores.predicted, known, scores.spelling)]
    return np.stack([*nats, lost])


def _lines(which: Array) -> str:
    return f"{np.count_nonzero(which):,} of {len(which):,} lines"
