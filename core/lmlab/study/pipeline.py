"""The stages from a corpus to a trained model, wired together for one run.

A stage reads large inputs through `fresh()`: a copy-on-write map of its own, whose pages leave the
process when the stage ends, and whose changes reach no other cell.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lmlab.arrays.arrayfile import RaggedFile
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.components import splits
from lmlab.components.corpus import Corpus
from lmlab.components.models import FittedModel, Model, TrainingData
from lmlab.components.splits import Lone, Splits
from lmlab.components.tokenizer import FittedTokenizer, Tokenizer, checked
from lmlab.data.text import Text
from lmlab.data.tokens import Tokens
from lmlab.trained.model import Config, TrainedModel
from lmlab.trained.speller import Speller
from lmlab.workspace.keys import Keys
from lmlab.workspace.stage import Stage
from lmlab.workspace.store import Store


@dataclass(frozen=True)
class Pipeline:
    """The stages of one cell, none of them run yet."""

    config: Config
    corpus: Corpus
    text: Stage[Splits]
    tokenizer: Stage[FittedTokenizer]
    model: Stage[FittedModel] | None
    speller: Stage[Speller] | None

    @property
    def stages(self) -> list[Stage[Any]]:
        stages: list[Stage[Any] | None] = [self.text, self.tokenizer, self.speller, self.model]
        return [stage for stage in stages if stage]

    def trained(self) -> TrainedModel:
        return TrainedModel(
            self.config,
            self.corpus.cleaning,
            self.text.value["train"].lexicon,
            self.tokenizer.value,
            self.model.value if self.model else FittedModel(),
            self.speller.value if self.speller else None,
        )


class Stages:
    """Makes stages, and hands out the same one again to the cells that share it."""

    def __init__(
        self, store: Store, context: Context, identities: Keys, sweep: list[Tokenizer]
    ) -> None:
        self.store = store
        self.context = context
        self.identities = identities
        self.sweep = sweep
        self._texts: dict[Any, Stage[Splits]] = {}
        self._recent: dict[Any, Stage[Any]] = {}

    def chain(self, corpus: Corpus, config: Config, lone: Lone = "split") -> Pipeline:
        context = replace(self.context, seed=config.seed)
        text, tokenizer, model = self.text(corpus, lone), config.effective_tokenizer, config.model
        if model and model.tunes() and text.value.valid is None:
            text = self._held_out(text)
        fitted = self._tokenizer(text, tokenizer, context)
        if model is None:
            return Pipeline(config, corpus, text, fitted, None, None)
        train = self.tokens(text, tokenizer, "train", context, training=tokenizer.regularizes())
        speller = self._speller(train, fitted) if "line scores" in model.offers else None
        return Pipeline(
            config, corpus, text, fitted, self._model(text, tokenizer, model, context), speller
        )

    def text(self, corpus: Corpus, lone: Lone = "split") -> Stage[Splits]:
        def build(folder: Path, context: Context) -> None:
            read = splits.read(corpus, lone, context)
            self.identities.check_files(corpus)
            read.save(folder)

        once = None if corpus.repeats() else self.identities.unique
        recipe = [self.identities.of(corpus), lone, once]
        stage = Stage(self.store, self.context, "text", recipe, [], build, Splits.load)
        return self._texts.setdefault(repr(recipe), stage)

    def tokens(
        self,
        text: Stage[Splits],
        tokenizer: Tokenizer,
        split: str,
        context: Context,
        training: bool = False,
    ) -> Stage[Tokens]:
        fitted = self._tokenizer(text, tokenizer, context)

        def build(folder: Path, context: Context) -> None:
            rng = np.random.default_rng(context.seed) if training else None
            encoded = _encode(fitted.value, text.fresh()[split], rng, context)
            self.identities.check_files(tokenizer)
            encoded.save(folder)

        recipe = [self.identities.of(tokenizer), split, context.seed if training else None]
        return self._shared(context, "tokens", recipe, [text, fitted], build, Tokens.load)

    def _held_out(self, text: Stage[Splits]) -> Stage[Splits]:
        def build(folder: Path, context: Context) -> None:
            splits.hold_out(text.fresh(), context).save(folder)

        recipe = ["held out", text.recipe[0]]
        stage = Stage(self.store, self.context, "text", recipe, [text], build, Splits.load)
        return self._texts.setdefault(text, stage)

    def _tokenizer(
        self, text: Stage[Splits], tokenizer: Tokenizer, context: Context
    ) -> Stage[FittedTokenizer]:
        def build(folder: Path, local: Context) -> None:
            if source := tokenizer.source(self.sweep):
                fitted = tokenizer.derive(self._tokenizer(text, source, context).value)
            else:
                fitted = tokenizer.fit(text.fresh()["train"], local)
            self.identities.check_files(tokenizer)
            fitted.save(folder)

        recipe = self.identities.recipe(tokenizer, context)
        return self._shared(context, "tokenizer", recipe, [text], build, tokenizer.load)

    def _speller(self, train: Stage[Tokens], tokenizer: Stage[FittedTokenizer]) -> Stage[Speller]:
        def build(folder: Path, context: Context) -> None:
            Speller.fit(train.fresh(), tokenizer.value.vocabulary, context).save(folder)

        inputs: list[Stage[Any]] = [train, tokenizer]
        return self._shared(self.context, "speller", train.recipe[0], inputs, build, Speller.load)

    def _model(
        self, text: Stage[Splits], tokenizer: Tokenizer, model: Model, context: Context
    ) -> Stage[FittedModel]:
        fitted = self._tokenizer(text, tokenizer, context)
        train = self.tokens(text, tokenizer, "train", context, training=tokenizer.regularizes())
        valid = [self.tokens(text, tokenizer, "valid", context)] if model.tunes() else []
        parts = [self._model(text, tokenizer, part, context) for part in model.parts()]

        def build(folder: Path, context: Context) -> None:
            data = TrainingData(
                fitted.value.vocabulary,
                train.fresh(),
                valid[0].fresh() if valid else None,
                text.value["train"].labels,
                text.value["valid"].labels if valid else None,
                [part.value for part in parts],
            )
            result = model.fit(data, context)
            self.identities.check_files(model)
            result.save(folder)

        def load(folder: Path) -> FittedModel:
            loaded = model.load(folder)
            loaded.use(context)
            return loaded

        recipe = self.identities.recipe(model, context)
        inputs: list[Stage[Any]] = [text, fitted, train, *valid, *parts]
        return Stage(self.store, context, "model", recipe, inputs, build, load)

    def _shared(
        self, context: Context, name: str, recipe: Any, inputs: list[Stage[Any]], *steps: Any
    ) -> Stage[Any]:
        """Cells come tokenizer by tokenizer, so only the last few stages are worth holding."""
        key = name, repr(recipe), *inputs
        stage = self._recent.pop(key, None)
        self._recent[key] = stage or Stage(self.store, context, name, recipe, inputs, *steps)
        if len(self._recent) > 12:
            del self._recent[next(iter(self._recent))]
        return self._recent[key]


def _encode(
    tokenizer: FittedTokenizer, text: Text, rng: np.random.Generator | None, context: Context
) -> Tokens:
    """Batch by batch, onto disk."""
    ids, unknown = RaggedFile(context.scratch, np.int32), RaggedFile(context.scratch, np.uint8)
    with context.progress("encoding", len(text.lines.data)) as advance:
        for batch in text.batches():
            tokens = tokenizer.encode_for_training(batch, rng) if rng else tokenizer.encode(batch)
            checked(tokens, batch, tokenizer.vocabulary)
            ids.append(tokens.ids, tokens.offsets)
            unknown.append(tokens.unknown.data, tokens.unknown.offsets)
            advance(len(batch.lines.data))
    return Tokens(*ids.finish(), Strings(*unknown.finish()))
