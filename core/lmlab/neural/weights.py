"""Named tensors, to and from safetensors files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from lmlab.base.errors import InputError

Tensors = dict[str, Tensor]


def snapshot(tensors: Tensors) -> Tensors:
    """Copies, on the CPU."""
    return {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}


@torch.no_grad()
def assign(tensors: Tensors, values: Tensors) -> None:
    for name, tensor in tensors.items():
        tensor.copy_(values[name])


def save(path: Path, tensors: Tensors, facts: dict[str, Any]) -> None:
    """Write the tensors and a JSON object. An interruption leaves the file that was there."""
    partial = path.with_suffix(".partial")
    partial.touch()
    mode = partial.stat().st_mode
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    save_file(on_cpu, partial, {"facts": json.dumps(facts)})
    partial.chmod(mode)  # save_file makes a file that only its owner can read
    partial.replace(path)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, "pt") as file:
            yield file
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}); fit the model again") from error


def read_facts(path: Path) -> dict[str, Any]:
    with _opened(path) as file:
        return json.loads(file.metadata()["facts"])


def load(path: Path, tensors: Tensors) -> dict[str, Any]:
    """Fill `tensors` and return the JSON object. If the file doesn't fit, nothing is changed."""
    facts = read_facts(path)
    with _opened(path) as file:
        values = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if _shapes(values) != _shapes(tensors):
        raise InputError(f"the weights in {path} don't fit the model's options; fit it again")
    assign(tensors, values)
    return facts


def _shapes(tensors: Tensors) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}
