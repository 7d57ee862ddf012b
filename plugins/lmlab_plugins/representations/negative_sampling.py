"""The training that CBOW, skip-gram and fastText share (Mikolov et al. 2013, "Distributed
representations of words and phrases and their compositionality").

A token of frequency f is kept with probability √(t/f) + t/f, and gets a window of 1 to `window`
kept tokens on each side. Negatives are drawn by count^¾. With a share p of the work done, the
rate is lr × (1 − p²), which learns more in few epochs than word2vec's lr × (1 − p).
Threads update one pair of tables without locks (Recht et al. 2011), so only one thread repeats.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from lmlab import (
    RESERVED,
    Array,
    Context,
    FittedModel,
    LmlabError,
    Representation,
    TrainingData,
    ragged,
)
from lmlab.arrays import thread_map
from lmlab_plugins.representations.examples import Ragged, keep_chances, noise_pool, windows

_THREAD_TOKENS = 500_000  # fewer tokens for each thread save no time, and one thread repeats
_RUN_WORK = 1 << 27  # numbers touched in one kernel call: some 10 ms


@dataclass(frozen=True, eq=False)
class TokenVectors(FittedModel):
    vectors: Array
    facts: dict[str, Any]

    def token_vectors(self) -> Array:
        return self.vectors

    def summary(self) -> dict[str, Any]:
        return self.facts


class NegativeSampling(Representation):
    dim: int = Field(100, ge=1, le=2048, description="Dimensions of a vector.")
    window: int = Field(5, ge=1, le=1000, description="The most context tokens on each side.")
    negatives: int = Field(5, ge=1, le=100, description="Negative samples for each prediction.")
    epochs: int | None = Field(
        None, ge=1, description="Passes over train; by default 5, and up to 50 on a small corpus."
    )
    lr: float = Field(0.05, gt=0, description="The learning rate at the start.")
    subsample: float | None = Field(
        None,
        ge=0,
        le=1,
        description="Thin out tokens above this frequency; 0 keeps all. By default 0.001, or ten "
        "times the mean frequency in a smaller vocabulary.",
    )

    def learn(
        self, data: TrainingData, context: Context, *, skipgram: bool, rows: Ragged | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """The input vectors, and facts about the training. `rows` lists the input rows of each
        token, which otherwise has only its own. Tokens that train lacks keep a zero vector."""
        from lmlab_plugins.representations import descent_kernel, simd

        train, rng = data.train, np.random.default_rng(context.seed)
        counts = train.counts(len(data.vocabulary))
        counts[:RESERVED] = 0
        if not counts.any():
            raise LmlabError("train has no known token; lower the tokenizer's min_count")
        inputs = simd.table(max(len(counts), 0 if rows is None else rows[0].max() + 1), self.dim)
        outputs = simd.table(len(counts), self.dim)
        vectors = inputs["row"][:, : self.dim]
        for part in np.array_split(vectors, vectors.size // (1 << 22) + 1):
            part[:] = (rng.random(part.shape, np.float32) - 0.5) * 4 / self.dim
        vectors[: len(counts)][counts == 0] = 0

        bag = 1 if rows is None else np.average(np.diff(rows[1]), weights=counts)
        each, pairs = self.negatives, self.window + 1
        touched = bag + pairs * (each + 1) if skipgram else pairs * bag + each + 1
        size = int(min(_RUN_WORK / touched / max(self.dim, 100), len(train.ids) / 20))
        size = max(size, 4 * self.window, 64)
        keep = keep_chances(counts, self.subsample)
        noise = noise_pool(counts, size * (2 * self.window if skipgram else 1) * each, rng)

        def run(job: tuple[int, np.uint64, float]) -> tuple[float, int]:
            start, seed, rate = job
            centres, around = windows(train, start, start + size, keep, self.window, seed)
            bags, targets = (centres, around) if skipgram else (around, centres)
            predictions = int(np.diff(targets[1])[np.diff(bags[1]) > 0].sum())
            if rows is not None:
                expanded, offsets = ragged.take_rows(*rows, bags[0])
                bags = expanded, offsets[bags[1]]
            negatives = noise[int(seed) % (len(noise) - len(targets[0]) * each + 1) :]
            step = negatives, each, np.float32(min(rate, 1e30))
            return descent_kernel.descend(inputs, outputs, *bags, *targets, *step), predictions

        epochs = self.epochs or default_epochs(counts)
        threads = max(min(context.threads, len(train.ids) // _THREAD_TOKENS), 1)
        starts, curve = np.arange(0, len(train.ids), size), []
        untrained = (each + 1) * math.log(2)  # the loss at the start
        with context.progress("training vectors", epochs * len(starts)) as advance:
            for epoch in range(epochs):
                seeds = rng.integers(1 << 64, size=len(starts), dtype=np.uint64)
                done = (epoch + np.arange(len(starts)) / len(starts)) / epochs
                rates = self.lr * (1 - done**2)
                jobs = zip(rng.permutation(starts).tolist(), seeds, rates, strict=True)
                total, seen = 0.0, 0
                for loss, predictions in thread_map(run, jobs, threads):
                    total, seen = total + loss, seen + predictions
                    self._require(loss <= 100 * untrained * predictions)
                    advance(1, f"epoch {epoch + 1}, loss {total / max(seen, 1):.3f}")
                if seen:
                    curve.append(total / seen)
        if not curve:
            remedy = "give more text, or set subsample=0"
            raise LmlabError(f"no two known tokens of a line were left to learn from; {remedy}")
        self._require(curve[-1] <= 2 * untrained and np.isfinite(vectors.sum()))
        facts = {"epochs": epochs, "repeatable": threads == 1, "curves": {"train": curve}}
        return vectors, {"parameters": vectors.size, **facts}

    def _require(self, healthy: bool) -> None:
        if not healthy:
            raise LmlabError(f"training diverged at lr={self.lr:g}; set a lower lr")


def default_epochs(counts: Array) -> int:
    """5, or up to 50 if it takes them to see 5 million tokens, or the average token 1,000 times."""
    enough = min(5_000_000, 1000 * int(np.count_nonzero(counts)))
    return min(max(math.ceil(enough / counts.sum()), 5), 50)
