"""The components that a model is made from."""

from dataclasses import dataclass
from typing import Any, cast

from lmlab.catalog import options
from lmlab.components.component import methods
from lmlab.components.models import Model
from lmlab.components.tokenizer import Tokenizer


@dataclass(frozen=True)
class Config:
    tokenizer: Tokenizer
    """As given; the model may have replaced it with its own."""
    model: Model | None
    labels: dict[str, str | None]
    """The specs of the corpus, tokenizer and model, as the user wrote them."""
    seed: int = 0

    @property
    def effective_tokenizer(self) -> Tokenizer:
        return methods(self.model).tokenizer(self.tokenizer) if self.model else self.tokenizer

    def to_json(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "seed": self.seed,
            "tokenizer": options.to_json(self.tokenizer),
            "model": self.model and options.to_json(self.model),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Config":
        model = saved["model"] and cast(Model, options.from_json(saved["model"]))
        tokenizer = cast(Tokenizer, options.from_json(saved["tokenizer"]))
        return cls(tokenizer, model, saved["labels"], saved["seed"])
