"""What a network costs: its parameters, and the floating-point operations of training it.

Operations are counted from the products that the network really computes, with the formulas of
torch's `FlopCounterMode`. A backward pass costs twice its forward pass.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from lmlab.arrays.kernels import Array
from lmlab.components.component import methods
from lmlab.data.tokens import Tokens
from lmlab.neural.batches import Reader, Windows, buffers
from lmlab.neural.clusters import Clusters
from lmlab.neural.memory import WithinMemory
from lmlab.neural.options import NetworkOptions
from lmlab.neural.predictor import Predictor

_TINY = 8  # ids
_PASSES = 3  # forward, and backward to the inputs and to the weights


class Costs:
    """Of any widths, on one training text. A network is tried with a tiny vocabulary, since only
    its tables depend on that, so solving for the widths takes a fraction of a second."""

    def __init__(
        self, options: NetworkOptions, train: Tokens, clusters: Clusters, counts: Array, memory: int
    ) -> None:
        self._reader, self._epochs = methods(options).reader(), options.epochs or 1
        self._clusters, self._memory = clusters, memory
        self._logits = clusters.logits(counts)
        self._shapes = _input_shapes(self._reader, train, options.batch_size or 1)

    def parameters(self, options: NetworkOptions) -> int:
        small, larger = (self._stand_in(options, size) for size in (_TINY, _TINY + 1))
        per_id = larger.size - small.size
        per_cluster = small.softmax.weight.shape[1] + 1
        ids, tails = len(self._clusters.ranks), len(self._clusters.cutoffs) - 1
        return small.size + per_id * (ids - _TINY) + per_cluster * tails

    def flops(self, options: NetworkOptions, epochs: int | None = None) -> int:
        predictor, longest = self._stand_in(options, _TINY), self._reader.length
        # A row's cost is at most quadratic in its length, so three short rows tell all.
        lengths = [longest] if isinstance(self._reader, Windows) else [1, 2, 3][:longest]
        measured = [_forward_flops(predictor, length) for length in lengths]
        per_row = np.polyval(
            np.polyfit(lengths, measured, len(lengths) - 1), np.arange(len(self._shapes))
        )
        softmax = 2 * predictor.softmax.weight.shape[1] * self._logits
        return round(_PASSES * (epochs or self._epochs) * (per_row @ self._shapes + softmax))

    def _stand_in(self, options: NetworkOptions, size: int) -> Predictor:
        with WithinMemory(self._memory):
            return Predictor(options, Clusters(np.arange(size), [size]))


def _input_shapes(reader: Reader, train: Tokens, batch_size: int) -> Array:
    """By length, the input rows of an epoch, padding included. A long text is sampled."""
    shapes = np.zeros(reader.length + 1)
    if isinstance(reader, Windows):
        shapes[-1] = train.predictions
        return shapes
    random = np.random.default_rng(0)
    contexts, _ = next(buffers(train, random))
    for batch in reader.batches(contexts, batch_size, random):
        shapes[batch.inputs.shape[1]] += len(batch.inputs)
    return shapes * (train.predictions / len(contexts))


@contextmanager
def plain_products() -> Iterator[None]:
    """Recurrent and attention layers run as matrix products, and not as fused, uncounted calls."""
    before, torch.backends.mkldnn.enabled = torch.backends.mkldnn.enabled, False  # type: ignore[assignment]
    try:
        with sdpa_kernel(SDPBackend.MATH), torch.enable_grad():
            yield
    finally:
        torch.backends.mkldnn.enabled = before


class _Counter(TorchDispatchMode):
    """`FlopCounterMode` itself imports torch's compiler, which takes longer than a small fit."""

    total = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if formula := flop_registry.get(func.overloadpacket):
            self.total += formula(*args, **(kwargs or {}), out_val=result)
        return result


def _forward_flops(predictor: Predictor, length: int) -> int:
    with plain_products(), _Counter() as counter:
        predictor.projection(predictor.network(torch.zeros((1, length), dtype=torch.int64)))
    return counter.total
