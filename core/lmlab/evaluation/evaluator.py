"""The evaluator interface."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal

from lmlab.arrays import ragged
from lmlab.arrays.interning import Interner
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.base.manifest import Kind
from lmlab.catalog import specs
from lmlab.components.component import Component
from lmlab.components.corpus import Corpus
from lmlab.components.models import Capability
from lmlab.components.splits import Splits
from lmlab.data.text import Text
from lmlab.data.tokens import Tokens
from lmlab.evaluation.blocks import Blocks, block_size
from lmlab.evaluation.overlap import refuse_cut_from_training_text
from lmlab.evaluation.statistics import Items
from lmlab.trained.model import TrainedModel

_BATCH_BYTES = 1 << 20


@dataclass(frozen=True)
class Metric:
    name: str
    better: Literal["lower", "higher"] | None
    description: str
    in_table: bool = True
    """Whether the terminal's table has room for it. Every other format holds all metrics."""
    in_table_above: float = math.inf
    """Otherwise, the table shows it only where some cell's value is above this."""


@dataclass(frozen=True)
class Series:
    """A curve for the report. Those of one evaluator with the same title share a plot."""

    title: str
    x_label: str
    y_label: str
    points: Mapping[str, float | None]


@dataclass(frozen=True)
class Evaluation:
    metrics: Mapping[str, float | None]
    items: Mapping[str, Items] = field(default_factory=dict)
    """By metric, the values of each test item, from which the core makes intervals."""
    reason: str | None = None
    """Why a metric is None or not finite, or what else the reader must know."""
    series: Sequence[Series] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    """Anything else that JSON can hold."""


@dataclass(frozen=True)
class Trial:
    """What an evaluator is given."""

    model: TrainedModel
    corpus: Corpus
    splits: Splits
    split: str
    """The name of the split to report on."""
    context: Context
    read_corpus: Callable[[Corpus], Splits]
    """Gives the splits of another corpus, which a run reads only once."""
    stored_tokens: Callable[[str], Tokens] | None = None
    others: list["Trial"] = field(default_factory=list, init=False)
    """Those that `on` made."""

    @cached_property
    def text(self) -> Text:
        return self.splits[self.split]

    @cached_property
    def tokens(self) -> Tokens:
        return self.tokens_of(self.split)

    @property
    def was_read(self) -> bool:
        """Whether an evaluator has asked for the split's text or tokens."""
        return bool({"text", "tokens"} & vars(self).keys())

    def batches(self, description: str) -> Iterator[tuple[Text, Tokens]]:
        """`text` and `tokens` in runs of the same lines, under a progress bar."""
        runs = self.tokens.runs(ragged.row_ranges(self.text.lines.offsets, _BATCH_BYTES))
        with self.context.progress(description, len(self.text)) as advance:
            for text, tokens in zip(self.text.batches(_BATCH_BYTES), runs, strict=True):
                yield text, tokens
                advance(len(text))

    def blocks(self, text: Text, tokens: Tokens) -> Blocks:
        """The test items of one of `batches`, or of the whole: its rows, or parts of them where
        the split has only a few long documents."""
        return Blocks.of(text, tokens, self.model.tokenizer, self._block_size)

    @cached_property
    def _block_size(self) -> int | None:
        return block_size(self.text)

    def tokens_of(self, split: str) -> Tokens:
        if self.stored_tokens:
            return self.stored_tokens(split)
        return self.model.encode(self.splits[split])

    def on(self, path: Path, **options: Any) -> "Trial":
        """The same model on the corpus at `path`, cleaned as the model's own text was."""
        corpus = specs.corpus_at(path, **self.model.cleaning.model_dump(), **options)
        corpus = self.model.reading.applied_to(corpus)
        splits = self.read_corpus(corpus)
        split = self.split if getattr(splits, self.split) is not None else splits.default
        refuse_cut_from_training_text(self.model, splits, split)
        self.others.append(Trial(self.model, corpus, splits, split, self.context, self.read_corpus))
        return self.others[-1]


def trials_by_part(trial: Trial) -> Iterator[tuple[str, Trial]]:
    """The same trial on each part of its text, if there are several."""
    names, labels = trial.splits.parts, trial.text.labels
    if len(names) < 2 or labels is None:
        return
    numbers = Interner()
    numbers.add(Strings.of(names))
    owners = numbers.find(labels)
    for number, name in enumerate(names):
        if (owners == number).any():
            own: Any = {trial.split: Text.of(trial.text.lines.take(owners == number))}
            splits = replace(trial.splits, **own, parts={name: names[name]}, copies_left_out={})
            yield name, replace(trial, splits=splits, stored_tokens=None)


class Evaluator(Component):
    kind: ClassVar[Kind] = "evaluator"
    deterministic: ClassVar[bool] = True
    needs: ClassVar[frozenset[Capability]] = frozenset()
    """A model must offer one of these. If empty, it evaluates tokenizers and gets no model."""
    metrics: ClassVar[Sequence[Metric]]
    """The first one ranks the table."""
    uses_train: ClassVar[bool] = False
    """Whether it reads the corpus's train split too."""

    @abstractmethod
    def evaluate(self, trial: Trial) -> Evaluation: ...

    def unfit(self, corpus: Corpus, labelled: bool) -> str | None:
        """Why it can't run on this corpus, if it can't."""
        return None
