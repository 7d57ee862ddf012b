"""Where and how torch computes: the device, threads and random state."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.neural.shared_cores import yielding_when_busy


def find_device(name: str) -> torch.device:
    """`auto` is the first of cuda, mps and cpu that is there."""
    present = {"cuda": torch.cuda.is_available, "mps": torch.mps.is_available, "cpu": lambda: True}
    if name == "auto":
        name = next(kind for kind, available in present.items() if available())
    elif name not in present or not present[name]():
        raise InputError(f"torch finds no '{name}' device here; use --device cpu")
    return torch.device(name)


@contextmanager
def threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with yielding_when_busy():
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def computing(module: nn.Module, context: Context) -> Iterator[torch.device]:
    """Move the module to the context's device, and use the context's threads for the block."""
    device = find_device(context.device)
    if next(module.parameters()).device.type != device.type:
        module.to(device)
    with threads(context.threads):
        yield device


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's generators for the block, and give the caller's state back after it."""
    accelerators = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(accelerators, device_type=device.type):
        if accelerators:
            torch.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)
        yield
