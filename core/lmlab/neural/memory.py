"""Refusing a network that is too large for the memory."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from lmlab.base.errors import InputError

BYTES_PER_PARAMETER = 20  # itself, its gradient, Adam's two means and the best copy


class WithinMemory(TorchFunctionMode):
    """Refuses a network that would not fit, before the tensor that is too much is allocated."""

    _FACTORIES = (torch.empty, torch.zeros, torch.ones, torch.rand, torch.randn)

    def __init__(self, memory: int) -> None:
        super().__init__()
        self._memory, self._numbers = memory, 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func in self._FACTORIES:
            self._numbers += torch.empty(*args, device="meta").numel() if args else 0
            refuse_beyond(self._memory, self._numbers)
        return func(*args, **(kwargs or {}))


def refuse_beyond(memory: int, parameters: int) -> None:
    if parameters * BYTES_PER_PARAMETER > memory:
        needed = f"{parameters * BYTES_PER_PARAMETER / 2**30:,.1f} GB"
        raise InputError(
            f"a network of {parameters:,} parameters or more needs at least {needed} to train, and "
            f"--memory allows {memory / 2**30:,.1f} GB; choose smaller widths"
        )
