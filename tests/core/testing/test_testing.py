"""Each check passes on a sound component, and fails on one that breaks just its promise."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

import lmlab
from installing import own_local_components
from lmlab.testing import assert_conforms, check, uniform_model
from lmlab.testing.suite import PROMISES

BROKEN = Path(__file__).with_name("broken_components.py")
FAULTS = {
    "letters": "fits ids-in-range reserved-ids empty-input unicode-input round-trip spans "
    "batching training-cuts seed-repeats",
    "counts": "fits distributions scores no-future-leak batching fast-scoring save-and-load "
    "seed-repeats",
    "table": "token-vectors document-vectors class-scores",
    "bits": "evaluates metrics items known-answers storing seed-repeats deterministic",
    "numbers": "splits rows read-twice supplies seed-repeats",
    "listing": "writes seed-repeats",
}
CASES = {f"{name}:fault={f}": f for name, faults in FAULTS.items() for f in faults.split()} | {
    "mapped": "options-round-trip",
    "shuffled": "deterministic",
    "counts:fault=start": "distributions",
    "counts:fault=mass": "fast-scoring",
    "counts:fault=pickle": "save-and-load",
    "counts:fault=dies": "seed-repeats",
    "table:fault=centred": "document-vectors",
}


@pytest.fixture(scope="module", autouse=True)
def _local():
    with own_local_components():
        yield


@pytest.fixture(scope="module")
def failures():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHECKING_PROCESS", str(os.getpid()))
        verdicts = check(*CASES, *FAULTS, plugins=[BROKEN])
    found = {verdict.component: {} for verdict in verdicts}
    for verdict in verdicts:
        if verdict.status == "failed":
            found[verdict.component][verdict.name] = verdict
    return found


@pytest.mark.parametrize("name", FAULTS)
def test_a_sound_component_fails_nothing(failures, name):
    assert failures[name] == {}


@pytest.mark.parametrize(("spec", "promise"), CASES.items())
def test_a_broken_promise_is_caught(failures, spec, promise):
    verdict = failures[spec][promise]
    assert verdict.promise and verdict.detail and verdict.remedy


def test_every_check_is_shown_to_fail_and_is_documented():
    names = {promise.name for promises in PROMISES.values() for promise in promises}
    assert names - set(CASES.values()) == {"light-manifest"}  # in test_registry.py
    manual = (Path(__file__).parents[3] / "docs/plugins.md").read_text(encoding="utf-8")
    assert names <= set(re.findall(r"`([\w-]+)`", manual))


def test_a_failure_names_its_input_and_the_line_that_crashed(failures):
    assert "'ﬁ ² Ａ': it decodes as 'fi 2 A'" in str(failures["letters:fault=unicode-input"])
    crash = failures["letters:fault=empty-input"]["empty-input"].detail
    assert re.match(r"on the lines \[''\]: IndexError.*broken_components.py, line \d+", crash)


def test_a_failed_fit_is_reported_once(failures):
    assert list(failures["counts:fault=fits"]) == ["fits"]


def test_the_command_exits_with_1_and_refuses_a_misspelt_metric(cli):
    printed = cli("check numbers:fault=rows --plugin", BROKEN, code=1).stdout
    assert re.search(r"FAILED +rows.*\n +found: +reading train: row 1 .*\n +remedy:", printed)
    error = cli("check bits --expect othr=1 --plugin", BROKEN, code=2).stderr
    assert "did you mean 'other'?" in error


def test_assert_conforms_raises_with_the_promise_and_the_remedy():
    with pytest.raises(AssertionError, match=r"(?s)known-answers.*8\.0 against 7\.0.*remedy"):
        assert_conforms("bits", expected={"bits_per_byte": 7}, plugins=[BROKEN])


def test_the_uniform_model_costs_eight_bits_a_byte():
    model = uniform_model(lmlab.Text.of(["a b"]))
    assert model.score(["é a b"]) / np.log(2) == pytest.approx([-8 * 7])
    rows = model.fitted.next_probabilities(model.encode("é").contexts())
    assert rows.sum(axis=1) == pytest.approx(1) and rows.max() == 1 / 256
