"""A component under check, with the little text that it is fitted and probed on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from lmlab.base.context import Context
from lmlab.catalog import specs
from lmlab.components.component import methods
from lmlab.components.corpus import Corpus
from lmlab.components.models import Model
from lmlab.components.splits import Splits
from lmlab.components.tokenizer import Tokenizer
from lmlab.data.text import Text
from lmlab.study.pipeline import Pipeline
from lmlab.study.texts import Texts
from lmlab.trained.config import Config
from lmlab.trained.model import TrainedModel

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
        try:
            return self._trained(self._config)
        except (Exception, SystemExit) as error:
            return error

    @property
    def _config(self) -> Config:
        labels = {"corpus": None, "tokenizer": None, "model": self.label}
        if isinstance(self.component, Tokenizer):
            return Config(self.component, None, labels, self.seed)
        model = self.component if isinstance(self.component, Model) else None
        model = model or specs.one(None, "model").component
        return Config(self.data.tokenizer, model, labels, self.seed)

    def _trained(self, config: Config) -> TrainedModel:
        """What a run does, but in memory, so that saving is checked on its own."""
        splits = self.data.splits
        if isinstance(self.component, Tokenizer):
            splits = replace(splits, train=Text.of([*splits["train"], *(MARKS + UNICODE) * 5]))
        return Pipeline(Texts.given(self.data.corpus, splits, self.context()), config).trained

    def save(self) -> None:
        folder = self.folder / "saved"
        folder.mkdir()
        is_tokenizer = isinstance(self.component, Tokenizer)
        (self.trained.tokenizer if is_tokenizer else self.trained.fitted).save(folder)

    def load(self) -> TrainedModel:
        """What `save` wrote, perhaps in another process. The component itself is not fitted."""
        loaded, config = methods(self.component).load(self.folder / "saved"), self._config
        if isinstance(self.component, Tokenizer):
            lexicon = self.data.splits["train"].lexicon
            return TrainedModel(config, methods(self.data.corpus).cleaning, lexicon, loaded)
        bare = self._trained(replace(config, tokenizer=config.effective_tokenizer, model=None))
        loaded.use(replace(self.context(), vocabulary_size=len(bare.vocabulary)))
        return replace(bare, config=config, fitted=loaded)
