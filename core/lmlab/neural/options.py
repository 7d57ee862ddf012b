"""The options of a neural language model, and the defaults that come from the training text.

No default comes from the tokens, so every tokenizer gets the same passes, steps, regularisation
and context. Lengths are counted in characters: in bytes they would favour the Latin script.
"""

import math
from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from lmlab.components.component import methods
from lmlab.components.models import LANGUAGE_MODEL, VECTORS, Capability, LanguageModel
from lmlab.neural.batches import Prefixes, Reader

if TYPE_CHECKING:
    from torch import nn

# With these, a subclass changes a default and keeps the bounds and the description.
LearningRate = Annotated[
    float | None,
    Field(
        gt=0, description="The peak learning rate; by default up to 3 times higher on less text."
    ),
]
OptimizerName = Annotated[
    Literal["adamw", "adam", "muon"],
    Field(
        description="adamw shrinks the weights; adam adds the decay to the gradient; muon is adamw "
        "with orthogonal steps for the hidden matrices."
    ),
]
Clip = Annotated[float, Field(ge=0, description="The largest gradient norm; 0 for no clipping.")]
EmbedDim = Annotated[
    int | None, Field(ge=1, le=4096, description="The width of a token's embedding.")
]
DropoutRate = Annotated[
    float, Field(ge=0, le=0.95, description="The share of units dropped in training.")
]
ContextLength = Annotated[
    int | None,
    Field(
        ge=1,
        le=8192,
        description="The most tokens that a prediction sees; by default 256 characters' worth.",
    ),
]
# A model folder of format 1 may say `auto`. Its own files hold the layer that this chose.
_OutputLayer = Annotated[
    Literal["adaptive", "full"], BeforeValidator(lambda v: "adaptive" if v == "auto" else v)
]

_FLOPS_PER_CHARACTER = 160_000  # the default compute, in each of the usual epochs
_MOST_EPOCHS = 6


class NetworkOptions(LanguageModel):
    offers: ClassVar[frozenset[Capability]] = LANGUAGE_MODEL | VECTORS
    base_rate: ClassVar[float] = 0.01
    """The default `lr` from 5 million characters up. Fewer steps need a higher one."""
    share_of_epochs: ClassVar[float] = 1
    """Of the usual epochs, the share that is the default. The compute stays the same."""

    flops: int | None = Field(
        None,
        ge=1,
        description="Solve the widths for this much training compute; by default 160,000 for each "
        "character in each of the usual epochs.",
    )
    parameters: int | None = Field(
        None, ge=1, description="Solve the widths for this many parameters instead."
    )
    epochs: int | None = Field(
        None, ge=1, le=10_000, description="Passes over train; usually 1 to 6, by its length."
    )
    batch_size: int | None = Field(
        None,
        ge=1,
        le=1 << 20,
        description="Predictions a step; by default an epoch has 0.4 × √characters steps.",
    )
    optimizer: OptimizerName = "adamw"
    lr: LearningRate = None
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
    average: float = Field(
        0,
        ge=0,
        le=1,
        description="End with the mean of the weights over this last share of training.",
    )
    patience: int = Field(
        _MOST_EPOCHS,  # so that no default fit stops sooner than another
        ge=0,
        description="Stop after this many epochs with no gain on valid, and keep the best weights;"
        " 0 keeps the last and needs no valid split.",
    )
    init: Literal["xavier", "torch"] = Field(
        "xavier",
        description="Xavier matrices, small embeddings and unigram biases, or torch's defaults.",
    )
    softmax: _OutputLayer = Field(
        "adaptive", description="adaptive computes rare tokens' scores only when they are needed."
    )
    tie: bool = Field(True, description="Use the embeddings as the softmax's weights too.")

    @model_validator(mode="after")
    def _budget_can_be_met(self) -> Self:
        if self.flops and self.parameters:
            raise ValueError("give flops= or parameters=, not both")
        return self

    @abstractmethod
    def network(self, vocabulary_size: int) -> "nn.Module":
        """A new module from token ids to features, with the shapes that `reader` names.

        It holds an `nn.Embedding(vocabulary_size, …)` called `embedding`. The ids that it gets
        are renumbered by frequency, except for the reserved ones.
        """

    def reader(self) -> Reader:
        """How the network is shown the text."""
        return Prefixes()

    def widths(self, size: int) -> dict[str, int]:
        """The width options of a network of this size, each growing with it. lmlab solves for the
        size and sets those that are None. The last one fine-tunes, so its steps should be small."""
        return {}

    def lengths(self) -> dict[str, int]:
        """Options that count tokens, each with the characters that it covers if it is None."""
        return {}

    def tunes(self) -> bool:
        return self.patience > 0

    def for_text(self, characters: int, tokens: int, lines: int) -> Self:
        """These options, with the defaults that depend on the training text, but for the widths."""
        root = math.sqrt(characters)
        steps = max(round(0.4 * root), 1)  # in an epoch
        defaults = {
            "epochs": self._default_epochs(characters),
            "batch_size": -(-(tokens + lines) // steps),
            "lr": round(self.base_rate * min(max((5e6 / characters) ** (1 / 3), 1), 3), 4),
            "weight_decay": round(min(max(230 / root, 0.1), 0.3), 2),
        }
        for name, length in methods(self).lengths().items():
            defaults[name] = max(round(length * tokens / characters), 1)
        return self.with_defaults(defaults)

    def default_flops(self, characters: int) -> float:
        """With another number of epochs than the default, the network is the same."""
        in_all = _FLOPS_PER_CHARACTER * characters * _usual_epochs(characters)
        return in_all * (self.epochs or 1) / self._default_epochs(characters)

    def with_defaults(self, defaults: dict[str, Any]) -> Self:
        """An option that the user gave is always obeyed."""
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return self.model_copy(update=unset)

    def _default_epochs(self, characters: int) -> int:
        return math.ceil(self.share_of_epochs * _usual_epochs(characters))


def _usual_epochs(characters: int) -> int:
    return min(max(round(27e6 / characters), 1), _MOST_EPOCHS)
