"""x·Wᵀ + b for scoring on a CPU, through oneDNN.

torch multiplies float32 matrices with MKL, which leaves AVX-512 unused on AMD's processors. oneDNN
ships with torch too, and is about twice as fast there. torch's compiler calls it in this way.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

_LEAST_ROWS = 16  # fewer only wait for the weights to come from memory


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """What `torch.nn.functional.linear` gives."""
    suits = inputs.is_cpu and inputs.dtype == torch.float32 and not torch.is_grad_enabled()
    if suits and inputs.numel() >= _LEAST_ROWS * inputs.shape[-1] and (onednn := _onednn()):
        return onednn(inputs, weight, bias, "none", [], "")
    return nn.functional.linear(inputs, weight, bias)


@cache
def _onednn() -> Any:
    """The operator, if this build of torch has it."""
    ones = torch.ones(2, 2, dtype=torch.float32, device="cpu")
    try:
        operator = torch.ops.mkldnn._linear_pointwise
        return operator if operator(ones, ones, None, "none", [], "").equal(2 * ones) else None
    except (AttributeError, RuntimeError):
        return None
