"""Generating lines from any language model: sample each next token until the end token."""

from collections.abc import Callable, Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lmlab.arrays.kernels import Array
from lmlab.base.errors import LmlabError
from lmlab.components.fitted_models import Stateless, Stepper
from lmlab.data.tokens import END, Contexts

_CELLS = 1 << 18  # probabilities in one batch of distributions
_STATELESS_LINES = 1024  # they advance together, so that batches stay full as lines end
_STRIDE = 256


class Sampling(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    temperature: float = Field(1.0, ge=0, description="0 always takes the likeliest token.")
    top_k: int | None = Field(None, ge=1, description="Choose among this many likeliest tokens.")
    top_p: float = Field(1.0, gt=0, le=1, description="Choose among the fewest with this mass.")
    max_tokens: int = Field(200, ge=1, description="Stop a line after this many new tokens.")

    def continuations(
        self,
        new_stepper: Callable[[], Stepper],
        prompt: Sequence[int],
        rngs: Sequence[np.random.Generator],
        vocabulary_size: int,
    ) -> list[list[int]]:
        """For each generator, the ids that follow `prompt`, without the end."""
        room = max(_CELLS // vocabulary_size, 1)
        size = max(room, _STATELESS_LINES) if isinstance(new_stepper(), Stateless) else room
        groups = (rngs[first : first + size] for first in range(0, len(rngs), size))
        return [ids for g in groups for ids in self._together(new_stepper(), prompt, g, room)]

    def _together(
        self, step: Stepper, prompt: Sequence[int], rngs: Sequence[np.random.Generator], room: int
    ) -> list[list[int]]:
        """Lines that each get one more token at every step, until they end. The model gets at
        most `room` of them at once."""
        ids = np.tile(np.array(prompt, np.int32), (len(rngs), 1))
        active = kept = np.arange(len(rngs))
        lengths = np.full(len(rngs), len(prompt) + self.max_tokens)
        for length in range(len(prompt), len(prompt) + self.max_tokens):
            if length == ids.shape[1]:
                ids = np.pad(ids, ((0, 0), (0, length + 1)))
            for batch in np.split(active, range(room, len(active), room)):
                starts = batch * ids.shape[1]
                rows = step(Contexts(ids.ravel(), starts, starts + length), kept)
                for line, probabilities in zip(batch.tolist(), rows, strict=True):
                    ids[line, length] = self.draw(probabilities, rngs[line])
            goes_on = ids[active, length] != END
            lengths[active[~goes_on]] = length
            active, kept = active[goes_on], np.flatnonzero(goes_on)
            if not len(active):
                break
        return [line[len(prompt) : stop].tolist() for line, stop in zip(ids, lengths, strict=True)]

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
