"""Running one cell: the same code in this process, in a joblib worker and on a cluster."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from lmlab.base.context import Context
from lmlab.components.tokenizer import Tokenizer
from lmlab.evaluation.evaluator import Evaluator, Trial
from lmlab.evaluation.measurement import Measurement
from lmlab.study.grid import Cell
from lmlab.study.pipeline import Pipeline, Stages
from lmlab.study.rows import Finding
from lmlab.workspace.keys import Keys
from lmlab.workspace.stage import Stage
from lmlab.workspace.store import Store


@dataclass(frozen=True)
class Runner:
    store: Store
    context: Context
    identities: Keys
    sweep: list[Tokenizer]
    debug: bool = False
    """Let a cell's exception through, in place of a `failed` row."""

    @cached_property
    def stages(self) -> Stages:
        return Stages(self.store, self.context, self.identities, self.sweep)

    def run(self, cell: Cell) -> list[Finding]:
        """One finding for each of the cell's evaluators."""
        chain: Pipeline | None = None
        findings = []
        for choice in cell.evaluators:
            if reason := cell.skipped.get(choice.label):
                findings.append(Finding("skipped", reason))
                continue
            try:
                chain = chain or self.stages.chain(cell.corpus, cell.config)
                findings.append(self._evaluate(cell, chain, choice.component))
            except (Exception, SystemExit) as error:
                findings.append(Finding.of_error(error))
                if self.debug and findings[-1].status == "failed":
                    raise
        return findings

    def is_stored(self, cell: Cell, evaluator: Evaluator) -> bool:
        chain = self.stages.chain(cell.corpus, cell.config)
        entry = self._evaluation(cell, chain, evaluator).stored()
        return bool(entry and entry.is_whole())

    def _evaluate(self, cell: Cell, chain: Pipeline, evaluator: Evaluator) -> Finding:
        stage = self._evaluation(cell, chain, evaluator)
        outcome = stage.value
        entries = {step.name: step.stored() for step in (*chain.stages, stage)}
        provenance = {
            "versions": self.identities.versions(cell.components),
            "data_digest": chain.text.entry().digest,
            "timings": {name: entry.seconds for name, entry in entries.items() if entry},
            "cached": not stage.built,
            "threads": self.context.threads,
            "device": self.context.device,
        }
        return Finding("ok", None, outcome, provenance)

    def _evaluation(self, cell: Cell, chain: Pipeline, evaluator: Evaluator) -> Stage[Measurement]:
        context = replace(self.context, seed=cell.config.seed)
        tokenizer, model = cell.config.effective_tokenizer, cell.config.model
        tokens = partial(self.stages.tokens, chain.text, tokenizer, context=context)

        def build(folder: Path, local: Context) -> None:
            splits, trained = chain.text.value, chain.trained()
            trial = Trial(
                trained, cell.corpus, splits, cell.split, local, lambda s: tokens(s).fresh()
            )
            with threadpool_limits(local.threads):
                outcome = Measurement.of(evaluator, trial)
            self.identities.check_files(evaluator)
            outcome.save(folder)

        # Scoring runs the code of the corpus, tokenizer and model too, not only the evaluator's.
        code = [self.identities.of(part) for part in (cell.corpus, tokenizer, model) if part]
        recipe = [self.identities.recipe(evaluator, context), cell.split, code]
        # All seeds share a deterministic result, so it must not matter which of them came first.
        own = replace(context, seed=0) if evaluator.deterministic else context
        return Stage(self.store, own, "evaluation", recipe, chain.stages, build, Measurement.load)
