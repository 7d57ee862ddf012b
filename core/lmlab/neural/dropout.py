"""Dropout (Srivastava et al. 2014) whose masks are cheap on a CPU."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Like `nn.Dropout`, with the rate rounded to 256ths.

    torch draws a random number for each unit, which can cost more than the layer's product.
    Here one 64-bit number serves eight units.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = min(round(rate * 256), 255)

    def forward(self, units: Tensor) -> Tensor:
        if not self.training or not self.threshold:
            return units
        if not units.is_cpu:
            return nn.functional.dropout(units, self.threshold / 256)
        words = torch.empty(-(-units.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.uint8)[: units.numel()].view(units.shape)
        mask = draws.to(units.dtype).ge_(self.threshold)
        return units * mask.mul_(256 / (256 - self.threshold))
