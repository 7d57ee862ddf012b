"""`--on` and `corpus=` give the numbers of the longer way round, and train nothing twice."""

import json
from pathlib import Path

import pytest

import lmlab
from installing import own_local_components
from lmlab import InputError
from lmlab.workspace import pruning
from lmlab.workspace.store import Store
from small_study import Study
from translations import translations, write

BPE, NGRAM = "bpe:vocab_size=300", "ngram:order=3"


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    """The files `ell.txt`, `eng.txt` and `fin.txt`, and the folders `eng/` and `fin/`."""
    monkeypatch.chdir(tmp_path)
    parts = translations(500)
    write(tmp_path, parts)
    write(tmp_path / "mixed", parts)
    for name in "eng", "fin":
        write(tmp_path / name, {"train": parts[name][:400], "valid": parts[name][400:]})
    return parts


def measured(row):
    leaks = row["provenance"]["lines_in_train"]
    return [row["split"], row["metrics"], row["intervals"], row["bootstrap"], row["parts"], leaks]


def entries(workspace, stage):
    return sum(usage.stage == stage for usage in pruning.usage(Store(workspace)))


@pytest.mark.parametrize("split", [None, "valid"])
@pytest.mark.parametrize("corpus", ["eng/", "eng/:lowercase=true:documents=files"])
def test_on_gives_the_numbers_of_fit_and_then_eval(corpus, split):
    write(Path("loud"), {"text": [line.upper() for line in translations(500)["fin"]]})
    others = ["fin/", "loud/text.txt"]
    _, *rows = lmlab.run(corpus, BPE, NGRAM, "perplexity", on=others, split=split).rows
    apart = lmlab.evaluate(lmlab.fit(corpus, BPE, NGRAM), others, "perplexity", split=split).rows
    assert [(row["corpus"], row["on"]) for row in rows] == [(corpus, other) for other in others]
    assert list(map(measured, rows)) == list(map(measured, apart))


def test_on_trains_nothing_twice_on_any_worker(tmp_path):
    study = Study(tmp_path)
    rows = study.run(on=["fin/", "ell.txt"], jobs=2)
    assert [row["status"] for row in rows] == ["ok"] * 3 and len(study.fits()) == 1
    assert all(row["provenance"]["cached"] for row in study.run(on=["fin/", "ell.txt"]))


def test_on_counts_the_lines_that_were_trained_on(texts):
    write(Path("other"), {"text": texts["eng"][370:450]})
    results = lmlab.run("eng/", "char", NGRAM, "perplexity", on="other/text.txt")
    assert [row["provenance"]["lines_in_train"] for row in results.rows] == [0, 30]
    assert "30 of the 80 lines (37.5%) also occur in train." in str(results)
    assert "perplexity on other/text.txt, all lines, trained on eng/" in str(results)


def test_a_file_that_is_trained_on_is_scored_only_on_its_held_out_lines():
    files = ["eng.txt", "fin.txt"]
    rows = lmlab.run(files, "char", NGRAM, "perplexity", on=["./eng.txt", "fin.txt"]).rows
    pairs = [(row["corpus"], row["on"]) for row in rows]
    assert pairs == [
        ("eng.txt", None),
        ("eng.txt", "fin.txt"),
        ("fin.txt", None),
        ("fin.txt", "./eng.txt"),
    ]
    digests = [row["provenance"]["text_digest"] for row in rows]
    assert digests == digests[::-1] and {row["split"] for row in rows} == {"valid"}


def test_on_refuses_a_split_that_would_be_cut_from_the_training_text():
    _, row = lmlab.run("mix:path=mixed", "char", NGRAM, "perplexity", on="eng.txt").rows
    assert row["status"] == "failed" and "give --on other text" in row["reason"]


def test_on_in_a_file_and_in_a_plan_and_not_for_items_of_an_evaluators_own(cli):
    Path("pairs.tsv").write_text("good\tbad\n1 a\t1 b\n")
    evaluators = ["perplexity", "token-stats", "pairs:data=pairs.tsv"]
    Path("study.toml").write_text(f"corpus = 'eng/'\non = ['fin/']\nevaluators = {evaluators}")
    plan = map(json.loads, cli("run study.toml --dry-run --format jsonl").stdout.splitlines())
    assert [row["evaluator"] for row in plan if row["on"]] == evaluators[:2]
    assert "no such file or folder: gone.txt" in cli("run --on gone.txt", code=2).stderr


