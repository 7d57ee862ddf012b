"""Plugins as people first write them give the right number, or a clear failure."""

import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pytest

import lmlab
from installing import own_local_components

CASES = Path(__file__).with_name("cases")
SMALL = "toy:train=1000:valid=100:test=1"


@pytest.fixture(autouse=True)
def _local():
    with own_local_components():
        yield


def run(file, tokenizers="char", models=None, evaluators="perplexity", corpus=SMALL):
    plugins = [CASES / file] if file else []
    return lmlab.run(corpus, tokenizers, models, evaluators, plugins=plugins).rows


def bits(row):
    assert row["status"] == "ok", row["reason"]
    return row["metrics"]["bits_per_byte"]


def test_a_model_whose_probabilities_do_not_sum_to_one_fails():
    counts, oracle = run("unnormalised.py", models=["counts", "oracle"])
    assert (counts["status"], counts["metrics"]) == ("failed", {})
    assert "probabilities don't sum to 1" in counts["reason"]
    assert oracle["comparison"]["best"]


def test_a_model_that_only_scores_is_ranked_and_checked(cli):
    models = ["scorer", "ngram:order=1:smoothing=mle", "scorer:scale=1.1,0.5", "two-faced:scale=2"]
    own, unigram, *wrong = run("scores_only.py", models=models)
    assert bits(own) == pytest.approx(bits(unigram))
    assert [row["status"] for row in wrong] == ["failed"] * 3
    assert "but to 1.1 " in wrong[0]["reason"]
    assert "ok       fits" in cli("check scorer --plugin", CASES / "scores_only.py").stdout


def test_integer_keys_survive_saving():
    (row,) = run("integer_keys.py", models="bigram")
    (bigram,) = run(None, models="ngram:order=2:smoothing=add-k:k=0.01")
    assert bits(row) == pytest.approx(bits(bigram))


@dataclass
class Holder(lmlab.Stored):
    typed: dict[int, Counter[int]]
    untyped: dict


def test_a_field_that_json_would_change_is_refused(tmp_path):
    whole = Holder({1: Counter({2: 3})}, {"a": [np.float32(0.5), float("inf")]})
    whole.save(tmp_path)
    assert Holder.load(tmp_path) == whole
    for untyped in {1: 2}, {"a": [{(1, 2): 3}]}, {"a": {1}}:
        with pytest.raises(lmlab.LmlabError, match="'untyped' would come back changed"):
            Holder({}, untyped).save(tmp_path)


def test_every_path_in_a_list_is_in_the_key(tmp_path):
    first, second = tmp_path / "a.txt", tmp_path / "b.txt"
    first.write_text("a\n")
    for lines in 1, 3:
        second.write_text("b\n" * lines)
        (row,) = run("several_paths.py", evaluators=f"count:data={first},{second}")
        assert row["metrics"]["lines"] == 1 + lines


def test_nothing_is_derived_from_a_subclass_of_bpe(workspace):
    def fertility(*tokenizers):
        rows = run("bpe_subclass.py", list(tokenizers), None, "token-stats", "toy")
        return [row["metrics"]["fertility"] for row in rows]

    few, wordpiece = fertility("few:vocab_size=500", "wordpiece:vocab_size=400")
    assert wordpiece == pytest.approx(1.68, abs=0.005)
    assert few > 3.5


def test_a_field_may_be_called_context():
    (row,) = run("field_called_context.py", models="win")
    assert row["metrics"]["perplexity"] == pytest.approx(row["provenance"]["vocabulary_size"] - 1)


@dataclass
class FittedShadowing(lmlab.FittedLanguageModel):
    size: int

    def next_probabilities(self, contexts):
        return np.tile(np.r_[0, np.ones(self.size - 1)] / (self.size - 1), (len(contexts), 1))


class Shadowing(lmlab.LanguageModel):
    tokenizer: lmlab.Tokenizer
    parts: int = 2
    files: str = "none"
    check: bool = False
    kind: Literal["a", "b"] = "a"

    def fit(self, data, context) -> FittedShadowing:
        return FittedShadowing(len(data.vocabulary))


def test_an_option_may_have_the_name_of_a_method(recwarn):
    (piped,), (words,) = run("option_called_source.py", "piped:source=char"), run(None)
    assert bits(piped) > 0 and piped["tokenizer"] == "piped:source=char"
    with pytest.raises(lmlab.InputError, match="piped needs the option 'source'"):
        run("option_called_source.py", "piped")
    rows = lmlab.run(
        SMALL, "char", "shadowing:tokenizer=byte:kind=b", "perplexity", plugins=[Shadowing]
    ).rows
    assert bits(rows[0]) > bits(words)
    assert not [warning for warning in recwarn if "shadows" in str(warning.message)]


KERNEL = """
import lmlab
import constants
from constants import OFFSET

@lmlab.kernel
def value():
    return constants.SCALE + OFFSET

class Compiled(lmlab.Evaluator):
    metrics = (lmlab.Metric("value", "lower", ""),)

    def evaluate(self, trial):
        return lmlab.Evaluation({"value": value()})
"""


def test_a_kernel_follows_constants_of_another_module(tmp_path):
    """The kernel's own file and module stay as they are, which is all that numba looks at."""
    (tmp_path / "compiled.py").write_text(KERNEL)
    script = "import compiled; print(compiled.value())"
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    for scale, offset in (10, 1), (20, 1), (20, 2):
        (tmp_path / "constants.py").write_text(f"SCALE, OFFSET = {scale}, {offset}")
        printed = subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment
        )
        assert json.loads(printed) == scale + offset


class OnHalf(lmlab.Tokenizer):
    base: lmlab.Tokenizer

    def fit(self, train, context) -> lmlab.FittedTokenizer:
        return self.base.fit(train.take(np.arange(len(train) // 2)), context)


def test_a_tokenizer_may_return_the_fit_of_its_base(tmp_path):
    for base in "bpe:vocab_size=400", "one-hot":
        model = lmlab.fit(SMALL, f'on-half:base="{base}"', plugins=[OnHalf])
        model.save(tmp_path / "model")
        (half,) = lmlab.fit_tokenizers(f"{SMALL}:limit=500", base)
        assert lmlab.load(tmp_path / "model").vocabulary.names() == half.vocabulary.names()


@dataclass
class FittedSame(lmlab.FittedTokenizer):
    vocabulary: lmlab.Vocabulary
    inner: lmlab.FittedTokenizer

    def encode(self, text):
        return self.inner.encode(text)


class Same(lmlab.WrappingTokenizer):
    inner: lmlab.Tokenizer

    def wrap(self, parts, train, context) -> FittedSame:
        return FittedSame(parts[0].vocabulary, parts[0])


def test_a_wrapping_tokenizer_shares_its_part_with_the_sweep(workspace):
    tokenizers = ["bpe:vocab_size=300", 'same:inner="bpe:vocab_size=300"']
    plain, wrapped = lmlab.run(SMALL, tokenizers, None, "perplexity", plugins=[Same]).rows
    assert bits(plain) == bits(wrapped)
    assert len(list(workspace.glob("*/tokenizer/*"))) == 2
