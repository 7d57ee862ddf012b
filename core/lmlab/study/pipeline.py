"""The one way to fit: the stages from a corpus's text to a trained model.

`run` and `fit` keep the stages in the workspace. `check` keeps the same stages in memory.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lmlab.arrays.arrayfile import RaggedFile, narrowest, release
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.components.component import Component, methods
from lmlab.components.corpus import Corpus
from lmlab.components.fitted_models import FittedModel
from lmlab.components.models import Model, TrainingData, fit_model
from lmlab.components.tokenizer import (
    FittedTokenizer,
    Tokenizer,
    WrappingTokenizer,
    checked,
    corpus_of,
    without_corpus,
)
from lmlab.components.trainable import source_of
from lmlab.data.line_set import LineSet
from lmlab.data.packed_tokens import PackedTokens
from lmlab.data.text import Text
from lmlab.data.tokens import Tokens
from lmlab.study.texts import Texts
from lmlab.trained.config import Config
from lmlab.trained.model import TrainedModel
from lmlab.trained.reading import Reading
from lmlab.trained.speller import Speller
from lmlab.workspace.stage import Stage, Step, randomness, stage_of

_HELD = 16  # cells come tokenizer by tokenizer, so only the last few stages are worth holding


@dataclass(frozen=True)
class Shared:
    """What the cells of one run share."""

    sweep: Sequence[Component] = ()
    """Its tokenizers and models, of which some may be derived from others."""
    read: Callable[[Corpus], Texts] | None = None
    """Gives the text of a tokenizer's own corpus."""
    stages: dict[Any, Stage[Any]] = field(default_factory=dict)


