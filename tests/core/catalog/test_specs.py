import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmlab import InputError
from lmlab.catalog import options, specs


def labels(spec, flag="model"):
    return [choice.label for choice in specs.expand(spec, flag)]


def test_lists_and_ranges_sweep():
    assert labels("ngram:order=2..3,5:smoothing=mle,add-k") == [
        f"ngram:order={order}:smoothing={name}" for order in (2, 3, 5) for name in ("mle", "add-k")
    ]


def test_plus_splits_only_before_a_model():
    (choice,) = specs.expand("fixed-window:lr=1e+3+ngram:order=2", "model")
    network, counts = choice.component.models
    assert (network.lr, counts.order) == (1000, 2)
    assert len(labels("ngram:order=2,3+ngram:order=4,5")) == 4


@pytest.mark.parametrize("path", [r"C:\data\a,b.txt", "http://host:80/a..b", "a+ngram.txt"])
def test_a_path_is_taken_whole(path):
    (choice,) = specs.expand(f"files:path={path}:limit=5", "corpus")
    assert (choice.component.path, choice.component.limit) == (Path(path), 5)


@given(st.text('ab:=+,". ', min_size=1))
def test_any_text_survives_a_spec(text):
    (choice,) = specs.expand("hub:name=x", "corpus")
    corpus = choice.component.model_copy(update={"name": text, "limit": 3})
    assert [c.component for c in specs.expand(options.spec_of(corpus), "corpus")] == [corpus]


PARTS = [
    "ngram",
    "bow",
    "lstm",
    ":",
    "=",
    "order",
    "k",
    "model",
    "+",
    ",",
    "..",
    '"',
    "1",
    "-",
    "e",
]


@given(
    st.lists(st.sampled_from([*PARTS, ":order=", "per-class", "9" * 40, " ", "\0"])).map("".join)
)
def test_a_garbled_spec_is_refused_or_stands_for_itself(spec):
    found = []
    with contextlib.suppress(InputError):
        found = specs.expand(spec, "model")
    for choice in found:
        assert [again.component for again in specs.expand(choice.label, "model")] == [
            choice.component
        ]


def test_sizes_take_a_letter():
    choices = specs.expand("lstm:parameters=600k,2M,1.5G,2e3", "model")
    assert [c.component.parameters for c in choices] == [600_000, 2 * 10**6, 15 * 10**8, 2000]
    with pytest.raises(InputError, match=r"order=1\.5 is not valid"):
        specs.expand("ngram:order=1.5", "model")