@pytest.mark.parametrize("other", ["fin/", "fin.txt"])
def test_corpus_gives_the_numbers_of_exporting_and_importing(other):
    lmlab.fit_tokenizers(other, BPE)[0].export("tokenizer-json", "tokenizer.json")
    tokenizers = [f"{BPE}:corpus={other}", "pretrained:path=tokenizer.json", BPE]
    rows = lmlab.run("eng/", tokenizers, NGRAM, "perplexity").rows
    foreign, imported, native = (row["metrics"]["bits_per_byte"] for row in rows)
    assert foreign == pytest.approx(imported, rel=1e-12) and foreign != native
    assert ["corpus" in row["options"]["tokenizer"] for row in rows] == [True, False, False]


def test_a_tokenizer_is_fitted_once_for_all_corpora_and_sizes_derive_from_its_own(workspace):
    lmlab.run(["eng/", "fin/", "ell.txt"], f"{BPE}:corpus=fin/", None, "token-stats")
    lmlab.run("fin/", BPE, None, "token-stats")
    assert entries(workspace, "tokenizer") == 1
    sizes = ["bpe:vocab_size=280:corpus=fin/", "bpe:vocab_size=400"]
    together = lmlab.fit_tokenizers("eng/", sizes)[0]
    (alone,) = lmlab.fit_tokenizers("fin/", "bpe:vocab_size=280", workspace=workspace / "other")
    assert list(together.vocabulary.pieces) == list(alone.vocabulary.pieces)


def test_a_plugins_tokenizer_takes_corpus_and_may_have_an_option_of_that_name():
    class Words(lmlab.Tokenizer):
        def fit(self, train, context) -> lmlab.WholeWords:
            assert "corpus" not in self.model_dump() or self.corpus == "mine"
            return lmlab.WholeWords(lmlab.Vocabulary.of(train.lexicon.types, "between"))

    class Own(Words):
        corpus: str = "mine"

    class Wrapper(lmlab.WrappingTokenizer):
        inner: lmlab.Tokenizer = Words()

        def wrap(self, parts, train, context) -> lmlab.WholeWords:
            return lmlab.WholeWords(parts[0].vocabulary)

    with own_local_components():
        specs = ["words:corpus=ell.txt", "wrapper:corpus=ell.txt", "own"]
        fitted = lmlab.fit_tokenizers("eng/", specs, plugins=[Words, Own, Wrapper])
    assert ["α" in "".join(one.vocabulary.pieces.texts()) for one in fitted] == [True, True, False]


def test_what_a_tokenizer_was_fitted_on_counts_as_seen_even_after_saving():
    results = lmlab.run("eng/", [BPE, f"{BPE}:corpus=eng.txt"], NGRAM, "perplexity")
    assert [row["provenance"]["lines_in_train"] for row in results.rows] == [0, 100]
    assert f"or in what {BPE}:corpus=eng.txt was fitted on" in " ".join(str(results).split())
    lmlab.fit("eng/", f"{BPE}:corpus=eng.txt", NGRAM).save("model")
    Path("eng.txt").unlink()
    (row,) = lmlab.evaluate(lmlab.load("model"), "eng/", "perplexity").rows
    assert measured(row) == measured(results.rows[1])


def test_a_tokenizer_gets_only_the_train_split_of_a_file_that_is_scored():
    native, foreign = lmlab.run("eng.txt", [BPE, f"{BPE}:corpus=eng.txt"], NGRAM, "perplexity").rows
    assert measured(native) == measured(foreign) and not foreign["provenance"]["lines_in_train"]
    english = f'{BPE}:corpus="mix:path=mixed:only=eng"'
    (row,) = lmlab.run("mix:path=mixed", english, NGRAM, "perplexity").rows
    assert row["provenance"]["lines_in_train"] == 0


def test_an_inner_spec_without_its_quotes_gets_them_in_the_error():
    with pytest.raises(InputError, match="write 'bpe:corpus=\"mix:path=mixed\"'"):
        lmlab.run("eng/", "bpe:corpus=mix:path=mixed")
