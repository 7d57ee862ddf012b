"""The example package, installed from its wheel and swept against the built-ins."""

import random
from pathlib import Path

import pytest

import lmlab
from installing import install, visible
from lmlab.testing import assert_conforms

morfessor = pytest.importorskip("morfessor")
SMALL = "toy:train=600:valid=100:test=1"


@pytest.fixture(scope="module", autouse=True)
def _installed(tmp_path_factory):
    project = Path(__file__).parents[2] / "plugins" / "example"
    with visible(install([project], tmp_path_factory.mktemp("example") / "site")):
        yield


def test_its_components_keep_their_promises():
    ties = {"accuracy": 0.5, "ties": 1}
    assert_conforms(
        "morfessor", "dice-bpe", "gru:epochs=1:embed_dim=16", "word-order", expected=ties
    )


def test_it_sweeps_against_the_built_ins():
    models = ["gru:epochs=3:embed_dim=32", "ngram:order=1", "ngram:order=3"]
    tokenizers, evaluators = ["morfessor", "whitespace"], ["perplexity", "word-order"]
    rows = lmlab.run(SMALL, tokenizers, models, evaluators, threads=1).rows
    assert [row["status"] for row in rows] == ["ok"] * 12
    found = {(r["tokenizer"], r["model"], r["evaluator"]): r["metrics"] for r in rows}
    for tokenizer in tokenizers:
        gru, unigram, _ = (found[tokenizer, m, "perplexity"]["bits_per_byte"] for m in models)
        assert gru < unigram
        gru, unigram, trigram = (found[tokenizer, m, "word-order"]["accuracy"] for m in models)
        assert unigram == 0.5 and min(gru, trigram) > 0.8


def test_the_saved_tokenizer_cuts_as_morfessor_itself_does():
    (trained,) = lmlab.fit_tokenizers(SMALL, "morfessor", seed=5)
    counts = trained.lexicon.as_dict()
    reference = morfessor.BaselineModel()
    reference.load_data((1, word) for word in sorted(counts, key=counts.get, reverse=True))
    random.seed(5)
    reference.train_batch()
    words = [*counts, "dogsdogs", "qux"]
    ours = [[piece.strip() for piece in line] for line in trained.tokenize(words)]
    assert ours == [reference.viterbi_segment(word, 0)[0] for word in words]
    assert sum(map(len, ours)) > 1.2 * len(words)


def test_a_merge_score_is_all_that_a_tokenizer_needs():
    specs = ["bpe", "dice-bpe:strength=0", "dice-bpe"]
    fitted = lmlab.fit_tokenizers(SMALL, [f"{spec}:vocab_size=330:split=gpt2" for spec in specs])
    bpe, weakest, dice = (model.tokenizer.as_definition() for model in fitted)
    assert bpe == weakest != dice
    assert len(fitted[2].vocabulary) == 330
