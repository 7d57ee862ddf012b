"""Doing the work again in a fresh interpreter, with another hash seed. One serves all subjects."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from lmlab.catalog import plugin_files
from lmlab.components.models import Model
from lmlab.components.tokenizer import Tokenizer
from lmlab.testing import corpora, evaluators, exporters, models, tokenizers
from lmlab.testing.promise import described
from lmlab.testing.subject import Subject
from lmlab.trained.model import TrainedModel

_QUESTION, _ANSWER = "subject.pickle", "observed.pickle"
_OBSERVERS = {
    "corpus": corpora.observe,
    "evaluator": evaluators.observe,
    "exporter": exporters.observe,
}


def is_fitted(subject: Subject) -> bool:
    return isinstance(subject.component, Tokenizer | Model)


def observe(subject: Subject, trained: TrainedModel | None = None) -> dict[str, Any]:
    """The component's results, each under a description of its input."""
    kind = type(subject.component).kind
    if not is_fitted(subject):
        return dict(_OBSERVERS[kind](subject))
    observer = tokenizers.observe if kind == "tokenizer" else models.observe
    return dict(observer(subject, trained or subject.trained))


def python(code: str, *arguments: object) -> "subprocess.CompletedProcess[str]":
    """Run code in an interpreter that finds the same modules as this one."""
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    return subprocess.run(
        [sys.executable, "-P", "-c", code, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": hash_seed},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )


def ask(subjects: Sequence[Subject]) -> None:
    """Fill in each subject's `elsewhere`: `repeated` and `loaded`, as observations or an error."""
    waiting = []
    for subject in subjects:
        if is_fitted(subject) and (failure := _attempt(subject.save)):
            subject.elsewhere["loaded"] = f"saving: {failure}"
        if failure := _attempt(_pose, subject):
            subject.elsewhere.update(dict.fromkeys(("loaded", "repeated"), failure))
        else:
            waiting.append(subject)
    while waiting:
        done = python(f"from {__name__} import main; main()", *(s.folder for s in waiting))
        while waiting:
            subject = waiting.pop(0)
            if not (subject.folder / _ANSWER).exists():  # it took the process down: start another
                died = f"it died with exit code {done.returncode} {done.stderr[-200:].strip()}"
                subject.elsewhere.update(dict.fromkeys(("loaded", "repeated"), died.strip()))
                break
            answer = pickle.loads((subject.folder / _ANSWER).read_bytes())
            subject.elsewhere.update({**answer, **subject.elsewhere})


def _pose(subject: Subject) -> None:
    files = sorted(filter(Path.exists, plugin_files.imported))
    question = files, cloudpickle.dumps(replace(subject))  # a copy, without its fit
    (subject.folder / _QUESTION).write_bytes(pickle.dumps(question))


def _attempt(step: Callable[..., Any], *arguments: Any) -> Any:
    """What the step returns, or its error as a string."""
    try:
        return step(*arguments)
    except (Exception, SystemExit) as error:
        return described(error)


def _subject_in(folder: Path) -> Subject:
    files, pickled = pickle.loads((folder / _QUESTION).read_bytes())
    plugin_files.import_files(files)
    subject: Subject = pickle.loads(pickled)
    return subject


def main() -> None:
    answer: dict[str, Any]
    for folder in map(Path, sys.argv[1:]):
        subject = _attempt(_subject_in, folder)
        if isinstance(subject, str):
            answer = dict.fromkeys(("loaded", "repeated"), f"importing it: {subject}")
        else:
            with threadpool_limits(1):
                # Loading comes first, so that nothing that a fit leaves in memory can help it.
                loaded = is_fitted(subject) and _attempt(lambda s: observe(s, s.load()), subject)
                answer = {"loaded": loaded, "repeated": _attempt(observe, subject)}
        (folder / _ANSWER).write_bytes(pickle.dumps(answer))
