"""From specs to subjects, and from their promises to verdicts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.base.errors import InputError, suggest
from lmlab.catalog import plugin_files, registry, specs
from lmlab.catalog.specs import Choice, Spec
from lmlab.components import splits
from lmlab.components.component import Component, methods
from lmlab.data.text import Text
from lmlab.study.texts import Texts
from lmlab.testing import (
    corpora,
    evaluators,
    exporters,
    language_models,
    models,
    second_process,
    tokenizers,
)
from lmlab.testing import every_kind as every
from lmlab.testing.promise import Inapplicable, Promise, Verdict, described
from lmlab.testing.subject import Sample, Subject

_TRAIN_LINES, _HELD_OUT_LINES = 400, 60
_DECLARED = [every.options_round_trip, every.light_manifest]
_FITTED = [every.save_and_load, every.seed_repeats, every.deterministic]
PROMISES: dict[str, list[Promise]] = {
    "corpus": [*_DECLARED, *corpora.PROMISES, every.seed_repeats],
    "tokenizer": [*_DECLARED, *tokenizers.PROMISES, *_FITTED],
    "representation": [*_DECLARED, models.fits, *models.PROMISES, *_FITTED],
    "language-model": [
        *(*_DECLARED, models.fits, *language_models.PROMISES),
        *(*models.PROMISES, *_FITTED),
    ],
    "evaluator": [*_DECLARED, *evaluators.PROMISES, every.seed_repeats, every.deterministic],
    "exporter": [*_DECLARED, *exporters.PROMISES, every.seed_repeats],
}


def check(
    *components: str | Component,
    corpus: Spec | None = None,
    tokenizer: Spec | None = None,
    expected: Mapping[str, float] | None = None,
    plugins: Sequence[str | Path | type[Component]] = (),
) -> list[Verdict]:
    """Check every promise of each component, given as an object, a name or a spec.

    They are fitted on the first lines of `corpus`, and models through `tokenizer`; both default
    as in a run. `expected` holds evaluators' metrics on `uniform_model`.
    """
    plugin_files.load(plugins)
    chosen = [choice for component in components for choice in _choices(component)]
    expected = expected or {}
    declared = {m.name for choice in chosen for m in getattr(choice.component, "metrics", ())}
    if unknown := sorted(expected.keys() - declared):
        advice = suggest(unknown[0], declared)
        raise InputError(f"there is no metric '{unknown[0]}' to expect; {advice}")
    with TemporaryDirectory(prefix="lmlab-", ignore_cleanup_errors=True) as root:
        sample = cache(lambda: _sample(corpus, tokenizer, Path(root)))
        subjects = []
        for choice in chosen:
            data = None if type(choice.component).kind == "corpus" else _suited(sample(), choice)
            folder = Path(mkdtemp(dir=root))
            subjects.append(Subject(choice.label, choice.component, data, folder, expected))
        with threadpool_limits(1):
            second_process.ask(subjects)
            return [verdict for subject in subjects for verdict in _verdicts(subject)]


def assert_conforms(*components: str | Component, **how: Any) -> None:
    """For pytest: `check`, with an `AssertionError` that describes each broken promise."""
    __tracebackhide__ = True
    if failed := [v for v in check(*components, **how) if v.status == "failed"]:
        raise AssertionError("\n".join(map(str, failed)))


def _choices(given: str | Component) -> list[Choice]:
    """A name stands for every component that has it and takes the spec's options."""
    if isinstance(given, Component):
        return specs.choices(given, registry.FLAGS[type(given).kind])
    if not isinstance(given, str):
        raise InputError(f"check takes a spec or a component object, not {given!r}")
    name = re.split("[:+]", given)[0]
    found, errors = [], [registry.unknown(name, None)]
    for entry in registry.matches(name):
        spec = registry.spec_name(entry) + given.removeprefix(name)
        try:
            found += specs.choices(spec, registry.FLAGS[entry.record.kind])
        except InputError as error:
            if name == given:
                raise
            errors.append(error)
    if not found:
        raise errors[-1]
    return found


def _sample(corpus: Spec | None, tokenizer: Spec | None, folder: Path) -> Sample:
    source = specs.one(corpus, "corpus", "check").component
    source = source.model_copy(update={"limit": source.limit or _TRAIN_LINES})
    read = Texts.read(source, True, Context(threads=1, folder=folder)).splits
    sizes = {"train": source.limit, read.default: _HELD_OUT_LINES}
    heads: Any = {k: read[k].take(np.arange(min(n, len(read[k])))) for k, n in sizes.items()}
    heads = {"valid": heads[read.default], "test": None, **heads}
    return Sample(
        source, replace(read, **heads), specs.one(tokenizer, "tokenizer", "check").component
    )


def _suited(sample: Sample, choice: Choice) -> Sample:
    """The sample, with made-up labels if the component needs labels and the corpus has none."""
    unfit = getattr(methods(choice.component), "unfit", lambda corpus, labelled: None)
    if not unfit(sample.corpus, sample.splits.labelled):
        return sample
    if reason := unfit(sample.corpus, True):
        raise InputError(f"{choice.label} can't be checked on this corpus: {reason}")

    def labelled(text: Text) -> Text:
        return replace(text, labels=Strings.of(("even", "odd")[n % 2] for n in text.lines.lengths))

    texts: Any = {k: labelled(t) for k in splits.NAMES if (t := getattr(sample.splits, k))}
    return replace(sample, splits=replace(sample.splits, **texts))


def _verdicts(subject: Subject) -> Iterator[Verdict]:
    kind, blocker = type(subject.component).kind, None
    for promise in PROMISES[kind]:
        verdict = Verdict(subject.label, kind, promise.name, promise.text, "ok")
        try:
            if blocker:
                raise Inapplicable(f"{blocker} failed")
            promise.test(subject)
        except Inapplicable as reason:
            verdict = replace(verdict, status="skipped", detail=str(reason))
        except (Exception, SystemExit) as error:
            detail = described(error)
            verdict = replace(verdict, status="failed", detail=detail, remedy=promise.remedy)
            blocker = promise.name if promise.essential else None
        yield verdict
