import gzip
import json
import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

import lmlab

SMALL = "toy:train=2000:valid=300"
ALL_WORDS = "whitespace:min_count=1"


def one_row(*args, **settings):
    (row,) = lmlab.run(*args, debug=True, **settings).rows
    return row


@dataclass
class FittedFlat(lmlab.FittedLanguageModel):
    size: int

    def next_probabilities(self, contexts):
        return np.full((len(contexts), self.size), 1 / 256)


class Flat(lmlab.LanguageModel):
    def fit(self, data, context) -> FittedFlat:
        return FittedFlat(len(data.vocabulary))


def test_one_in_256_is_eight_bits_a_byte(corpus):
    row = one_row(corpus(train=["x"], valid=["é a b", "猫"]), "byte", Flat())
    assert row["metrics"]["bits_per_byte"] == pytest.approx(8, rel=1e-12)


def test_the_metrics_follow_their_formulas(corpus):
    folder = corpus(train=["a b", "a b", "a c"], valid=["a b", "a zz"])
    found = one_row(folder, models="ngram:order=1:smoothing=mle")["metrics"]
    # Of 9 training predictions, a and the end have 3 each, b has 2 and unknown (c) has 1.
    nll = -math.log((3 / 9) ** 4 * (2 / 9) * (1 / 9))
    # The speller saw only `c`, then its end. Witten-Bell halves what each seen context passes on.
    spelling = -math.log((1 / 2 * 2 / 4 / 257) * (2 / 4 / 257) * (1 + 2 / 257) / 4)
    assert (found["predictions"], found["bytes"], found["unknown_rate"]) == (6, 9, 1 / 4)
    assert found["nll"] == pytest.approx(nll)
    assert found["perplexity"] == pytest.approx(math.exp(nll / 6))
    assert found["bits_per_byte"] == pytest.approx((nll + spelling) / math.log(2) / 9)
    assert found["word_perplexity"] == pytest.approx(math.exp((nll + spelling) / 6))
    assert found["spelling_share"] == pytest.approx(spelling / (nll + spelling))


def test_a_b_is_three_predictions(corpus):
    assert one_row(corpus(train=["a b"], valid=["a b"]), ALL_WORDS)["metrics"]["predictions"] == 3


def test_an_impossible_line_is_null_in_json_and_inf_in_the_table(corpus, cli):
    arguments = "run -m ngram:order=2:smoothing=mle -t char -c", corpus(train=["ab"], valid=["ba"])
    row = json.loads(cli(*arguments, "--format", "jsonl").stdout)
    assert row["metrics"]["bits_per_byte"] is None
    assert "no probability" in row["reason"]
    assert " inf " in cli(*arguments).stdout


def test_kept_spaces_make_words_lossy_but_not_bpe(corpus):
    folder = corpus(train=["a  b"], valid=["a  b"]) + ":spaces=keep"
    words, bpe = lmlab.run(folder, ["whitespace", "bpe"]).rows
    assert words["metrics"]["bits_per_byte"] is None
    assert bpe["metrics"]["bytes"] == 5


def test_a_tiny_word_vocabulary_does_not_win_on_turkish(data):
    specs = ["whitespace:vocab_size=50,1000", "whitespace", "char", "bpe:vocab_size=1000,8000"]
    rows = lmlab.run(data / "turkish", specs, "ngram:order=5").rows
    bits = [row["metrics"]["bits_per_byte"] for row in rows]
    assert min(bits[:2]) > bits[4] == min(bits)
    assert all(1.5 < value < 2.0 for value in bits[2:])


def test_no_model_beats_the_oracle_which_appears_once():
    rows = lmlab.run(SMALL, ["whitespace", "char"], ["ngram:order=2,5", "oracle"]).rows
    for oracle in [row for row in rows if row["model"] == "oracle"]:
        assert oracle["comparison"]["best"]
    assert Counter(row["model"] for row in rows)["oracle"] == 2  # perplexity and agreement
    assert one_row(SMALL, models="oracle", evaluators="agreement")["metrics"]["accuracy"] == 1


def test_agreement_compares_whole_sentences_under_characters():
    found = one_row(SMALL, "char", "ngram:order=16", "agreement")["metrics"]
    assert found["accuracy_0"] > 0.7  # were a prefix to win, all plurals would, and no singular
    assert found["accuracy_4"] == pytest.approx(0.5, abs=0.08)
    assert found["distance_0"] == 1
    assert found["distance_2"] == pytest.approx(8, abs=0.2)


