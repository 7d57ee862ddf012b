"""`A+B`: language models mixed token by token, P(x | c) = Σₘ λₘ Pₘ(x | c).

The weights maximise the likelihood of valid, by expectation-maximisation.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, cast

import numpy as np
from pydantic import Field

from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import save_in
from lmlab.base.context import Context
from lmlab.base.errors import Unfit
from lmlab.components.component import methods
from lmlab.components.corpus import Corpus
from lmlab.components.fitted_models import FittedLanguageModel, FittedModel, Stateless, Stepper
from lmlab.components.models import LanguageModel, TrainingData
from lmlab.components.tokenizer import Tokenizer
from lmlab.data.tokens import Contexts, Tokens

_SIZES = ("parameters", "counts", "train_flops")


class FittedMixture(FittedLanguageModel):
    def __init__(self, parts: Sequence[FittedLanguageModel], weights: Array) -> None:
        self.parts = parts
        self.weights = weights

    def use(self, context: Context) -> None:
        for part in self.parts:
            part.use(context)

    def next_probabilities(self, contexts: Contexts) -> Array:
        return self._mixed([part.next_probabilities(contexts) for part in self.parts])

    def mass(self, tokens: Tokens, members: Array, at: Array) -> Array:
        return self._mixed([part.mass(tokens, members, at) for part in self.parts])

    def score(self, tokens: Tokens) -> Array:
        return self._mixed_scores([part.score(tokens) for part in self.parts])

    def score_with_mass(self, tokens: Tokens, members: Array, at: Array) -> tuple[Array, Array]:
        scores, masses = zip(
            *(p.score_with_mass(tokens, members, at) for p in self.parts), strict=True
        )
        return self._mixed_scores(scores), self._mixed(masses)

    def score_in_runs(self, tokens: Tokens, size: int) -> Iterator[Array]:
        runs = [part.score_in_runs(tokens, size) for part in self.parts]
        return map(self._mixed_scores, zip(*runs, strict=True))

    def stepper(self) -> Stepper:
        steps = [part.stepper() for part in self.parts]
        if all(isinstance(step, Stateless) for step in steps):
            return super().stepper()
        return lambda contexts, kept: self._mixed([step(contexts, kept) for step in steps])

    def summary(self) -> dict[str, Any]:
        parts = [part.summary() for part in self.parts]
        sizes = {key: sum(part.get(key, 0) for part in parts) for key in _SIZES}
        summary: dict[str, Any] = {key: size for key, size in sizes.items() if size}
        reach = [part.get("context_tokens") for part in parts]
        if None not in reach:
            summary["context_tokens"] = max(cast(list[int], reach))
        return {**summary, "weights": self.weights.tolist()}

    def save(self, folder: Path) -> None:
        np.save(folder / "weights.npy", self.weights)
        for index, part in enumerate(self.parts):
            save_in(folder / f"part-{index}", part)

    def _mixed(self, values: Sequence[Array]) -> Array:
        return np.einsum("m,m...->...", self.weights, np.stack(values))

    def _mixed_scores(self, scores: Sequence[Array]) -> Array:
        with np.errstate(divide="ignore"):
            return np.logaddexp.reduce(np.stack(scores, axis=1) + np.log(self.weights), axis=1)


class Mixture(LanguageModel):
    """Language models whose probabilities are mixed, with weights tuned on valid."""

    deterministic: ClassVar[bool] = True
    models: tuple[LanguageModel, ...] = Field(min_length=2)

    def parts(self) -> Sequence[LanguageModel]:
        """The models; or only one, if it takes the others in."""
        for index, model in enumerate(self.models):
            rest = self.models[:index] + self.models[index + 1 :]
            others = rest[0] if len(rest) == 1 else Mixture(models=rest)
            if whole := methods(model).on_top_of(others):
                return [whole]
        return self.models

    def tunes(self) -> bool:
        return True

    def tokenizer(self, given: Tokenizer) -> Tokenizer:
        own = [methods(model).tokenizer(given) for model in self.models]
        own = [one for index, one in enumerate(own) if one not in (given, *own[:index])]
        if len(own) > 1:
            raise Unfit("models that bring different tokenizers can't be mixed")
        return own.pop() if own else given

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        return next(
            filter(None, (methods(model).unfit(corpus, labelled) for model in self.models)), None
        )

    def fit(self, data: TrainingData, context: Context) -> FittedLanguageModel:
        assert data.valid is not None
        parts = cast(Sequence[FittedLanguageModel], data.parts)
        if len(parts) == 1:
            return parts[0]
        probabilities = np.exp([part.score(data.valid) for part in parts])
        return FittedMixture(parts, mixing_weights(probabilities))

    def load(self, folder: Path) -> FittedModel:
        if len(models := self.parts()) == 1:
            return methods(models[0]).load(folder)
        parts = [
            methods(model).load(folder / f"part-{index}") for index, model in enumerate(models)
        ]
        weights = np.load(folder / "weights.npy")
        return FittedMixture(cast(list[FittedLanguageModel], parts), weights)


def mixing_weights(probabilities: Array) -> Array:
    """The weights under which (models, predictions) probabilities are likeliest."""
    probabilities = probabilities[:, probabilities.any(axis=0)]
    weights = np.full(len(probabilities), 1 / len(probabilities))
    for _ in range(500 if probabilities.size else 0):
        shares = weights[:, None] * probabilities
        weights, last = (shares / shares.sum(axis=0)).mean(axis=1), weights
        if np.abs(weights - last).max() < 1e-6:
            break
    return weights
