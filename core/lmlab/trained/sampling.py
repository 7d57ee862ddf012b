"""Generating lines from any language model: sample each next token until the end token."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lmlab.arrays.kernels import Array
from lmlab.base.errors import LmlabError
from lmlab.data.tokens import END, Contexts

_CELLS = 1 << 18  # probabilities in one batch of distributions
_STRIDE = 256


class Sampling(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    temperature: float = Field(1.0, ge=0, description="0 always takes the likeliest token.")
    top_k: int | None = Field(None, ge=1, description="Choose among this many likeliest tokens.")
    top_p: float = Field(1.0, gt=0, le=1, description="Choose among the fewest with this mass.")
    max_tokens: int = Field(200, ge=1, description="Stop a line after this many new tokens.")

    def continuations(
        self,
        next_probabilities: Callable[[Contexts], Array],
        prompt: Sequence[int],
        rngs: Sequence[np.random.Generator],
        vocabulary_size: int,
    ) -> list[list[int]]:
        """For each generator, the ids that follow `prompt`, without the end."""
        lines = [list(prompt) for _ in rngs]
        waiting = deque(range(len(rngs)))
        active: list[int] = []
        room = max(_CELLS // vocabulary_size, 1)
        while waiting or active:
            active += [waiting.popleft() for _ in range(min(room - len(active), len(waiting)))]
            distributions = next_probabilities(Contexts.of([lines[line] for line in active]))
            for line, probabilities in zip(active.copy(), distributions, strict=True):
                if (token := self.draw(probabilities, rngs[line])) != END:
                    lines[line].append(token)
                if token == END or len(lines[line]) - len(prompt) == self.max_tokens:
                    active.remove(line)
        return [ids[len(prompt) :] for ids in lines]

    def draw(self, probabilities: Array, rng: np.random.Generator) -> int:
        weights = np.asarray(probabilities, np.float64)
        if not weights.max() > 0:
            raise LmlabError("the model gives no token any probability here")
        if self.temperature == 0:
            return int(weights.argmax())
        if self.temperature != 1:
            weights = (weights / weights.max()) ** (1 / self.temperature)
        if self.top_k is None and self.top_p == 1:
            # First a run of ids, then one in it: sums are much faster than running sums.
            runs = np.add.reduceat(weights, np.arange(0, len(weights), _STRIDE))
            first = _pick(runs.cumsum(), rng) * _STRIDE
            return first + _pick(weights[first : first + _STRIDE].cumsum(), rng)
        ids = np.arange(len(weights))
        if self.top_k and self.top_k < len(weights):
            (ids,) = np.nonzero(weights >= np.partition(weights, -self.top_k)[-self.top_k])
        ids = ids[np.argsort(-weights[ids], kind="stable")[: self.top_k]]
        mass = np.cumsum(weights[ids])
        return int(ids[_pick(mass[: np.searchsorted(mass, self.top_p * mass[-1]) + 1], rng)])


def _pick(cumulative: Array, rng: np.random.Generator) -> int:
    return int(cumulative.searchsorted(rng.random() * cumulative[-1], "right"))
