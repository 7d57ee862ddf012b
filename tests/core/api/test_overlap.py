"""No score is silently taken on the text that a model was trained on."""

import json
import random
import tarfile
from pathlib import Path

import pytest

import lmlab

MODEL = "ngram:order=3"


def sentences(seed, count):
    rng = random.Random(seed)
    return [" ".join(f"w{rng.randrange(50)}" for _ in range(8)) for _ in range(count)]


@pytest.fixture
def one(tmp_path):
    (tmp_path / "one.txt").write_text("\n".join(sentences(0, 600)))
    return tmp_path / "one.txt"


def test_eval_will_not_cut_its_test_split_from_the_training_text(cli, one, tmp_path):
    cli(f"fit -m {MODEL} -c", one, "-o", tmp_path / "model")
    error = cli("eval --split test -c", one, tmp_path / "model", code=2).stderr
    assert "the model was trained on" in error and "--hold-out" in error
    cli(f"fit -m {MODEL} --hold-out -c", one, "-o", tmp_path / "model")
    commands = f"run -m {MODEL}", f"eval {tmp_path / 'model'}"
    run, saved = (
        json.loads(cli(f"{c} --split test --format jsonl -c", one).stdout) for c in commands
    )
    assert (saved["metrics"], saved["provenance"]["lines_in_train"]) == (run["metrics"], 0)


def test_nor_from_a_longer_version_of_it(one):
    with pytest.raises(lmlab.InputError, match="--hold-out"):
        lmlab.evaluate(lmlab.fit(f"{one}:limit=200", model=MODEL), one, split="test")


def test_a_classifier_is_not_scored_on_its_training_rows(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text(
        "text,label\n" + "".join(f"{s},{i % 2}\n" for i, s in enumerate(sentences(0, 600)))
    )
    model = lmlab.fit(path, model="per-class")
    with pytest.raises(lmlab.InputError, match="--hold-out"):
        lmlab.evaluate(model, path)
    (row,) = lmlab.evaluate(model, None, f"classify:data={path}").rows
    assert row["status"] == "failed" and "--hold-out" in row["reason"]


def test_overlap_is_counted_against_what_the_model_saw(one, corpus):
    model = lmlab.fit(one, model=MODEL)
    whole = lmlab.evaluate(model, one)
    assert whole.rows[0]["provenance"]["lines_in_train"] == 600
    assert "600 of the 600 lines (100.0%) also occur in train" in str(whole)
    other = corpus(train=sentences(1, 20), test=sentences(0, 3) + sentences(1, 20))
    assert lmlab.evaluate(model, other).rows[0]["provenance"]["lines_in_train"] == 3


def test_a_folder_of_format_1_says_that_it_cannot_know(one, tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "fixtures/format-1/models.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    lmlab.load(tmp_path / "ngram").save(tmp_path / "saved-again")
    for folder in "ngram", "saved-again":
        results = lmlab.evaluate(lmlab.load(tmp_path / folder), one, split="test")
        assert results.rows[0]["provenance"]["lines_in_train"] is None
        assert "doesn't record its training lines" in " ".join(str(results).split())


def test_copies_of_one_line_do_not_fill_a_held_out_split(one, tmp_path):
    """Whichever split their hash sends them to."""
    clean = lmlab.run(one, "char", MODEL).rows[0]
    for number in range(40):
        (tmp_path / "copies.txt").write_text(one.read_text() + f"\nw{number}" * 300)
        results = lmlab.run(tmp_path / "copies.txt", "char", MODEL)
        if (facts := results.rows[0]["provenance"])["copies_left_out"]:
            break
    assert (facts["copies_left_out"], facts["lines"]) == (299, clean["provenance"]["lines"] + 1)
    assert "299 copies were left out" in str(results)
    found = results.rows[0]["metrics"]["bits_per_byte"]
    assert found == pytest.approx(clean["metrics"]["bits_per_byte"], abs=0.02)
