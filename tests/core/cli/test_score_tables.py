"""`score` and `embed` on users' tables, and on models that are given directly."""

import csv
import json
import math

import numpy as np
import pytest

import lmlab
from lmlab.report import FORMATS

TOY = "toy:train=500:valid=20"
STIMULI = 'item,cond,sentence,bits\n007,amb,the dog runs,-0.5\n2,"a,b",a  cat,=1+1\n3,blank,,x\n'
REGIONS = (
    "item\tcond\tposition\tregion\n1\ta\t10\truns\n1\ta\t9\tthe dog\n1\tb\t9\tthe\n1\tb\t10\t\n"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    lmlab.fit(TOY, "bpe:vocab_size=300", "ngram:order=3").save(folder)
    return folder


@pytest.fixture
def score(cli, folder, tmp_path):
    def run(name, content, options="", flags="", code=0):
        (tmp_path / name).write_text(content, encoding="utf-8")
        result = cli(f"score {flags}", folder, f"{tmp_path / name}{options}", code=code)
        return result.stderr if code else result.stdout

    return run


def records(printed):
    return list(csv.DictReader(printed.splitlines(), delimiter="\t"))


def column(rows, heading):
    return [row[heading] for row in rows]


def test_other_columns_are_carried_as_typed(score, folder):
    rows = records(score("a.csv", STIMULI))
    assert list(rows[0])[5:] == ["text", "item", "cond", "input_bits"]
    assert column(rows, "item") == ["007", "2", "3"] and rows[1]["cond"] == "a,b"
    expected = lmlab.load(folder).score(["the dog runs", "a cat", ""])
    assert list(map(float, column(rows, "log_prob"))) == pytest.approx(expected)


def test_each_word_and_token_has_its_position(score):
    rows = records(score("a.csv", STIMULI, ":text=sentence", "--unit word"))
    assert " ".join(column(rows, "word")) == "the dog runs </s> a cat </s> </s>"
    assert "".join(column(rows, "position")) == "12341231"
    assert column(rows, "item") == ["007"] * 4 + ["2"] * 3 + ["3"]
    rows = records(score("a.csv", STIMULI, flags="--unit token"))
    assert [(r["position"], r["token"]) for r in rows if r["item"] == "3"] == [("1", "</s>")]


def test_every_kind_of_table_gives_the_same(score):
    expected = score("a.csv", STIMULI)
    rows = list(csv.DictReader(STIMULI.splitlines()))
    assert score("a.jsonl", "\n".join(map(json.dumps, rows))) == expected
    assert score("a.dat", STIMULI, ":format=csv") == score("a.txt", STIMULI, ":text=3") == expected
    assert score("b:text=c.csv", STIMULI) == expected
    bare = records(score("a.csv", STIMULI.partition("\n")[2], ":text=3:header=false"))
    assert column(bare, "column_2") == column(rows, "cond")
    assert len(records(score("a.csv", STIMULI, ":format=text"))) == 4
    assert score("empty.csv", "").startswith("line\t")
    later = records(score("a.jsonl", '{"text": "a"}\n{"tags": ["x"], "text": "b"}'))
    assert column(later, "tags") == ["", '["x"]']


def test_users_text_stays_text_in_every_format(score):
    table = STIMULI.replace("amb", "\x1b[2J<b>50%|")
    printed = {f: score("a.csv", table, flags=f"--format {f}") for f in ("tsv", *FORMATS)}
    assert not any("\x1b" in text for text in printed.values())
    assert column(csv.DictReader(printed["csv"].splitlines()), "input_bits") == [
        "-0.5",
        "'=1+1",
        "x",
    ]
    first = json.loads(printed["jsonl"].splitlines()[0])
    assert (first["cond"], first["predictions"]) == (
        "\x1b[2J<b>50%|",
        int(records(printed["tsv"])[0]["predictions"]),
    )
    assert r"\<b\>50%\|" in printed["markdown"] and r"50\%" in printed["latex"]
    assert max(map(len, printed["table"].splitlines())) <= 80


def test_regions_are_put_in_order_and_add_up_to_their_passage(score, folder):
    rows = records(score("a.tsv", REGIONS, ":passage=item,cond"))
    assert column(rows, "region") == ["the dog", "runs", "the", ""]
    assert list(rows[0]) == ["item", "cond", "position", "region", "log_prob", "bits", "end_bits"]
    bits = lmlab.load(folder).score_words(["the dog runs", "the"])[0] / -math.log(2)
    found = [[float(row[name]) for row in rows] for name in ("bits", "end_bits")]
    expected = [[bits[0] + bits[1], bits[2], bits[4], 0], [0, bits[3], 0, bits[5]]]
    assert np.array(found) == pytest.approx(np.array(expected), abs=1e-6)


def test_a_full_width_digit_names_the_same_passage(score):
    plain, wide = (f"item,zone,word\n{item},1,the\n1,2,dog\n" for item in "1１")
    assert column(records(score("a.csv", wide)), "bits") == column(
        records(score("b.csv", plain)), "bits"
    )


@pytest.mark.parametrize(
    ("positions", "noted"),
    [("1 2 1 2", ""), ("0 10 0 10", ""), ("1 2 3 4", ""), ("1 2 1 3", "'d'"), ("1 2 2 3", "'c'")],
)
def test_missing_rows_get_a_note(cli, folder, tmp_path, positions, noted):
    rows = map(",".join, zip("abcd", "1122", positions.split(), strict=True))
    (tmp_path / "a.csv").write_text("\n".join(["word,item,zone", *rows]))
    said = cli("score", folder, tmp_path / "a.csv").stderr
    assert f"before {noted} in passage 2" in said if noted else "positions" not in said


def test_each_participants_row_gets_the_words_score(score):
    table = "who,item,zone,word\n1,1,1,the\n1,1,2,dog\n2,1,1,the\n2,1,2,dog\n"
    rows = records(score("a.csv", table))
    plain = records(score("b.csv", "word,x\nthe,1\ndog,2\n", ":passage=all:position=rows"))
    assert column(rows, "bits") == [row["bits"] for row in plain for _ in range(2)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1,amb,The dog\n2,amb,A cat\n", "", "has no column 'text' or 'word'"),
        ("item,zone,word,sentence\n1,1,a,a b\n", "", "both a column of texts and one of words"),
        (STIMULI, ":text=3:word=2", "either text= or word="),
        (STIMULI, ":txt=3", "did you mean 'text'"),
        (STIMULI, ":text=3:format=text", "has no columns"),
        (REGIONS, "", "lines 3 and 4: 'the dog' and 'the' have the same passage and position"),
        ("word,n\na,1\n", "", "give passage=all"),
        ("word,item\na,1\n", "", "give position=rows"),
        ("word,item,zone\na,1,x\n", "", "line 2: the position 'x' is no number"),
        ("word,item,zone\na,,1\n", "", "line 2: its passage is blank"),
        ("word,item\na,1\nb,2\nc,1\n", ":position=rows", "line 4: passage 1 goes on after another"),
    ],
)
def test_what_is_unclear_is_refused(score, content, options, message):
    assert message in score("a.csv", content, options, code=2)


