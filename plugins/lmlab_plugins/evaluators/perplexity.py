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
from lmlab import UNKNOWN, Array, Capability, Evaluation, Metric, Ratio, Text, Tokens, Trial, ragged


class Perplexity(lmlab.Evaluator):
    """How well a language model predicts held-out text, with unknown tokens paid for."""

    needs: ClassVar[frozenset[Capability]] = frozenset({"line scores"})
    metrics: ClassVar[Sequence[Metric]] = (
        Metric("bits_per_byte", "lower", "Bits for each byte of text; fair across tokenizers."),
        Metric("bits_per_character", "lower", "The same for each Unicode character.", False),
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
        by_block, by_line = zip(
            *(_measure(trial, *b) for b in trial.batches("scoring")), strict=True
        )
        nll, known_nll, spelling, *sizes = np.concatenate(by_block, axis=1)
        text_bytes, characters, words, predictions = sizes
        lost, impossible = np.concatenate(by_line, axis=1)
        total, unknown = nll + spelling, len(tokens.unknown)
        items = {
            "bits_per_byte": Ratio(total / math.log(2), text_bytes),
            "bits_per_character": Ratio(total / math.log(2), characters),
            "word_perplexity": Ratio(total, words, exponential=True),
            "perplexity": Ratio(nll, predictions, exponential=True),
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
            metrics |= dict.fromkeys(["bits_per_byte", "bits_per_character", "word_perplexity"])
            loss = trial.model.describe_loss(text.lines[lost.argmax()])
            reason = f"the tokenizer loses text in {_lines(lost, text)}: {loss}"
        elif np.isinf(known_nll).any():
            reason = f"the model gives {_lines(impossible, text)} no probability"
        elif np.isinf(nll).any():
            where = _lines(impossible, text)
            reason = f"the model gives unknown tokens no probability, in {where}"
        elif unknown > len(tokens.ids) / 2:
            reason = "most tokens are unknown to the model, so the score is mainly the speller's"
        return Evaluation(metrics, items, reason)


def _measure(trial: Trial, text: Text, tokens: Tokens) -> tuple[Array, Array]:
    """(7, blocks): the nats of all predictions, of the known ones and of spelling; the bytes,
    characters, words and predictions. (2, lines): whether the line is lost, and whether it has no
    probability."""
    scores, blocks = trial.model.scores(tokens), trial.blocks(text, tokens)
    known = np.where(tokens.targets() == UNKNOWN, 0, scores.predicted)
    offsets = blocks.prediction_offsets
    nats = [0 - ragged.row_sums(v, offsets) for v in (scores.predicted, known, scores.spelling)]
    characters = ragged.row_sums(text.lines.character_starts(), blocks.byte_offsets)
    sizes = [size + blocks.ends for size in (blocks.bytes, characters, blocks.words, blocks.tokens)]
    lost = np.zeros(len(text), np.bool_)
    lost[trial.model.lost_lines(text, tokens)] = True
    return np.stack([*nats, *sizes]), np.stack([lost, np.isinf(scores.by_line(scores.predicted))])


def _lines(which: Array, text: Text) -> str:
    rows = "documents" if text.has_line_breaks else "lines"
    return f"{np.count_nonzero(which):,} of {len(which):,} {rows}"
