"""The one way to evaluate: the same code for a sweep on any worker, and for a saved model."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from threadpoolctl import threadpool_limits

from lmlab.base.context import Context
from lmlab.base.errors import InputError, Unfit, explain
from lmlab.catalog.specs import Choice
from lmlab.components.component import Component
from lmlab.components.corpus import Corpus
from lmlab.components.splits import Splits
from lmlab.data.tokens import Tokens
from lmlab.evaluation.evaluator import Evaluator, Trial
from lmlab.evaluation.measurement import Measurement
from lmlab.evaluation.overlap import refuse_cut_from_training_text
from lmlab.report.rows import Row
from lmlab.study.grid import Cell
from lmlab.study.other_corpora import origins
from lmlab.study.pipeline import Pipeline, Shared
from lmlab.study.rows import make_row
from lmlab.study.texts import Texts
from lmlab.trained.model import TrainedModel
from lmlab.workspace.stage import Stage, Step, Workspace, randomness, stage_of

_REMEDY = "give --on other text, or a corpus that is split as the training text is"


@dataclass(frozen=True)
class Runner:
    context: Context
    workspace: Workspace | None = None
    sweep: list[Component] = field(default_factory=list)
    """The tokenizers and models of the run."""
    debug: bool = False
    """Let a cell's exception through, in place of a `failed` row."""
    scored: frozenset[str] = frozenset()
    """The `origins` of the text that the run scores."""

    def texts(self, corpus: Corpus, cut: bool = True) -> Texts:
        """Each corpus is read once."""
        key = type(corpus), repr(corpus), cut
        if key not in self._texts:
            self._texts[key] = Texts.read(corpus, cut, self.context, self.workspace)
        return self._texts[key]

    def texts_for_tokenizer(self, corpus: Corpus) -> Texts:
        """Of a `corpus=` option."""
        own = origins([corpus], self.workspace.keys) if self.workspace else frozenset()
        return self.texts(corpus, cut=bool(own & self.scored))

    def scored_texts(self, cell: Cell) -> Texts:
        return self.texts(cell.scored, cut=cell.split != "all")

    def pipeline(self, cell: Cell) -> Pipeline:
        return Pipeline(self.texts(cell.corpus), cell.config, self.shared)

    def run(self, cell: Cell, given: "Pipeline | Given | None" = None) -> list[Row]:
        """One row for each of the cell's evaluators. Unless a model is `given`, it is fitted."""
        fitted = given
        rows = []
        for choice in cell.evaluators:
            if reason := cell.skipped.get(choice.label):
                rows.append(make_row(cell, choice, "skipped", reason=reason))
                continue
            try:
                fitted = fitted or self.pipeline(cell)
                rows.append(self._evaluate(cell, fitted, choice))
            except Unfit as error:
                rows.append(make_row(cell, choice, "skipped", reason=explain(error)))
            except (Exception, SystemExit) as error:
                if self.debug:
                    raise
                cause = {"input_error": isinstance(error, InputError)}
                rows.append(
                    make_row(cell, choice, "failed", reason=explain(error), provenance=cause)
                )
        return rows

    def is_stored(self, cell: Cell, evaluator: Evaluator) -> bool:
        entry = self._evaluation(cell, self.pipeline(cell), evaluator).stored()
        return bool(entry and entry.is_whole())

    def _evaluate(self, cell: Cell, fitted: "Pipeline | Given", evaluator: Choice) -> Row:
        stage = self._evaluation(cell, fitted, evaluator.component)
        measurement = stage.value
        timings: dict[str, float] = {}
        for step in *self._inputs(cell, fitted), stage:
            if entry := step.stored():
                timings[step.name] = round(timings.get(step.name, 0) + entry.seconds, 4)
        provenance = {
            "timings": timings,
            "cached": not stage.built,
            "threads": self.context.threads,
            "device": self.context.device,
            **measurement.facts,
        }
        return make_row(cell, evaluator, "ok", **measurement.fields, provenance=provenance)

    def _evaluation(
        self, cell: Cell, fitted: "Pipeline | Given", evaluator: Evaluator
    ) -> Stage[Measurement]:
        def measure(context: Context) -> Measurement:
            split = "train" if cell.split == "all" else cell.split
            splits = (self.scored_texts(cell) if cell.on else fitted.texts).splits
            if cell.on and cell.reads_split:
                refuse_cut_from_training_text(fitted.trained, splits, split, _REMEDY)
            tokens = None if cell.on else fitted.fresh_tokens
            trial = Trial(
                fitted.trained, cell.scored, splits, split, context, self.read_corpus, tokens
            )
            with threadpool_limits(context.threads):
                return Measurement.of(evaluator, trial)

        # All seeds share a deterministic result, so it must not matter which of them came first.
        context = replace(self.context, seed=0 if evaluator.deterministic else cell.config.seed)
        settings: list[Any] = [cell.split, randomness(evaluator, context)]
        if self.workspace:  # scoring runs the code of the corpus, tokenizer and model too
            used = cell.corpus, cell.scored, cell.config.effective_tokenizer, cell.config.model
            settings += [self.workspace.keys.of(part) for part in used if part]
        how = self._inputs(cell, fitted), measure, Measurement.load, context, settings
        return stage_of(Step("evaluation", evaluator, *how), self.workspace)

    def _inputs(self, cell: Cell, fitted: "Pipeline | Given") -> list[Stage[Any]]:
        other = self.scored_texts(cell).holders.values() if cell.on else ()
        return [*fitted.stages, *dict.fromkeys(other)]

    def read_corpus(self, corpus: Corpus) -> Splits:
        """An evaluator's own corpus. Its files are in the evaluation's key, so it isn't stored."""
        return self._in_memory.texts(corpus).splits

    @cached_property
    def _in_memory(self) -> "Runner":
        return Runner(self.context) if self.workspace else self

    @cached_property
    def _texts(self) -> dict[Any, Texts]:
        return {}

    @cached_property
    def shared(self) -> Shared:
        return Shared(self.sweep, self.texts_for_tokenizer)


@dataclass(frozen=True)
class Given:
    """A model that is trained already, in the place of the pipeline that would train one."""

    trained: TrainedModel
    texts: Texts
    stages: tuple[Stage[Any], ...] = ()

    def fresh_tokens(self, split: str) -> Tokens:
        return self.trained.encode(self.texts.splits[split])
