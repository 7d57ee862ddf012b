"""Muon (Jordan et al. 2024): a matrix steps along its momentum, with every singular value near 1.

The step is scaled to the size of AdamW's (Liu et al. 2025), so the two share a learning rate.
`torch.optim.Muon` computes in bfloat16, which most CPUs lack, and one matrix at a time.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.95
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # s ← as + bs³ + cs⁵ takes a singular value towards 1
_ITERATIONS = 5
_SIZE_OF_ADAMS = 0.2  # the root mean square of its steps


def muon(
    matrices: Sequence[Tensor],
    gradients: Sequence[Tensor],
    means: Sequence[Tensor],
    lr: float,
    weight_decay: float,
) -> None:
    """Update the matrices and their running `means` of gradients, in place."""
    by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = {}
    for matrix, gradient, mean in zip(matrices, gradients, means, strict=True):
        ahead = gradient.lerp(mean.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)  # Nesterov's
        wide = (matrix, ahead) if len(matrix) <= matrix.shape[1] else (matrix.T, ahead.T)
        by_shape.setdefault(wide[0].shape, []).append(wide)
    for (_, columns), pairs in by_shape.items():
        steps = _orthogonalised(torch.stack([ahead for _, ahead in pairs]))
        for (matrix, _), step in zip(pairs, steps, strict=True):
            matrix.mul_(1 - lr * weight_decay)
            matrix.add_(step, alpha=-lr * _SIZE_OF_ADAMS * columns**0.5)


def _orthogonalised(x: Tensor) -> Tensor:
    """Newton-Schulz iterations on (matrices, rows, columns), with no more rows than columns."""
    a, b, c = _POLYNOMIAL
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
