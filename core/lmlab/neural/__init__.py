"""The trainer behind every neural language model. A plugin supplies only its `nn.Module`.

Importing this package does not import torch; using `Dropout`, `computing` or `linear` does.
"""

from typing import TYPE_CHECKING

import lazy_loader

from lmlab.neural.batches import Prefixes, Reader, Windows
from lmlab.neural.model import NeuralLanguageModel
from lmlab.neural.options import (
    Clip,
    ContextLength,
    DropoutRate,
    EmbedDim,
    LearningRate,
    OptimizerName,
)
from lmlab.neural.stepping import stepper

if TYPE_CHECKING:
    from lmlab.neural.dropout import Dropout
    from lmlab.neural.hardware import computing
    from lmlab.neural.products import linear

__all__ = [
    "Clip",
    "ContextLength",
    "Dropout",
    "DropoutRate",
    "EmbedDim",
    "LearningRate",
    "NeuralLanguageModel",
    "OptimizerName",
    "Prefixes",
    "Reader",
    "Windows",
    "computing",
    "linear",
    "stepper",
]
__getattr__, _, _ = lazy_loader.attach(
    __name__,
    submod_attrs={"dropout": ["Dropout"], "hardware": ["computing"], "products": ["linear"]},
)
