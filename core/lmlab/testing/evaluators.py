"""What an evaluator promises, checked on the uniform model."""

import math
from collections.abc import Iterator
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from lmlab.arrays.stored import save_in
from lmlab.components.models import Capability
from lmlab.evaluation.evaluator import Evaluation, Trial
from lmlab.evaluation.measurement import Measurement
from lmlab.study.runner import Runner
from lmlab.testing.promise import Inapplicable, given, promise, require, require_same
from lmlab.testing.subject import Subject
from lmlab.testing.uniform import uniform_model

_KNOWN = {"bits_per_byte": 8.0, "perplexity": 256.0}
"""What metrics of these names must be on the uniform model."""


def _trial(subject: Subject, needs: frozenset[Capability]) -> Trial:
    splits = subject.data.splits
    model = uniform_model(splits["train"], needs)
    context = subject.context()
    read = Runner(context).read_corpus
    return Trial(model, subject.data.corpus, splits, splits.default, context, read)


@lru_cache(maxsize=1)
def _evaluation(subject: Subject) -> Evaluation:
    found: Evaluation = subject.component.evaluate(_trial(subject, subject.component.needs))
    return found


def observe(subject: Subject) -> Iterator[tuple[str, Any]]:
    for name, value in _evaluation(subject).metrics.items():
        yield f"{name} on the uniform model", math.nan if value is None else float(value)


@promise("list in `needs` the capabilities of which any one is enough; return an Evaluation", True)
def evaluates(subject: Subject) -> None:
    """It evaluates a model that has any one of the capabilities that it needs."""
    for need in sorted(subject.component.needs) or [None]:
        with given(f"on a uniform model with {need}" if need else "on a tokenizer of bytes"):
            found = subject.component.evaluate(_trial(subject, frozenset([need] if need else [])))
            require(isinstance(found, Evaluation), f"evaluate returned {type(found).__name__}")


@promise("declare each metric in `metrics`; where one is undefined, give None and a `reason`")
def metrics(subject: Subject) -> None:
    """The metrics are those declared, and each is a finite number or comes with a reason."""
    found, declared = _evaluation(subject), [m.name for m in subject.component.metrics]
    with given("on the uniform model"):
        require(declared[0] in found.metrics, f"{declared[0]}, which ranks, is missing")
        for name, value in found.metrics.items():
            require(name in declared, f"{name} is not declared")
            require(isinstance(value, Real | None), f"{name} is {value!r:.60}, not a number")
            finite = value is not None and math.isfinite(value)
            require(finite or found.reason, f"{name} is {value} with no reason")


@promise(
    "give Ratio(numerators, denominators), one of each for a test item, whose sums divide to it"
)
def items(subject: Subject) -> None:
    """The per-item values, from which intervals are made, add up to their metric."""
    found = _evaluation(subject)
    if not found.items:
        raise Inapplicable("it gives no per-item values, so its metrics get no intervals")
    for name, values in found.items.items():
        with given(f"{name} on the uniform model"):
            require(name in found.metrics, "it has items and is no metric")
            if (metric := found.metrics[name]) is not None:
                require_same(float(metric), values.value(), "the metric and its items")


@promise("count each line's end as one prediction and one byte, and turn nats into bits")
def known_answers(subject: Subject) -> None:
    """On a model that gives every byte 1/256, the metrics are what arithmetic says."""
    found = _evaluation(subject).metrics
    known = {name: value for name, value in _KNOWN.items() if found.get(name) is not None}
    declared = {metric.name for metric in subject.component.metrics}
    known |= {name: value for name, value in subject.expected.items() if name in declared}
    if not known:
        raise Inapplicable("none is known for its metrics; give one with --expect METRIC=VALUE")
    for name, value in known.items():
        require((actual := found.get(name)) is not None, f"on the uniform model, it has no {name}")
        both = np.float64(actual), np.float64(value)
        require_same(*both, f"{name} on the uniform model, and the right answer")


@promise("put only numbers, text, lists and dicts into `details` and `series`")
def storing(subject: Subject) -> None:
    """Its findings are the same after saving and loading."""
    with given("on the uniform model"):
        measurement = Measurement.of(subject.component, _trial(subject, subject.component.needs))
        save_in(subject.folder / "measurement", measurement)
        require(
            Measurement.load(subject.folder / "measurement").fields == measurement.fields,
            "they differ",
        )


PROMISES = [evaluates, metrics, items, known_answers, storing]
