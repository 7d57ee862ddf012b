"""The trainer behind every neural language model. A plugin supplies only its `nn.Module`.

Importing this package does not import torch; using `Dropout` or `computing` does.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lmlab.neural.batches import Prefixes, Reader, Windows
from lmlab.neural.options import (
    Clip,
    ContextLength,
    DropoutRate,
    EmbedDim,
    LearningRate,
    NeuralLanguageModel,
)

if TYPE_CHECKING:
    from lmlab.neural.dropout import Dropout
    from lmlab.neural.hardware import computing

__all__ = [
    "Clip",
    "ContextLength",
    "Dropout",
    "DropoutRate",
    "EmbedDim",
    "LearningRate",
    "NeuralLanguageModel",
    "Prefixes",
    "Reader",
    "Windows",
    "computing",
]
_NEED_TORCH = {"Dropout": "dropout", "computing": "hardware"}


def __getattr__(name: str) -> Any:
    if name not in _NEED_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_NEED_TORCH[name]}"), name)
