"""A component under check, with the little text that it is fitted and probed on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from lmlab.base.context import Context
from lmlab.catalog import specs
from lmlab.components.corpus import Corpus
from lmlab.components.models import FittedModel, Model, TrainingData
from lmlab.components.splits import Splits
from lmlab.components.tokenizer import Tokenizer
from lmlab.data.text import Text
from lmlab.trained.model import Config, TrainedModel
from lmlab.trained.speller import Speller

MARKS = ["use <s> and </s> or <unk>", "<s>", "</s>", "[UNK] [CLS] <|endoftext|> Ġa ▁b ##c"]
UNICODE = ["किताब पढ़ो", "a 1 猫", "ﬁ ² Ａ", "İstanbul'da ığdır", "no\u00a0break\u2028line"]
UNSEEN = ["a☃c", "👨\u200d👩\u200d👧 Ωμέγα", "nul\x00byte", "zq" * 150]
"""Unlike `MARKS` and `UNICODE`, these are in no training text."""


@dataclass(frozen=True)
class Sample:
    corpus: Corpus
    splits: Splits
    tokenizer: Tokenizer
    """For models."""


@dataclass(frozen=True, eq=False)
class Subject:
    label: str
    component: Any
    sample: Sample | None
    """None for a corpus, which brings its own text."""
    folder: Path
    expected: Mapping[str, float]
    """An evaluator's metrics on the uniform model."""
    seed: int = 0
    elsewhere: dict[str, Any] = field(default_factory=dict)
    """What a second process observed, or the error that it met, by the name of the step."""

    @property
    def data(self) -> Sample:
        assert self.sample
        return self.sample

    def context(self) -> Context:
        return Context(self.seed, threads=1, device="cpu", folder=Path(mkdtemp(dir=self.folder)))

    @cached_property
    def plain_lines(self) -> list[str]:
        """A few held-out lines, the longest first."""
        lines = self.data.splits[self.data.splits.default].lines.texts()[:6]
        return sorted((line[:200].strip() for line in lines), key=len, reverse=True)

    @cached_property
    def lines(self) -> list[str]:
        """What it is probed with."""
        if isinstance(self.component, Tokenizer):
            return [*self.plain_lines, "", *MARKS, *UNICODE, *UNSEEN]
        return [*self.plain_lines, "", MARKS[0], UNSEEN[0]]

    @property
    def trained(self) -> TrainedModel:
        if isinstance(self._fit, BaseException):
            raise self._fit
        return self._fit

    @cached_property
    def _fit(self) -> TrainedModel | BaseException:
        sample, labels = self.data, {"corpus": None, "tokenizer": None, "model": self.label}
        if isinstance(self.component, Tokenizer):
            config = Config(self.component, None, labels, self.seed)
            train = Text.of([*sample.splits["train"], *(MARKS + UNICODE) * 5])
            sample = replace(sample, splits=replace(sample.splits, train=train))
        else:
            model = (
                self.component
                if isinstance(self.component, Model)
                else specs.one(None, "model").component
            )
            config = Config(sample.tokenizer, model, labels, self.seed)
        try:
            return self.fit(config, sample)
        except (Exception, SystemExit) as error:
            return error

    def fit(self, config: Config, sample: Sample) -> TrainedModel:
        """What a run does, but with no store between, so that saving is checked on its own."""
        train = sample.splits["train"]
        tokenizer = config.effective_tokenizer.fit(train, self.context())
        trained = TrainedModel(config, sample.corpus.cleaning, train.lexicon, tokenizer)
        if config.model is None:
            return trained
        tokens = trained.encode(train)

        def fitted(model: Model) -> FittedModel:
            data = TrainingData(trained.vocabulary, tokens, train_labels=train.labels)
            if model.tunes():
                valid = sample.splits["valid"]
                data = replace(data, valid=trained.encode(valid), valid_labels=valid.labels)
            data = replace(data, parts=[fitted(part) for part in model.parts()])
            result = model.fit(data, self.context())
            if not isinstance(result, FittedModel):
                raise TypeError(f"fit returned {type(result).__name__}, not a FittedModel")
            result.use(self.context())
            return result

        speller = Speller.fit(tokens, trained.vocabulary, self.context())
        return replace(trained, fitted=fitted(config.model), speller=speller)

    def save(self) -> None:
        folder = self.folder / "saved"
        folder.mkdir()
        is_tokenizer = isinstance(self.component, Tokenizer)
        (self.trained.tokenizer if is_tokenizer else self.trained.fitted).save(folder)

    def load(self) -> TrainedModel:
        """What `save` wrote, perhaps in another process. The component itself is not fitted."""
        loaded, sample = self.component.load(self.folder / "saved"), self.data
        labels = {"corpus": None, "tokenizer": None, "model": self.label}
        if isinstance(self.component, Tokenizer):
            lexicon = sample.splits["train"].lexicon
            config = Config(self.component, None, labels)
            return TrainedModel(config, sample.corpus.cleaning, lexicon, loaded)
        loaded.use(self.context())
        config = Config(sample.tokenizer, self.component, labels)
        bare = self.fit(Config(config.effective_tokenizer, None, labels), sample)
        return replace(bare, config=config, fitted=loaded)
