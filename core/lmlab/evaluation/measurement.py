"""What one evaluator measured in one cell, in the form that is stored and goes into a row."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, cast

import numpy as np

from lmlab.arrays.stored import Stored
from lmlab.base.errors import LmlabError
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.components.models import LANGUAGE_MODEL
from lmlab.data.text import Text
from lmlab.data.tokens import Tokens
from lmlab.evaluation.across_texts import per_sentence
from lmlab.evaluation.blocks import block_size, resampled_together
from lmlab.evaluation.evaluator import Evaluation, Evaluator, Trial, trials_by_part
from lmlab.evaluation.normalisation import check_normalised
from lmlab.evaluation.statistics import Ratio

_SAMPLES = 3
_PART_FIELDS = ("reason", "metrics", "intervals", "infinite", "bootstrap")
_PART_FACTS = (
    "lines",
    "lines_in_train",
    "items",
    "text_digest",
    "bytes_per_token",
    "context_bytes",
)


@dataclass(frozen=True, eq=False)
class Measurement(Stored):
    fields: dict[str, Any]
    """The part of a row that the evaluation decides."""
    facts: dict[str, Any]
    """The part of its provenance that needs the model loaded."""

    @classmethod
    def of(cls, evaluator: Evaluator, trial: Trial) -> "Measurement":
        """With one for each part of the text, if the evaluator scores that text and no other."""
        whole = cls._of_text(evaluator, trial)
        parts = {}
        if "text_digest" in whole.facts and not (evaluator.uses_train or trial.others):
            for name, own in trials_by_part(trial):
                found = cls._of_text(evaluator, own, is_part=True)
                parts[name] = {field: found.fields[field] for field in _PART_FIELDS}
                parts[name]["provenance"] = {fact: found.facts.get(fact) for fact in _PART_FACTS}
        return cls({**whole.fields, "parts": parts}, whole.facts)

    @classmethod
    def _of_text(cls, evaluator: Evaluator, trial: Trial, is_part: bool = False) -> "Measurement":
        found = evaluator.evaluate(trial)
        ranking = evaluator.metrics[0].name
        if ranking not in found.metrics:
            raise LmlabError(f"the evaluator gave no value for its first metric, {ranking}")
        scored = trial.others[-1] if trial.others else trial
        if scored.was_read and scored.split in scored.splits.alignments:
            found = _with_sentences(found, ranking, len(scored.text))
        metrics = strict(found.metrics)
        defined = {name: items for name, items in found.items.items() if metrics[name] is not None}
        groups = resampled_together(scored.splits, scored.split) if scored.was_read else None
        bootstraps = {name: items.bootstrap(groups) for name, items in defined.items()}
        if not getattr(trial.splits, trial.split):  # the evaluator had no need of it
            trial = replace(trial, split="train")
            scored = scored if scored.was_read else trial
        facts = _split_facts(scored)
        if "text_digest" in facts and ranking in bootstraps:
            facts["items"] = _kind_of_items(scored.text, bootstraps[ranking].items)
        facts |= _model_facts(trial)
        if metrics[ranking] is not None and not is_part and _uses_probabilities(evaluator, trial):
            model = cast(FittedLanguageModel, trial.model.fitted)
            check_normalised(model, trial.tokens, len(trial.model.vocabulary))
        intervals = {name: bootstraps[name].interval(metrics[name]) for name in bootstraps}
        undefined = [name for name, value in metrics.items() if value is None]
        fields = {
            "reason": found.reason or (f"{undefined[0]} is not finite" if undefined else None),
            "metrics": metrics,
            "intervals": {name: bounds for name, bounds in intervals.items() if bounds},
            "bootstrap": bootstraps[ranking].to_json() if ranking in bootstraps else None,
            "infinite": [name for name, value in found.metrics.items() if value == math.inf],
            "columns": [
                metric.name
                for metric in evaluator.metrics
                if metric.in_table or (metrics.get(metric.name) or 0) > metric.in_table_above
            ],
            "series": strict([asdict(series) for series in found.series]),
            "details": strict(found.details),
        }
        return cls(fields, strict(facts))


def _with_sentences(found: Evaluation, metric: str, lines: int) -> Evaluation:
    """A metric per byte gets a twin per sentence, which compares across scripts."""
    items = found.items.get(metric)
    if not (per_sentence(metric) and isinstance(items, Ratio) and len(items.numerators) == lines):
        return found
    twin, name = Ratio(items.numerators), str(per_sentence(metric))
    value = None if found.metrics[metric] is None else twin.value()
    return replace(found, metrics={**found.metrics, name: value}, items={**found.items, name: twin})


def _uses_probabilities(evaluator: Evaluator, trial: Trial) -> bool:
    return bool(evaluator.needs & trial.model.offers & LANGUAGE_MODEL)


def strict(value: Any) -> Any:
    """Plain JSON values, with None for NaN and infinity."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if hasattr(value, "items"):
        return {str(key): strict(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _split_facts(trial: Trial) -> dict[str, Any]:
    """An evaluator with items of its own doesn't read the split, so overlap says nothing there."""
    was_read, seen = trial.was_read, trial.model.training_lines
    facts: dict[str, Any] = {"lines": len(trial.text), "lines_in_train": None}
    if was_read and seen is None:
        facts["training_lines_unknown"] = True
    elif was_read and seen is not None:
        facts["lines_in_train"] = seen.count_among(trial.text.lines)
    if was_read and trial.split in trial.splits.copies_left_out:
        facts["copies_left_out"] = trial.splits.copies_left_out[trial.split]
    if was_read:
        facts["text_digest"] = trial.text.digest()
    if was_read and trial.split in trial.splits.alignments:
        facts["alignment"] = trial.splits.alignments[trial.split]
    return facts


def _kind_of_items(text: Text, items: int) -> str:
    if items == len(text):
        return "documents" if text.has_line_breaks else "lines"
    return "blocks" if items > len(text) and block_size(text) else "items"


def _model_facts(trial: Trial) -> dict[str, Any]:
    model, text, tokens = trial.model, trial.text, trial.tokens
    facts = {"vocabulary_size": len(model.vocabulary), **model.fitted.summary()}
    if len(tokens.ids):
        facts["bytes_per_token"] = len(text.lines.data) / len(tokens.ids)
        if (reach := facts.get("context_tokens")) is not None:
            facts["context_bytes"] = round(_in_view(tokens, reach) * facts["bytes_per_token"], 2)
    facts["samples"] = model.tokenize(_sample_lines(text))
    return facts


def _in_view(tokens: Tokens, reach: float) -> float:
    """The mean number of tokens that a prediction sees, which a line's start cuts short."""
    full = np.minimum(tokens.lengths, reach)
    return (full * (full + 1) / 2 + (tokens.lengths - full) * reach).sum() / tokens.predictions


def _sample_lines(text: Text) -> Text:
    """The first few lines that are about as long as a line of print."""
    misfit = np.abs(text.lines.lengths[:200] - 70) // 30
    lines = text.lines.take(np.argsort(misfit, kind="stable")[:_SAMPLES])
    return Text.of([line[:400].decode(errors="ignore").rstrip() for line in lines])