@pytest.mark.parametrize("spec", ["bow", "cbow:dim=4:epochs=1"])
def test_embed_carries_columns_too(cli, tmp_path, spec):
    model, table = lmlab.fit(TOY, model=spec), tmp_path / "a.csv"
    model.save(tmp_path / "model")
    table.write_text(STIMULI)
    rows = records(cli("embed", tmp_path / "model", table).stdout)
    plain = cli("embed", tmp_path / "model", input="the dog runs\na cat\n\n").stdout.splitlines()
    assert column(rows, "item") == ["007", "2", "3"]
    assert [" ".join(list(row.values())[3:]).split() for row in rows] == list(map(str.split, plain))


def test_a_model_that_needs_no_training_is_given_directly(cli, tmp_path, corpus):
    trained, lines = lmlab.fit(TOY, "whitespace", "ngram:order=3"), ["the dog runs", "the king"]
    trained.export("arpa", tmp_path / "a.arpa")
    spec = f"arpa:path={tmp_path / 'a.arpa'}"
    assert lmlab.load(spec).score(lines) == pytest.approx(trained.score(lines), abs=1e-4)
    assert np.isfinite(lmlab.load(spec).score("the zebra")).all()
    assert len(records(cli("score --unit word", spec, input="the dog").stdout)) == 3
    assert cli("generate --prompt the", spec).stdout.startswith("the ")
    assert "punctuation is split off" in cli("score", spec, input="the dog, the cat.\n" * 9).stderr
    upper = corpus(train=["x"], valid=[line.upper() for line in lines])
    row = json.loads(
        cli("eval --format jsonl -e perplexity -c", f"{upper}:lowercase=true", spec).stdout
    )
    assert row["metrics"]["nll"] == pytest.approx(-trained.score(lines).sum(), abs=1e-4)
    assert "training_lines_unknown" not in row["provenance"]
    lmlab.load(spec).save(tmp_path / "saved")
    assert lmlab.load(tmp_path / "saved").score(lines) == pytest.approx(
        lmlab.load(spec).score(lines)
    )
    assert "ngram must be trained first" in cli("score ngram", input="a", code=2).stderr
