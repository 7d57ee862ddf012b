"""Generating with a network that keeps its state, so that each new token costs one step."""

from collections.abc import Callable
from typing import Any

from lmlab.arrays.kernels import Array
from lmlab.components.fitted_models import Stepper
from lmlab.data.tokens import Contexts
from lmlab.neural.batches import Prefixes

Advance = Callable[[Array, Any, Array], tuple[Array, Any]]
"""Takes (lines, time) new ids, the last state or None, and the rows of that state that the lines
continue. Gives each line's next-token probabilities, and the new state."""


def stepper(reader: Prefixes, advance: Advance) -> Stepper:
    """The state starts afresh whenever the reader's window moves on, as it does in scoring."""
    state, skipped = None, -1

    def step(contexts: Contexts, kept: Array) -> Array:
        nonlocal state, skipped
        position = int(contexts.stops[0] - contexts.starts[0])
        if (now := int(reader.skipped(position))) != skipped:
            state, skipped = None, now
        new_ids = position - skipped + 1 if state is None else 1
        probabilities, state = advance(contexts.last(new_ids), state, kept)
        return probabilities

    return step
