"""A trained network behind the language model interface."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import save_in
from lmlab.components.fitted_models import FittedLanguageModel, Stepper
from lmlab.data.tokens import Contexts, Tokens
from lmlab.neural import hardware, stepping, weights, widths
from lmlab.neural.batches import Prefixes, buffers
from lmlab.neural.clusters import Clusters
from lmlab.neural.options import NetworkOptions
from lmlab.neural.predictor import Predictor

_WEIGHTS = "weights.safetensors"


class FittedNetwork(FittedLanguageModel):
    def __init__(self, predictor: Predictor, facts: dict[str, Any]) -> None:
        self.predictor = predictor
        self.facts = facts
        """How training went: the curves, the best epoch and the defaults that it chose."""

    def next_probabilities(self, contexts: Contexts) -> Array:
        with hardware.computing(self.predictor, self.context):
            return self.predictor.distributions(contexts)

    def score(self, tokens: Tokens) -> Array:
        with hardware.computing(self.predictor, self.context):
            scores = [self.predictor.scores(*buffer) for buffer in buffers(tokens)]
        return np.concatenate([np.empty(0), *scores])

    def mass(self, tokens: Tokens, members: Array, at: Array) -> Array:
        return self.score_with_mass(tokens, members, at)[1]

    def score_with_mass(self, tokens: Tokens, members: Array, at: Array) -> tuple[Array, Array]:
        with hardware.computing(self.predictor, self.context):
            return self.predictor.scores_with_mass(tokens, members, at)

    def first_token_needed(self, position: int) -> int | None:
        return self.predictor.reader.first_token_needed(position)

    def stepper(self) -> Stepper:
        reader = self.predictor.reader
        if not isinstance(reader, Prefixes) or not hasattr(self.predictor.network, "advance"):
            return super().stepper()

        def advance(ids: Array, state: Any, kept: Array) -> tuple[Array, Any]:
            with hardware.computing(self.predictor, self.context):
                return self.predictor.advance(ids, state, kept)

        return stepping.stepper(reader, advance)

    def token_vectors(self) -> Array:
        table = self.predictor.embedding.weight.detach().cpu().numpy()
        return table[self.predictor.clusters.ranks]

    def summary(self) -> dict[str, Any]:
        reader = self.predictor.reader
        return {
            "parameters": self.predictor.size,
            "context_tokens": round(reader.length - 1 + reader.oldest_share, 2),
            **self.facts,
        }

    def save(self, folder: Path) -> None:
        save_in(folder / "clusters", self.predictor.clusters)
        weights.save(folder / _WEIGHTS, self.predictor.tensors(), self.facts)

    @classmethod
    def restore(cls, model: NetworkOptions, folder: Path) -> "FittedNetwork":
        """Unlike `load`, this takes the options, which alone know how to build the network."""
        chosen = weights.read_facts(folder / _WEIGHTS).get("chosen", {})
        model = widths.in_proportion(model.with_defaults(chosen))
        with hardware.seeded(0, torch.device("cpu")):
            predictor = Predictor(model, Clusters.load(folder / "clusters"))
        return cls(predictor, weights.load(folder / _WEIGHTS, predictor.tensors()))
