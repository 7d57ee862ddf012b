"""One text from several parts. A part of n lines gets a share of train in proportion to nᵅ, as in
multilingual pretraining (Lample and Conneau 2019).

Large parts are thinned, and no line is repeated: repeats would spoil the counts of rare events
that smoothing relies on. Valid and test are never sampled, so every α is scored on the same text.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.base import digests
from lmlab.base.context import Context
from lmlab.components.part_splits import PartSplits, Selection
from lmlab.components.splits import Splits
from lmlab.data.text import Text, TextWriter

_BATCH = 1 << 22  # bytes


def sample_sizes(lines: Array, alpha: float) -> Array:
    """How many lines each part gives. The smallest gives all."""
    return np.round(lines.min() * (lines / lines.min()) ** alpha).astype(np.int64)


def mix(found: PartSplits, alpha: float, seed: int, limit: int | None, context: Context) -> Splits:
    by_split = dict(found.lines)
    if "train" in by_split:
        by_split["train"] = _sampled(by_split["train"], alpha, seed)
    texts: dict[str, Any] = {}
    in_train = {name: 0 for parts in by_split.values() for name in parts}
    for split, parts in by_split.items():
        texts[split], taken = _interleaved(parts, limit if split == "train" else None, context)
        if split == "train":
            in_train |= dict(zip(parts, taken.tolist(), strict=True))
    # A limit may stop between a line and its translations.
    alignments = {s: digest for s, digest in found.alignments.items() if s != "train" or not limit}
    return Splits(
        **texts, copies_left_out=found.copies_left_out, parts=in_train, alignments=alignments
    )


def _sampled(parts: Mapping[str, Selection], alpha: float, seed: int) -> dict[str, Selection]:
    """With one seed, a smaller α's sample of a part lies within a larger one's."""
    sizes = sample_sizes(np.array([len(part.rows) for part in parts.values()]), alpha)
    sampled = {}
    for (name, part), size in zip(parts.items(), sizes, strict=True):
        rng = np.random.default_rng([seed, int(digests.of_value(name), 16)])
        sampled[name] = Selection(part.lines, np.sort(rng.permutation(part.rows)[:size]))
    return sampled


def _interleaved(
    parts: Mapping[str, Selection], limit: int | None, context: Context
) -> tuple[Text, Array]:
    """Each part spread evenly over the whole, in its own order. So `limit` keeps the shares, and
    an aligned line stands beside its translations. Also gives the number of lines of each part."""
    taken = np.zeros(len(parts), np.int64)
    names, writer = Strings.of(parts), TextWriter(context.scratch)
    places = [(np.arange(len(part.rows)) + 0.5) / len(part.rows) for part in parts.values()]
    steps = sum(len(part.lines.data) for part in parts.values()) // _BATCH + 1
    for step in range(steps):
        ends = step / steps, (step + 1) / steps
        spans = [slice(*np.searchsorted(place, ends)) for place in places]
        runs = [p.lines.take(p.rows[span]) for p, span in zip(parts.values(), spans, strict=True)]
        owners = np.repeat(np.arange(len(runs)), list(map(len, runs)))
        here = np.concatenate([place[span] for place, span in zip(places, spans, strict=True)])
        order = np.argsort(here, kind="stable")[: limit and limit - len(writer)]
        writer.add(Strings.concatenate(runs).take(order), names.take(owners[order]))
        taken += np.bincount(owners[order], minlength=len(parts))
        if len(writer) == limit:
            break
    return writer.finish(), taken
