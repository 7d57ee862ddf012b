"""The base class of neural language models, whose fields are the trainer's options."""

import math
from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NamedTuple

from pydantic import Field

from lmlab.base.context import Context
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.components.models import LANGUAGE_MODEL, VECTORS, Capability, LanguageModel, TrainingData
from lmlab.neural.batches import Prefixes, Reader

if TYPE_CHECKING:
    from torch import nn

# With these, a subclass changes a default and keeps the bounds and the description.
LearningRate = Annotated[float, Field(gt=0, description="The peak learning rate.")]
Clip = Annotated[float, Field(ge=0, description="The largest gradient norm; 0 for no clipping.")]
EmbedDim = Annotated[int, Field(ge=1, le=4096, description="The width of a token's embedding.")]
DropoutRate = Annotated[
    float, Field(ge=0, le=0.95, description="The share of units dropped in training.")
]
ContextLength = Annotated[
    int, Field(ge=1, le=8192, description="The most tokens that a prediction sees.")
]


class Sizes(NamedTuple):
    epochs: int
    batch_size: int
    weight_decay: float


class NeuralLanguageModel(LanguageModel):
    """P(next token) = softmax(U·network(previous tokens) + c). Subclasses write `network`."""

    offers: ClassVar[frozenset[Capability]] = LANGUAGE_MODEL | VECTORS

    epochs: int | None = Field(
        None, ge=1, le=10_000, description="Passes over train; by default 1 to 6, by its size."
    )
    batch_size: int | None = Field(
        None,
        ge=1,
        le=1 << 20,
        description="Predictions a step; by default about the square root of those in train.",
    )
    optimizer: Literal["adamw", "adam"] = Field(
        "adamw", description="adamw shrinks the weights; adam adds the decay to the gradient."
    )
    lr: LearningRate = 0.01
    schedule: Literal["decay", "constant"] = Field(
        "decay", description="Warm up and then fall linearly to 0, or keep the rate constant."
    )
    warmup: float = Field(
        0.03, ge=0, lt=1, description="The share of training over which the rate rises."
    )
    weight_decay: float | None = Field(
        None, ge=0, description="On matrices only; by default 0.1, and up to 0.3 for little text."
    )
    clip: Clip = 1.0
    patience: int = Field(
        3,
        ge=0,
        description="Stop after this many epochs with no gain on valid, and keep the best weights;"
        " 0 keeps the last and needs no valid split.",
    )
    init: Literal["xavier", "torch"] = Field(
        "xavier",
        description="Xavier matrices, small embeddings and unigram biases, or torch's defaults.",
    )
    softmax: Literal["auto", "full", "adaptive"] = Field(
        "auto", description="auto is adaptive for vocabularies of more than 1,000."
    )
    tie: bool = Field(True, description="Use the embeddings as the softmax's weights too.")

    @abstractmethod
    def network(self, vocabulary_size: int) -> "nn.Module":
        """A new module from token ids to features, with the shapes that `reader` names.

        It holds an `nn.Embedding(vocabulary_size, …)` called `embedding`. The ids that it gets
        are renumbered by frequency, except for the reserved ones.
        """

    def reader(self) -> Reader:
        """How the network is shown the text."""
        return Prefixes()

    def sized_for(self, predictions: int) -> Sizes:
        """The options whose defaults depend on the amount of training text."""
        root = math.sqrt(predictions)
        decay = round(min(max(100 / root, 0.1), 0.3), 2)
        return Sizes(
            epochs=self.epochs or min(max(round(5e6 / predictions), 1), 6),
            batch_size=self.batch_size or min(max(2 ** round(math.log2(root)), 32), 8192),
            weight_decay=decay if self.weight_decay is None else self.weight_decay,
        )

    def tunes(self) -> bool:
        return self.patience > 0

    def fit(self, data: TrainingData, context: Context) -> FittedLanguageModel:
        from lmlab.neural.trainer import train

        return train(self, data, context)

    def load(self, folder: Path) -> FittedLanguageModel:
        from lmlab.neural.fitted import FittedNetwork

        return FittedNetwork.restore(self, folder)
