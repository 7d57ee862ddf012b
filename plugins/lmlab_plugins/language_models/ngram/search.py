"""`order=auto`. One order can't suit all tokenizers: two characters are far less context than two
words. So each gets the order past which held-out text no longer gains."""

import math
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from lmlab import Context, FittedLanguageModel, Tokens
from lmlab.arrays import hash_spans

M = TypeVar("M", bound=FittedLanguageModel)

TOO_LITTLE_TEXT = 3
"""The order where no line can be held out."""
_LONG = 200  # tokens in a document
_GAIN = 2e-4  # the share of the loss that a higher order must save
_PATIENCE = 4  # characters of further context that are tried after the last gain
_PREDICTIONS = 1 << 18  # of valid; more would not change the choice


def best(models: Iterator[M], valid: Tokens, characters_per_token: float, context: Context) -> M:
    """The last of these models, of rising order, to gain on the best before it."""
    valid = sample(valid)
    patience = math.ceil(_PATIENCE / characters_per_token)

    def loss(model: M) -> tuple[int, float]:
        """The impossible predictions, as under `mle`, and the nats of the others."""
        model.use(context)
        scores = model.score(valid)
        possible = np.isfinite(scores)
        return int(np.count_nonzero(~possible)), -scores[possible].sum()

    chosen = next(models)
    (impossible, nats), waited = loss(chosen), 0
    for model in models:
        found, waited = loss(model), waited + 1
        if found < (impossible, nats * (1 - _GAIN)):
            chosen, (impossible, nats), waited = model, found, 0
        if waited == patience:
            break
    return chosen


def sample(valid: Tokens) -> Tokens:
    """Evenly spaced lines, enough for tuning a handful of numbers."""
    return valid.take(np.arange(0, len(valid), -(-valid.predictions // _PREDICTIONS)))


def hold_out(train: Tokens) -> tuple[Tokens, Tokens]:
    """95% and 5% of the lines, with all copies of a line on one side. Of a few long documents,
    the last 5% of the tokens."""
    bounds = train.offsets * train.ids.itemsize
    data = np.ascontiguousarray(train.ids).view(np.uint8)
    held = hash_spans(data, bounds[:-1], bounds[1:]) % 20 == 0
    if (held.all() or not held.any()) and train.predictions > _LONG * len(train):
        cut = train.predictions * 19 // 20
        return train.excerpt(0, cut), train.excerpt(cut, train.predictions)
    return train.take(~held), train.take(held)
