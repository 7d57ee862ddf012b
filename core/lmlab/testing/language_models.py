"""What a model that offers line scores or next-token distributions promises."""

from typing import cast

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.components.models import Capability
from lmlab.data.tokens import START, Contexts, Tokens
from lmlab.testing.promise import Inapplicable, given, promise, require, require_same, shown
from lmlab.testing.subject import Subject

TOLERANCE = 1e-4  # float32 sums depend on the shape of their batch


def _model(subject: Subject, capability: Capability) -> FittedLanguageModel:
    if capability not in subject.component.offers:
        raise Inapplicable(f"it offers no {capability}")
    return cast(FittedLanguageModel, subject.trained.fitted)


def _log(probabilities: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(np.asarray(probabilities, np.float64))


@promise("set the START column to 0, then divide each row by its sum; smooth unseen contexts")
def distributions(subject: Subject) -> None:
    """Each next-token distribution covers the vocabulary, sums to 1, and gives START nothing."""
    model = _model(subject, "next-token distributions")
    for line in subject.lines:
        with given(f"on the beginnings of {shown(line)}"):
            contexts = subject.trained.encode(line).contexts()
            rows = np.asarray(model.next_probabilities(contexts))
            shape = len(contexts), len(subject.trained.vocabulary)
            require(rows.shape == shape, f"the shape is {rows.shape}, not {shape}")
            require((rows >= 0).all(), f"a probability is {rows.min()}")
            sums = rows.sum(axis=1, dtype=np.float64)
            require_same(sums, np.ones(len(rows)), "the sums and 1", TOLERANCE)
            require(rows[:, START].max() < 1e-9, f"START gets {rows[:, START].max():.3g}")


@promise("return one natural log-probability for each of tokens.targets(), ends included")
def scores(subject: Subject) -> None:
    """Each token and each line's end gets a log-probability: at most 0, and never NaN."""
    model = _model(subject, "line scores")
    for line in subject.lines:
        with given(f"on {shown(line)}"):
            tokens = subject.trained.encode(line)
            found, shape = np.asarray(model.score(tokens)), (tokens.predictions,)
            require(found.shape == shape, f"the shape is {found.shape}, not {shape}")
            require((found <= TOLERANCE).all(), f"a score is {found.max()}")


@promise("read a context only up to its stop, as contexts.last(n) does; mask attention causally")
def no_future_leak(subject: Subject) -> None:
    """A prediction doesn't change with the tokens that come after it."""
    model, lines = _model(subject, "line scores"), subject.plain_lines
    tokens = subject.trained.encode(lines[0])
    others = subject.trained.encode(lines[1:]).ids[::-1]
    for cut in sorted({0, 1, len(tokens.ids) // 2, len(tokens.ids) - 1}):
        start = tokens.ids[:cut].tolist()
        with given(f"on {shown(lines[0])}, changed after {cut} tokens"):
            for changed in Tokens.of([start]), Tokens.of([start + others[:20].tolist()]):
                first, second = (model.score(each)[:cut] for each in (tokens, changed))
                require_same(first, second, "the earlier scores", TOLERANCE)
                if "next-token distributions" in subject.component.offers:
                    at = [each.contexts().select(slice(cut + 1)) for each in (tokens, changed)]
                    first, second = (_log(model.next_probabilities(contexts)) for contexts in at)
                    require_same(first, second, "the earlier log-probabilities", TOLERANCE)


@promise("start each line afresh, mask padding, turn dropout off, and keep no state between calls")
def batching(subject: Subject) -> None:
    """A line's scores and distributions don't depend on the rest of its batch."""
    model, tokens = _model(subject, "line scores"), subject.trained.encode(subject.lines)
    with given("on a batch of all the probe lines"):
        by_line = np.split(model.score(tokens), tokens.prediction_offsets[1:-1])
    for line, together in zip(subject.lines, by_line, strict=True):
        with given(f"on {shown(line)}"):
            alone = model.score(subject.trained.encode(line))
            require_same(alone, together, "its scores alone and in a batch", TOLERANCE)
    if "next-token distributions" not in subject.component.offers:
        return
    starts = [ids[: 1 + i].tolist() for i, ids in enumerate(tokens)]
    for start, together in zip(starts, model.next_probabilities(Contexts.of(starts)), strict=True):
        with given(f"after the ids {start}"):
            alone = model.next_probabilities(Contexts.of([start]))[0]
            both = _log(alone), _log(together)
            require_same(*both, "its log-probabilities alone and in a batch", TOLERANCE)


@promise("return the natural log for each of tokens.targets(), ends included; or drop the override")
def fast_scoring(subject: Subject) -> None:
    """score and mass give what the next-token distributions give."""
    model = _model(subject, "next-token distributions")
    members = np.arange(len(subject.trained.vocabulary)) % 2 == 1
    for line in subject.lines:
        with given(f"on {shown(line)}"):
            tokens = subject.trained.encode(line)
            rows, at = model.next_probabilities(tokens.contexts()), np.arange(tokens.predictions)
            plain = _log(np.asarray(rows)[at, tokens.targets()])
            require_same(model.score(tokens), plain, "score and the distribution", TOLERANCE)
            both = model.mass(tokens, members, at), np.asarray(rows) @ members.astype(float)
            require_same(*both, "mass and the distribution", TOLERANCE)
            scores, masses = model.score_with_mass(tokens, members, at)
            require_same(scores, plain, "score_with_mass and score", TOLERANCE)
            require_same(masses, both[1], "score_with_mass and mass", TOLERANCE)


PROMISES = [distributions, scores, no_future_leak, batching, fast_scoring]