class Pipeline:
    """The stages of one cell. None of them runs until its value is needed."""

    def __init__(self, texts: Texts, config: Config, shared: Shared | None = None) -> None:
        self.config, self._shared = config, shared or Shared()
        held_out = config.model and _needs_valid(config.model)
        self.texts = texts.with_valid if held_out else texts
        self.context = replace(texts.context, seed=config.seed)
        self._tokenizer = config.effective_tokenizer
        self.spread: Any = None
        """The `Context.spread` of the model's fit."""
        self._learned_from = {self.texts: None}  # an ordered set; tokenizers add their own corpora
        self.tokenizer = self._fit_tokenizer(self._tokenizer, self.texts)
        self.model = self._fit_model(config.model) if config.model else None
        scores_lines = config.model and "line scores" in config.model.offers
        self.speller = self._fit_speller() if scores_lines else None

    @property
    def stages(self) -> list[Stage[Any]]:
        """All that an evaluation depends on."""
        fits: list[Stage[Any] | None] = [self.tokenizer, self.speller, self.model]
        others = [texts.split("train") for texts in self._learned_from if texts is not self.texts]
        return [*dict.fromkeys(self.texts.holders.values()), *others, *filter(None, fits)]

    @cached_property
    def trained(self) -> TrainedModel:
        seen = [texts.training_lines.value for texts in self._learned_from]
        return TrainedModel(
            self.config,
            methods(self.texts.corpus).cleaning,
            self.texts.splits["train"].lexicon,
            self.tokenizer.value,
            self.model.value if self.model else FittedModel(),
            self.speller.value if self.speller else None,
            LineSet.union(seen) if seen[1:] else seen[0],
            reading=Reading.of(self.texts.corpus, self.texts.splits["train"]),
        )

    def fresh_tokens(self, split: str) -> Tokens:
        return self.tokens(split).fresh()

    def tokens(self, split: str, for_training: bool = False) -> Stage[Tokens]:
        text, tokenizer = self.texts.split(split), self.tokenizer
        seed = (
            self.context.seed if for_training and methods(self._tokenizer).regularizes() else None
        )

        def encode(context: Context) -> Tokens:
            rng = None if seed is None else np.random.default_rng(seed)
            return _encode(tokenizer.value, text.fresh(), rng, context)

        return self._stage(
            "tokens", self._tokenizer, [text, tokenizer], encode, PackedTokens.load, seed
        )

    def _fit_tokenizer(self, given: Tokenizer, texts: Texts) -> Stage[FittedTokenizer]:
        """With `corpus=`, it is the very stage that a run on that corpus has."""
        if corpus := corpus_of(given):
            read = self._shared.read
            texts = read(corpus) if read else Texts.read(corpus, False, texts.context)
            self._learned_from[texts] = None
        tokenizer, train = without_corpus(given), texts.split("train")
        wrapped = methods(tokenizer).parts() if isinstance(tokenizer, WrappingTokenizer) else ()
        parts = [self._fit_tokenizer(part, texts) for part in wrapped]

        def fit(context: Context) -> FittedTokenizer:
            context = replace(context, cleaning=methods(texts.corpus).cleaning.model_dump())
            alike: list[Any] = [one for one in self._shared.sweep if corpus_of(one) == corpus]
            if source := source_of(tokenizer, list(map(without_corpus, alike))):
                return methods(tokenizer).derive(self._fit_tokenizer(source, texts).value)
            if isinstance(tokenizer, WrappingTokenizer):
                return tokenizer.wrap([part.fresh() for part in parts], train.fresh(), context)
            return tokenizer.fit(train.fresh(), context)

        load, settings = methods(tokenizer).load, randomness(tokenizer, self.context)
        return self._stage("tokenizer", tokenizer, [train, *parts], fit, load, settings)

    def _fit_speller(self) -> Stage[Speller]:
        train, tokenizer = self.tokens("train", for_training=True), self.tokenizer

        def fit(context: Context) -> Speller:
            return Speller.fit(train.fresh(), tokenizer.value.vocabulary, context)

        return self._stage("speller", self._tokenizer, [train, tokenizer], fit, Speller.load)

    def _fit_model(self, model: Model) -> Stage[FittedModel]:
        tuned = methods(model).tunes() and bool(self.texts.splits.valid or _needs_valid(model))
        train = self.tokens("train", for_training=True)
        valid = self.tokens("valid") if tuned else None
        parts = list(map(self._fit_model, methods(model).parts()))

        def fit(context: Context) -> FittedModel:
            if source := source_of(model, self._shared.sweep):
                return methods(model).derive(self._fit_model(source).fresh())
            data = TrainingData(
                self.tokenizer.value.vocabulary,
                train.fresh(),
                valid.fresh() if valid else None,
                self.texts.splits["train"].labels,
                self.texts.splits["valid"].labels if valid else None,
                [part.value for part in parts],
            )
            return fit_model(model, data, replace(context, spread=self.spread))

        def load(folder: Path) -> FittedModel:
            loaded = methods(model).load(folder)
            loaded.use(replace(self.context, vocabulary_size=len(self.tokenizer.value.vocabulary)))
            return loaded

        inputs: list[Stage[Any]] = [self.texts.split("train"), self.tokenizer, train, *parts]
        inputs += [self.texts.split("valid"), valid] if valid else []
        settings = randomness(model, self.context)
        step = Step("model", model, inputs, fit, load, self.context, settings)
        return stage_of(step, self.texts.workspace)  # not held, since a model may fill the memory

    def _stage(
        self,
        name: str,
        tokenizer: Tokenizer,
        inputs: list[Stage[Any]],
        compute: Callable[[Context], Any],
        load: Callable[[Path], Any],
        settings: Any = None,
    ) -> Stage[Any]:
        """The same stage that an earlier cell got, if it is still held."""
        held, key = (
            self._shared.stages,
            (name, type(tokenizer), repr([tokenizer, settings]), *inputs),
        )
        files: list[Path] | None = None if name == "tokenizer" else []  # only its fit reads them
        step = Step(name, tokenizer, inputs, compute, load, self.context, settings, files)
        held[key] = held.pop(key) if key in held else stage_of(step, self.texts.workspace)
        if len(held) > _HELD:
            del held[next(iter(held))]
        return held[key]


def _needs_valid(model: Model) -> bool:
    return methods(model).needs_valid() or any(map(_needs_valid, methods(model).parts()))


def _encode(
    tokenizer: FittedTokenizer, text: Text, rng: np.random.Generator | None, context: Context
) -> Tokens:
    """Batch by batch, onto disk."""
    ids = RaggedFile(context.scratch, narrowest(len(tokenizer.vocabulary) - 1))
    unknown = RaggedFile(context.scratch, np.uint8)
    with context.progress("encoding", len(text.lines.data)) as advance:
        for batch in text.batches():
            tokens = tokenizer.encode_for_training(batch, rng) if rng else tokenizer.encode(batch)
            checked(tokens, batch, tokenizer.vocabulary)
            ids.append(tokens.ids, tokens.offsets)
            unknown.append(tokens.unknown.data, tokens.unknown.offsets)
            advance(len(batch.lines.data))
            release(text.lines.data, text.lines.offsets, text.word_ids, text.word_offsets)
    return PackedTokens(*ids.finish(), Strings(*unknown.finish()))