def test_pairs_count_ties_as_half_by_paradigm(corpus, tmp_path):
    (tmp_path / "pairs").mkdir()
    (tmp_path / "pairs/order.tsv").write_text("a b\tb a\n")
    blimp = [
        {"sentence_good": "a a", "sentence_bad": bad, "UID": "count"} for bad in ("b", "c c c")
    ]
    text = "".join(json.dumps(row) + "\n" for row in blimp)
    (tmp_path / "pairs/more.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    folder = corpus(train=["a a a a a a a a b"], valid=["a"])
    row = one_row(folder, ALL_WORDS, "ngram:order=1", f"pairs:data={tmp_path / 'pairs'}")
    assert row["metrics"] == {"accuracy": 2.5 / 3, "tie_rate": 1 / 3, "pairs": 3}
    assert row["details"]["accuracy_by_paradigm"] == {"count": 1, "order": 0.5}


def test_token_stats(corpus, tmp_path):
    line = "pick @@ed pick @@l @@ed pick @@les"
    specs = ["token-stats", "token-stats:alpha=3"]
    rows = lmlab.run(corpus(train=[line], valid=[line]), ALL_WORDS, None, specs).rows
    found, cubed = (row["metrics"] for row in rows)
    powers = sum((n / 7) ** 2.5 for n in (3, 2, 1, 1))
    assert found["renyi_efficiency"] == pytest.approx(math.log2(powers) / (-1.5 * 2))
    # The figure that tokenization-scorer's documentation gives for this line is that of α = 3.
    assert cubed["renyi_efficiency"] == pytest.approx(0.8031528501, abs=1e-10)
    assert found["entropy"] == pytest.approx(-sum(n / 7 * math.log2(n / 7) for n in (3, 2, 1, 1)))
    (tmp_path / "parallel").mkdir()
    for name, text in ("en", "ab"), ("de", "ababab"):
        (tmp_path / f"parallel/{name}.txt").write_text(text)
    spec = f"token-stats:parallel={tmp_path / 'parallel'}"
    found = one_row(corpus(train=["a bc"], valid=["a ab é"]), "char", None, spec)["metrics"]
    expected = {"fertility": 2, "bytes_per_token": 7 / 6, "whole_words": 1 / 3, "gini": 0.25}
    expected |= {"vocabulary_use": 3 / 4, "unknown_rate": 1 / 6, "cost_de": 3, "cost_en": 1}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(("tokenizer", "tokens", "split"), [("byte", 7, 5), ("char", 4, 0)])
def test_characters_and_the_tokens_that_split_them(corpus, tokenizer, tokens, split):
    folder = corpus(train=["a"], valid=["é 猫", "b"])
    found = one_row(folder, tokenizer, None, "token-stats")["metrics"]
    assert found["characters_per_token"] == pytest.approx(4 / tokens)
    assert found["split_character_rate"] == pytest.approx(split / tokens)
    found = one_row(folder, tokenizer, "ngram:order=1")["metrics"]
    assert found["bits_per_character"] * 6 == pytest.approx(found["bits_per_byte"] * 9)


def test_a_parallel_row_that_is_blank_in_one_language_is_dropped_in_all(corpus, tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/aa.txt").write_text("a\nlong line\nb\nc\n\n")
    (tmp_path / "texts/bb.txt").write_text("aa\n\nbb\ncc\n")
    arguments = corpus(train=["a"], valid=["a"]), "byte", None
    row = one_row(*arguments, f"token-stats:parallel={tmp_path / 'texts'}")
    assert (row["metrics"]["cost_bb"], row["details"]["parallel_rows"]) == (2, 3)
    assert "1 of 4 parallel rows" in row["reason"]
    (tmp_path / "texts/bb.txt").write_text("aa\nbb\ncc\n")
    with pytest.raises(lmlab.InputError, match=r"bb\.txt has 3; parallel files must be aligned"):
        one_row(*arguments, f"token-stats:parallel={tmp_path / 'texts'}")


@pytest.mark.parametrize(
    "table",
    [
        "walked\twalk @@ed\t100\nçöz\tçöz\t000\nran\trun @@ed\t100\n",
        ",full_word,pt1,rest\n0,walked,walk,ed\n1,çöz,çöz,\n2,ran,run,ed\n",
    ],
)
def test_morphology_scores_the_same_words_for_all(tmp_path, corpus, table):
    path = tmp_path / ("gold.tsv" if "\t" in table else "gold.csv")
    path.write_text(table, encoding="utf-8")
    folder = corpus(train=["walk çöz .ed"], valid=["walk"])
    rows = lmlab.run(folder, ["char", "bpe", "whitespace"], None, f"morphology:data={path}").rows
    char, bpe, words = (row["metrics"] for row in rows)
    assert char == {"f1": 2 / 8, "precision": 1 / 7, "recall": 1, "words": 2, "unjoinable": 1}
    assert bpe == {**char, "f1": 1, "precision": 1}
    assert words == {**char, "f1": 0, "precision": None, "recall": 0}
    assert "1 of 3 words don't join" in rows[0]["reason"]


def test_english_gold_that_does_not_join_is_reported(data):
    found = one_row(SMALL, "char", None, f"morphology:data={data / 'morphology/eng.tsv.gz'}")
    words, left_out = found["metrics"]["words"], found["metrics"]["unjoinable"]
    assert left_out / (words + left_out) == pytest.approx(0.3, abs=0.03)
    assert found["metrics"]["recall"] > 0.99 > 0.3 > found["metrics"]["precision"]


@pytest.mark.parametrize("tokenizer", ["whitespace", "char", "bpe:vocab_size=400"])
def test_breakdown_splits_the_same_bits_over_the_same_words(corpus, tokenizer):
    folder = corpus(train=["a"] * 100 + ["bbbb"] * 10 + ["cç"], valid=["a bbbb", "cç new a"])
    whole, parts = lmlab.run(folder, tokenizer, None, ["perplexity", "breakdown"]).rows
    assert parts["metrics"]["bits_per_byte"] == pytest.approx(whole["metrics"]["bits_per_byte"])
    counts = [
        parts["details"]["words"][band] for band in ("unseen", "rare", "frequent", "length_1_3")
    ]
    assert counts == [1, 1, 2, 4]
    words, _ = lmlab.fit(folder, tokenizer).score_words("cç new a")
    assert parts["metrics"]["unseen"] == pytest.approx(-words[1] / math.log(2) / 4)
