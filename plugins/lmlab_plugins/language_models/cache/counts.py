"""The cache's fading counts: for every prediction of a text at once, or for a few contexts."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lmlab import Array, Contexts, Stored, Tokens, kernel, ragged
from lmlab.arrays import Interner

_HORIZON = 25  # spans; an occurrence further back would count for less than 1e-10


@dataclass(frozen=True)
class FadingCounts(Stored):
    """One count for each length of context and, within that, each span. Both are in tokens."""

    lengths: list[int]
    spans: list[float]

    @property
    def horizon(self) -> int:
        return math.ceil(_HORIZON * max(self.spans))

    def estimates(self, tokens: Tokens, first: int, base: Array) -> Array:
        """(1 + counts, predictions): `base`, which holds P₀ of the targets from the prediction
        `first` on, and then each Pₖ."""
        if not len(base):
            return np.empty((1 + len(self.lengths) * len(self.spans), 0))
        lead = min(first, self.horizon)
        part = tokens.excerpt(first - lead, first + len(base))
        targets, places = part.targets(), np.arange(part.predictions)
        starts = part.prediction_offsets[ragged.row_of(part.prediction_offsets)]
        rows, wanted = [base], slice(lead, lead + len(base))
        for length in self.lengths:
            begins = np.maximum(places - length, starts)
            contexts, ngrams = (_numbered(targets, begins, places + more) for more in (0, 1))
            for span in self.spans:
                seen, total = (_counts(keys, starts, span)[wanted] for keys in (ngrams, contexts))
                rows.append((seen + base) / (total + 1))
        return np.stack(rows)

    def mixed(self, contexts: Contexts, base: Array, weights: Array) -> Array:
        """(contexts, vocabulary): the whole distributions, from those of P₀."""
        mixed, lengths = np.array(base, np.float64), np.array(self.lengths)
        by_count = np.reshape(weights[1:], (len(lengths), len(self.spans)))
        for row, ids in zip(mixed, contexts, strict=True):
            _add_cache(ids[-self.horizon :], lengths, self._fading, weights[0], by_count, row)
        return mixed

    @cached_property
    def _fading(self) -> Array:
        """(spans, horizon): what an occurrence counts for, from one token back."""
        return np.exp(-np.arange(1, self.horizon + 1) / np.array(self.spans)[:, None])


def _numbered(ids: Array, starts: Array, stops: Array) -> Array:
    """A number for each run `ids[start:stop]`; equal runs get the same one."""
    width = ids.itemsize
    return Interner().spans(ids.view(np.uint8), starts * width, stops * width, add=True)


def _counts(keys: Array, starts: Array, span: float) -> Array:
    counts = np.zeros(len(keys))
    _count_earlier(keys, starts, span, np.full(keys.max() + 1, -1), counts)
    return counts


@kernel
def _count_earlier(keys: Array, starts: Array, span: float, last: Array, counts: Array) -> None:
    """At each place, the faded count of its key since `starts[place]`, where its document began."""
    for place in range(len(keys)):
        before = last[keys[place]]
        if before >= starts[place]:
            counts[place] = (counts[before] + 1) * math.exp((before - place) / span)
        last[keys[place]] = place


@kernel
def _add_cache(
    ids: Array, lengths: Array, fading: Array, base_weight: float, weights: Array, row: Array
) -> None:
    """Turn `row` from P₀ into P, for the token after `ids`."""
    size = len(ids)
    shared = np.zeros(size, np.int64)  # how many tokens before each place are those before the end
    totals = np.ones(weights.shape)
    for place in range(size):
        most = min(place, lengths[-1])
        while (
            shared[place] < most and ids[place - 1 - shared[place]] == ids[size - 1 - shared[place]]
        ):
            shared[place] += 1
        for k in range(np.searchsorted(lengths, shared[place], "right")):
            for span in range(len(fading)):
                totals[k, span] += fading[span, size - 1 - place]
    shares = weights / totals
    row *= base_weight + shares.sum()
    for place in range(size):
        for k in range(np.searchsorted(lengths, shared[place], "right")):
            for span in range(len(fading)):
                row[ids[place]] += shares[k, span] * fading[span, size - 1 - place]
