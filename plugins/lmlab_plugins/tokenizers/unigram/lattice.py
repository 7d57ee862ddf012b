"""Where each candidate piece occurs in the distinct pre-tokens. It is built once, then shrinks."""

import numpy as np

from lmlab import Array, kernel, ragged
from lmlab_plugins.tokenizers.unigram.seeds import Seeds

_PLACES_A_CALL = 1 << 20


class Lattice:
    """The arcs `offsets[p]:offsets[p + 1]` are those whose last character is at the place p. Each
    has an entry, which is the number of its piece or character, and a length."""

    def __init__(self, seeds: Seeds) -> None:
        self._edges, self._weights = seeds.edges, seeds.weights
        self._offsets = np.zeros(seeds.edges[-1] + 3, np.int64)
        arcs = int((seeds.lasts - seeds.firsts).sum())
        self._entries, self._lengths = np.empty(arcs, np.int32), np.empty(arcs, np.uint8)
        _build(seeds.order, seeds.firsts, seeds.lasts, seeds.lengths, *self._arcs)
        self._examples = seeds.order[seeds.firsts]  # for each entry, one place where it starts
        self._sizes = seeds.lengths

    @property
    def _arcs(self) -> tuple[Array, Array, Array]:
        return self._offsets, self._entries, self._lengths

    def expected_counts(self, probabilities: Array) -> Array:
        """How often each entry is used, over all cuts in proportion to their probabilities."""
        counts, longest = np.zeros(len(probabilities)), int(self._sizes.max(initial=1))
        for start, stop in ragged.row_ranges(self._edges, _PLACES_A_CALL):
            words = self._edges[start : stop + 1], self._weights[start:stop]
            _forward_backward(*words, *self._arcs, probabilities, longest, counts)
        return counts

    def best_without_itself(self, scores: Array) -> Array:
        """For each entry, the best sum of scores over the cuts of its text into shorter ones."""
        return _second_best(self._examples, self._sizes, *self._arcs, scores)

    def keep(self, kept: Array) -> None:
        """Drop the other entries, and number these anew."""
        arcs = _compact(*self._arcs, np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1))
        self._entries, self._lengths = self._entries[:arcs], self._lengths[:arcs]
        self._examples, self._sizes = self._examples[kept], self._sizes[kept]


@kernel
def _build(
    order: Array,
    firsts: Array,
    lasts: Array,
    sizes: Array,
    offsets: Array,
    entries: Array,
    lengths: Array,
) -> None:
    for entry in range(len(sizes)):
        for place in order[firsts[entry] : lasts[entry]]:
            offsets[np.uint64(place + sizes[entry] + 1)] += 1
    for place in range(1, len(offsets)):
        offsets[place] += offsets[place - 1]
    for entry in range(len(sizes)):
        for place in order[firsts[entry] : lasts[entry]]:
            after = np.uint64(place + sizes[entry])
            entries[offsets[after]], lengths[offsets[after]] = entry, sizes[entry]
            offsets[after] += 1


@kernel
def _forward_backward(
    edges: Array,
    weights: Array,
    offsets: Array,
    entries: Array,
    lengths: Array,
    probabilities: Array,
    longest: int,
    counts: Array,
) -> None:
    """`reach[i]` is the probability of a word's first i characters, and `flow[arc]` the part of it
    that ends in this arc. Going back, the word's weight is shared out in those proportions."""
    places = arcs = 0
    for word in range(len(weights)):
        places = max(places, edges[word + 1] - edges[word])
        arcs = max(arcs, offsets[edges[word + 1]] - offsets[edges[word]])
    reach, totals, uses, flow = np.empty(places), np.empty(places), np.empty(places), np.empty(arcs)
    for word in range(len(weights)):
        edge, size = edges[word], edges[word + 1] - edges[word] - 1
        base, reach[0] = np.uint64(offsets[edge]), 1.0
        for i in range(1, size + 1):
            total = 0.0
            for arc in range(np.uint64(offsets[edge + i]), np.uint64(offsets[edge + i + 1])):
                part = reach[np.uint64(i - lengths[arc])] * probabilities[np.uint64(entries[arc])]
                flow[arc - base] = part
                total += part
            reach[i], totals[i], uses[i] = total, total, 0.0
            if total < 1e-100:  # only proportions matter, so keep them from underflowing
                for earlier in range(max(i - longest, 0), i + 1):
                    reach[earlier] = min(reach[earlier] / total, 1e200)
        uses[0], uses[size] = 0.0, weights[word]
        for i in range(size, 0, -1):
            share = uses[i] / totals[i]
            for arc in range(np.uint64(offsets[edge + i]), np.uint64(offsets[edge + i + 1])):
                part = flow[arc - base] * share
                counts[np.uint64(entries[arc])] += part
                uses[np.uint64(i - lengths[arc])] += part


@kernel
def _second_best(
    examples: Array, sizes: Array, offsets: Array, entries: Array, lengths: Array, scores: Array
) -> Array:
    found, best = np.empty(len(sizes)), np.zeros(256)
    for entry in range(len(sizes)):
        for i in range(1, sizes[entry] + 1):
            best[i], place = -np.inf, examples[entry] + i - 1
            for arc in range(offsets[place], offsets[place + 1]):
                if lengths[arc] <= i and entries[arc] != entry:
                    best[i] = max(best[i], best[i - lengths[arc]] + scores[entries[arc]])
        found[entry] = best[sizes[entry]]
    return found


@kernel
def _compact(offsets: Array, entries: Array, lengths: Array, numbers: Array) -> int:
    kept = start = 0
    for place in range(1, len(offsets)):
        for arc in range(start, offsets[place]):
            number = numbers[np.uint64(entries[arc])]
            entries[kept], lengths[kept] = number, lengths[arc]
            kept += number >= 0
        start, offsets[place] = offsets[place], kept
    return kept
