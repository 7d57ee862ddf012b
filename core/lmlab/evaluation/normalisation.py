"""Checking that a language model's probabilities sum to 1. A sum of 2 would save a bit a token."""

import numpy as np

from lmlab.base.errors import LmlabError
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.data.tokens import END, UNKNOWN, Tokens

_MOST, _LEAST = 1.005, 0.98
"""The mean sum must lie between these. An ARPA file may lose a little to its start token."""
_PROBABILITIES = 1 << 19  # about how many are computed
_LINES, _TOKENS = 8, 8  # the beginnings that are tried


def check_normalised(model: FittedLanguageModel, tokens: Tokens, vocabulary_size: int) -> None:
    """Try it on the beginnings of a few lines of `tokens`."""
    by_scoring = type(model).next_probabilities is FittedLanguageModel.next_probabilities
    lines = _beginnings(tokens, 2 if by_scoring else _TOKENS)
    budget = (_PROBABILITIES >> 4 if by_scoring else _PROBABILITIES) // vocabulary_size
    at = np.arange(lines.predictions)[: max(budget, 3)]
    rows = np.asarray(model.next_probabilities(lines.contexts().select(at)), np.float64)
    if rows.shape != (len(at), vocabulary_size) or not (rows >= 0).all():
        raise LmlabError("next_probabilities must give a probability of 0 or more for each id")
    # What a model gives to ids that the text doesn't have can't help its score.
    helpful = rows[:, END:].sum(axis=1) - (0 if len(tokens.unknown) else rows[:, UNKNOWN])
    if helpful.mean() > _MOST or rows.sum(axis=1).mean() < _LEAST:
        total = rows.sum(axis=1).mean()
        raise LmlabError(f"the model's probabilities don't sum to 1, but to {total:.4g} on average")
    scored = np.exp(np.asarray(model.score(lines), np.float64)[at])
    if not np.allclose(scored, rows[at, lines.targets()[at]], rtol=0.02, atol=1e-9):
        raise LmlabError(
            "the model's score differs from its next_probabilities, so it may not sum to 1"
        )


def _beginnings(tokens: Tokens, length: int) -> Tokens:
    rows = np.unique(np.linspace(0, len(tokens) - 1, _LINES).astype(np.int64))
    lines = [tokens[row][:length].tolist() for row in rows]
    return Tokens.of(lines, ["?"] * sum(line.count(UNKNOWN) for line in lines))
