"""The base class of neural language models. Only fitting and loading import torch."""

from pathlib import Path

from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.components.models import TrainingData
from lmlab.neural import widths
from lmlab.neural.options import NetworkOptions


class NeuralLanguageModel(NetworkOptions):
    """P(next token) = softmax(U·network(previous tokens) + c). Subclasses write `network`."""

    def check(self) -> None:
        super().check()
        if (self.flops or self.parameters) and not widths.unset(self.for_text(1, 1, 1)):
            option = "flops" if self.flops else "parameters"
            raise InputError(f"{option}= needs a width to solve for, and this model has none unset")

    def fit(self, data: TrainingData, context: Context) -> FittedLanguageModel:
        from lmlab.neural.trainer import train

        return train(self, data, context)

    def load(self, folder: Path) -> FittedLanguageModel:
        from lmlab.neural.fitted import FittedNetwork

        return FittedNetwork.restore(self, folder)
