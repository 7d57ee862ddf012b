"""One evaluator's findings for one cell, in the form that is stored and becomes a row."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.base.errors import LmlabError
from lmlab.data.text import Text
from lmlab.evaluation import statistics
from lmlab.evaluation.evaluator import Evaluator, Trial

_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Measurement(Stored):
    fields: dict[str, Any]
    """The part of a row that the evaluation decides."""
    facts: dict[str, Any]
    """The part of its provenance that needs the model loaded."""
    replicates: Array | None
    """Bootstrap replicates of the metric that ranks."""

    @classmethod
    def of(cls, evaluator: Evaluator, trial: Trial) -> "Measurement":
        found = evaluator.evaluate(trial)
        read_split = bool({"text", "tokens"} & vars(trial).keys())
        ranking = evaluator.metrics[0].name
        if ranking not in found.metrics:
            raise LmlabError(f"the evaluator gave no value for its first metric, {ranking}")
        metrics = strict(found.metrics)
        defined = {name: items for name, items in found.items.items() if metrics[name] is not None}
        replicates = {name: items.replicates() for name, items in defined.items()}
        intervals = {name: statistics.interval(values) for name, values in replicates.items()}
        undefined = [name for name, value in metrics.items() if value is None]
        fields = {
            "reason": found.reason or (f"{undefined[0]} is not finite" if undefined else None),
            "metrics": metrics,
            "intervals": {name: bounds for name, bounds in intervals.items() if bounds},
            "infinite": [name for name, value in found.metrics.items() if value == math.inf],
            "series": strict([asdict(series) for series in found.series]),
            "details": strict(found.details),
        }
        return cls(fields, strict(_facts(trial, read_split)), replicates.get(ranking))


def strict(value: Any) -> Any:
    """Plain JSON values, with None for NaN and infinity."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if hasattr(value, "items"):
        return {str(key): strict(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _facts(trial: Trial, read_split: bool) -> dict[str, Any]:
    model, text = trial.model, trial.text
    facts = {"vocabulary_size": len(model.vocabulary), **model.fitted.summary()}
    if (reach := facts.get("context_tokens")) is not None and len(trial.tokens.ids):
        # The mean over predictions of the tokens in view, which a line's start cuts short.
        sizes = trial.tokens.lengths
        full = np.minimum(sizes, reach)
        in_view = (full * (full + 1) / 2 + (sizes - full) * reach).sum() / trial.tokens.predictions
        facts["context_bytes"] = round(in_view * len(text.lines.data) / len(trial.tokens.ids), 2)
    facts["lines"] = len(text)
    facts["lines_in_train"] = trial.splits.in_train.get(trial.split) if read_split else None
    facts["samples"] = model.tokenize(_sample_lines(text))
    return facts


def _sample_lines(text: Text) -> Text:
    """The first few lines that are about as long as a line of print."""
    misfit = np.abs(text.lines.lengths[:200] - 70) // 30
    lines = text.lines.take(np.argsort(misfit, kind="stable")[:_SAMPLES])
    return Text.of([line[:400].decode(errors="ignore").rstrip() for line in lines])
