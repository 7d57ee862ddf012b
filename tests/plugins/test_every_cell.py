"""Every built-in tokenizer × model × evaluator is `ok`, or `skipped` for a true reason."""

from itertools import product

import lmlab
from built_ins import ShortToy, small_specs
from installing import own_local_components

# Written out, so that the test does not ask the components what they can do.
NEURAL = {"fixed-window", "lstm", "transformer"}
SCORERS = NEURAL | {"ngram", "cache", "arpa", "hf", "oracle"}
EMBEDDERS = NEURAL | {"one-hot", "cbow", "skipgram", "fasttext", "vectors"}
WORDS = {"whitespace", "one-hot"}
FITS = {
    **dict.fromkeys(("perplexity", "breakdown", "agreement", "pairs"), SCORERS),
    **dict.fromkeys(("marginal", "reading-times"), SCORERS),
    **dict.fromkeys(("similarity", "analogy"), EMBEDDERS),
    "classify": EMBEDDERS | {"bow", "per-class"},
    **dict.fromkeys(("token-stats", "morphology"), frozenset({None})),
}


def name(spec):
    return spec and spec.partition(":")[0]


def test_every_cell(tmp_path):
    specs = small_specs(tmp_path)
    models = specs["representation"] + specs["language-model"]
    corpus = ShortToy(train=120, valid=20, test=1)
    with own_local_components():
        rows = lmlab.run(corpus, specs["tokenizer"], models, specs["evaluator"], threads=1).rows
    found = {tuple(name(row[k]) for k in ("tokenizer", "model", "evaluator")): row for row in rows}

    wanted = {}
    for tokenizer, model, evaluator in product(
        map(name, specs["tokenizer"]), [None, *map(name, models)], map(name, specs["evaluator"])
    ):
        if (model is None) == (None in FITS[evaluator]):
            cell = "own" if model in ("hf", "oracle") else tokenizer, model, evaluator
            wanted[cell] = "ok" if model in FITS[evaluator] else "skipped"
            if model == "arpa" and model in FITS[evaluator] and tokenizer not in WORDS:
                wanted[cell] = "failed"  # the file lists words, and so needs a tokenizer of words
    assert len(rows) == len(wanted) and found.keys() == wanted.keys()
    assert {c: row["reason"] for c, row in found.items() if row["status"] != wanted[c]} == {}
    for (_, model, evaluator), row in found.items():
        if row["status"] == "skipped":
            assert row["reason"].startswith(f"{model} has no ")
        elif row["status"] == "failed":
            assert "give -t the tokenizer that the file was made with" in row["reason"]
        elif evaluator == "perplexity":
            assert row["metrics"]["bits_per_byte"] > 0
