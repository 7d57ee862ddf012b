"""What a tokenizer does to text, with no model.

Rényi efficiency (Zouhar et al. 2023) is log₂(Σ pᵅ) ÷ ((1 − α) · log₂ V), over the V token types
that occur. All unknown tokens count as one type, since that is what a model sees.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

import lmlab
from lmlab import (
    RESERVED,
    UNKNOWN,
    Array,
    Evaluation,
    Metric,
    Ratio,
    Series,
    Strings,
    Text,
    Tokens,
    Trial,
    ragged,
)
from lmlab.data import Encoding
from lmlab_plugins.parallel_text import read_parallel


class TokenStats(lmlab.Evaluator):
    """Fertility, compression, vocabulary use and entropy of the tokens of the evaluated text."""

    metrics: ClassVar[Sequence[Metric]] = (
        Metric("fertility", "lower", "Tokens for each white-space word."),
        Metric("bytes_per_token", "higher", "Bytes of text for each token."),
        Metric("characters_per_token", "higher", "Unicode characters for each token.", False),
        Metric(
            "split_character_rate",
            "lower",
            "The share of tokens that begin or end inside a character.",
            False,
            in_table_above=0.1,
        ),
        Metric("whole_words", "higher", "The share of words that lie in one known token."),
        Metric("vocabulary_use", "higher", "The share of the vocabulary that occurs.", False),
        Metric("unknown_rate", "lower", "The share of tokens that are unknown."),
        Metric("round_trip_failures", "lower", "Lines that their tokens don't spell.", False),
        Metric("entropy", None, "Shannon entropy of the token frequencies, in bits.", False),
        Metric("renyi_efficiency", "higher", "Rényi entropy as a share of its maximum."),
        Metric("gini", "lower", "With parallel: how unequal the languages' token counts are."),
    )

    alpha: float = Field(2.5, ge=0, le=50, description="The order of the Rényi entropy.")
    parallel: Path | None = Field(
        None, description="A folder of aligned files, one a language; each gets a cost_NAME metric."
    )
    encoding: Encoding = "utf-8"

    def check(self) -> None:
        super().check()
        if self.parallel:
            read_parallel(self.parallel, self.encoding)

    def evaluate(self, trial: Trial) -> Evaluation:
        text, tokens, size = trial.text, trial.tokens, len(trial.model.vocabulary)
        by_block, lost = [], 0
        for batch in trial.batches("tokenizing"):
            by_block.append(_measure(trial, *batch))
            lost += len(trial.model.lost_lines(*batch))
        sizes, characters, words, lengths, whole, split, unknowns = np.concatenate(by_block, axis=1)
        items = {
            "fertility": Ratio(lengths, words),
            "bytes_per_token": Ratio(sizes, lengths),
            "characters_per_token": Ratio(characters, lengths),
            "split_character_rate": Ratio(split, lengths),
            "whole_words": Ratio(whole, words),
            "unknown_rate": Ratio(unknowns, lengths),
        }
        counts = tokens.counts(size)
        shares = counts[counts > 0] / len(tokens.ids)
        with np.errstate(all="ignore"):
            metrics = {name: item.value() for name, item in items.items()} | {
                "vocabulary_use": np.count_nonzero(counts[RESERVED:]) / np.float64(size - RESERVED),
                "round_trip_failures": lost,
                "entropy": renyi_entropy(shares, 1),
                "renyi_efficiency": renyi_entropy(shares, self.alpha) / np.log2(len(shares)),
            }
        kind = "documents" if text.has_line_breaks else "lines"
        reason = f"the tokenizer loses text in {lost:,} of {len(text):,} {kind}" if lost else None
        if not self.parallel:
            return Evaluation(metrics, items, reason)
        texts, dropped = read_parallel(self.parallel, self.encoding)
        encoded = {name: trial.model.encode(lines) for name, lines in texts.items()}
        lengths = np.array([len(found.ids) for found in encoded.values()])
        costs = dict(zip(encoded, lengths / lengths.min(), strict=True))
        metrics |= {"gini": gini(lengths)} | {f"cost_{name}": cost for name, cost in costs.items()}
        unknown = {name: len(found.unknown) / len(found.ids) for name, found in encoded.items()}
        series = Series("Token cost by language", "language", "tokens ÷ the fewest", costs)
        rows = len(next(iter(texts.values())))
        if dropped:
            note = f"{dropped:,} of {rows + dropped:,} parallel rows are blank in some language"
            reason = "; ".join(filter(None, [reason, f"{note}, and are left out in all"]))
        details = {"unknown_rate_by_language": unknown, "parallel_rows": rows}
        return Evaluation(metrics, items, reason, [series], details)


def renyi_entropy(shares: Array, alpha: float) -> float:
    if alpha == 1:
        return -(shares * np.log2(shares)).sum()
    return np.log2((shares**alpha).sum()) / (1 - alpha)


def gini(costs: Array) -> float:
    """Half the mean absolute difference, over the mean: 0 when all are equal."""
    return np.abs(costs[:, None] - costs).mean() / (2 * costs.mean())


def _measure(trial: Trial, text: Text, tokens: Tokens) -> Array:
    """(7, blocks): the bytes, characters, words, tokens, whole words, tokens that split a
    character, and unknown tokens."""
    blocks = trial.blocks(text, tokens)
    is_whole = _whole_words(text, tokens, trial.model.tokenizer.spans(text, tokens))
    whole = ragged.row_sums(is_whole, blocks.word_offsets)
    unknown = ragged.row_sums(tokens.ids == UNKNOWN, blocks.token_offsets)
    characters = ragged.row_sums(text.lines.character_starts(), blocks.byte_offsets)
    splits = _splits_a_character(trial.model.vocabulary.pieces_of(tokens))
    split = ragged.row_sums(splits, blocks.token_offsets)
    return np.stack([blocks.bytes, characters, blocks.words, blocks.tokens, whole, split, unknown])


def _splits_a_character(pieces: Strings) -> Array:
    """For each of a text's pieces, whether it or the next one begins inside a character."""
    inside = ~np.append(pieces.character_starts(), True)[pieces.offsets]
    return inside[:-1] | inside[1:]


def _whole_words(text: Text, tokens: Tokens, spans: Array) -> Array:
    """For each word, whether one known token covers it."""
    starts, stops = (spans + text.lines.offsets[ragged.row_of(tokens.offsets), None]).T
    word_starts, word_stops = text.word_spans()
    if not len(tokens.ids):
        return np.zeros(len(word_starts), np.bool_)
    first = np.minimum(np.searchsorted(stops, word_starts, "right"), len(stops) - 1)
    covers = (starts[first] <= word_starts) & (stops[first] >= word_stops)
    return covers & (tokens.ids[first] != UNKNOWN)
