"""Generating lines from any language model: sample each next token until the end token."""

from collections.abc import Callable, Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lmlab.errors import LmlabError
from lmlab.kernels import Array
from lmlab.tokens import END, Contexts


class Sampling(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    temperature: float = Field(1.0, ge=0, description="0 always takes the likeliest token.")
    top_k: int | None = Field(None, ge=1, description="Choose among this many likeliest tokens.")
    top_p: float = Field(1.0, gt=0, le=1, description="Choose among the fewest with this mass.")
    max_tokens: int = Field(200, ge=1, description="Stop a line after this many new tokens.")

    def continuation(
        self,
        next_probabilities: Callable[[Contexts], Array],
        prompt: Sequence[int],
        rng: np.random.Generator,
    ) -> list[int]:
        """The ids that follow `prompt`, without the end."""
        ids = list(prompt)
        for _ in range(self.max_tokens):
            token = self.draw(next_probabilities(Contexts.of([ids]))[0], rng)
            if token == END:
                break
            ids.append(token)
        return ids[len(prompt) :]

    def draw(self, probabilities: Array, rng: np.random.Generator) -> int:
        weights = np.asarray(probabilities, np.float64)
        if not weights.max() > 0:
            raise LmlabError("the model gives no token any probability here")
        if self.temperature == 0:
            return int(weights.argmax())
        if self.temperature != 1:
            weights = (weights / weights.max()) ** (1 / self.temperature)
        if self.top_k is None and self.top_p == 1:
            return _pick(np.cumsum(weights), rng)
        ids = np.argsort(-weights, kind="stable")[: self.top_k]
        mass = np.cumsum(weights[ids])
        return int(ids[_pick(mass[: np.searchsorted(mass, self.top_p * mass[-1]) + 1], rng)])


def _pick(cumulative: Array, rng: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1], "right"))
