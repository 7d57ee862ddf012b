"""Every built-in passes `lmlab check`."""

import pytest

from built_ins import TOY, small_specs
from lmlab.catalog import registry
from lmlab.testing import check

VARIANTS = ["bpe:vocab_size=300:dropout=0.2", "ngram:order=2+ngram:order=3"]
# With 1/256 for each byte the shorter sentence wins, and it is the good one in half of the pairs.
KNOWN = {"accuracy": 0.5, "bytes_per_token": 1, "unknown_rate": 0, "recall": 1}

# Written out, so that no check can turn into a skip unnoticed.
FITTED = "fits save-and-load seed-repeats"
CUTS = (
    f"{FITTED} deterministic ids-in-range reserved-ids empty-input unicode-input round-trip"
    " spans batching"
)
VECTORS = f"{FITTED} token-vectors document-vectors"
PREDICTS = "distributions scores no-future-leak batching fast-scoring"
EVALUATES = "evaluates metrics items storing seed-repeats deterministic"
MUST_PASS = {
    "corpus": {
        "toy": "splits rows read-twice supplies seed-repeats",
        "files": "splits rows read-twice seed-repeats",
        "mix": "splits rows read-twice seed-repeats",
        "hub": "splits rows read-twice",
    },
    "tokenizer": {
        **dict.fromkeys(["whitespace", "char", "byte", "one-hot"], CUTS),
        **dict.fromkeys(["unigram", "wordpiece", "pretrained"], CUTS),
        **dict.fromkeys(["superbpe", "picky-bpe", "parity-bpe"], CUTS),
        "bpe": f"{CUTS} training-cuts",
    },
    "representation": {
        "bow": f"{FITTED} document-vectors deterministic",
        **dict.fromkeys(["one-hot", "vectors"], f"{VECTORS} deterministic"),
        **dict.fromkeys(["cbow", "skipgram", "fasttext"], VECTORS),
    },
    "language-model": {
        **dict.fromkeys(
            ["ngram", "cache", "arpa", "hf", "oracle"], f"{FITTED} {PREDICTS} deterministic"
        ),
        **dict.fromkeys(["fixed-window", "lstm", "transformer"], f"{VECTORS} {PREDICTS}"),
        "per-class": f"{FITTED} class-scores",
    },
    "evaluator": {
        **dict.fromkeys(["perplexity", "breakdown", "agreement"], f"{EVALUATES} known-answers"),
        **dict.fromkeys(["pairs", "token-stats", "morphology"], f"{EVALUATES} known-answers"),
        "reading-times": EVALUATES,
        "marginal": f"{EVALUATES} known-answers",
        **dict.fromkeys(["classify", "similarity", "analogy"], EVALUATES),
    },
    "exporter": dict.fromkeys(
        ["arpa", "word2vec", "word2vec-binary", "tokenizer-json", "transformers"],
        "writes seed-repeats",
    ),
}
BUILT_INS = [(e.record.kind, e.record.name) for e in registry.entries() if e.package == "lmlab"]


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    by_kind = small_specs(tmp_path_factory.mktemp("built-ins"))
    apart = [spec for spec in by_kind["evaluator"] if spec.startswith(("classify", "analogy"))]
    exporters = [registry.find(name, "exporter").load()() for name in by_kind.pop("exporter")]
    specs = dict.fromkeys(spec for specs in by_kind.values() for spec in specs if spec not in apart)
    return check(*specs, *VARIANTS, corpus=TOY, expected=KNOWN) + check(
        *apart, *exporters, corpus=TOY, tokenizer="bpe:vocab_size=300"
    )


@pytest.mark.parametrize(("kind", "name"), BUILT_INS)
def test_it_keeps_its_promises(verdicts, kind, name):
    own = [v for v in verdicts if (v.kind, v.component.partition(":")[0]) == (kind, name)]
    assert not "\n".join(str(verdict) for verdict in own if verdict.status == "failed")
    passed = {verdict.name for verdict in own if verdict.status == "ok"}
    assert passed == {"options-round-trip", "light-manifest", *MUST_PASS[kind][name].split()}


def test_check_says_what_a_component_needs(cli):
    assert "as in arpa:path=" in cli("check arpa", code=2).stderr
    assert "give either name= or path=" in cli("check pretrained", code=2).stderr


def test_check_makes_up_labels_and_says_when_a_corpus_cannot_serve(cli, corpus):
    plain = corpus(train=["a b", "a bb", "b a", "bb a"], valid=["a b", "b bb"])
    assert "ok       class-scores" in cli("check per-class -c", plain).stdout
    assert "only the toy corpus" in cli("check oracle -c", plain, code=2).stderr
