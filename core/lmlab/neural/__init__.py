"""The trainer behind every neural language model. A plugin supplies only its `nn.Module`.

Importing this package does not import torch; using `Dropout` does.
"""

from typing import TYPE_CHECKING, Any

from lmlab.neural.batches import Prefixes, Reader, Windows
from lmlab.neural.options import (
    Clip,
    ContextLength,
    DropoutRate,
    EmbedDim,
    LearningRate,
    NeuralLanguageModel,
    WeightDecay,
)

if TYPE_CHECKING:
    from lmlab.neural.dropout import Dropout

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
    "WeightDecay",
    "Windows",
]


def __getattr__(name: str) -> Any:
    if name != "Dropout":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lmlab.neural.dropout import Dropout

    return Dropout
