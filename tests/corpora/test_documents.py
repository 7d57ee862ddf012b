"""Reading, cleaning and splitting documents."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmlab
from lmlab import InputError, Text
from lmlab.data import documents, words
from reading import rows_of, save, splits_of

CODE = "def f(x):\n\tif x:  \n\n        return  1\n"


def jsonl(texts, **columns):
    return "".join(json.dumps({"text": text, **columns}) + "\n" for text in texts)


def story(name, lines=40):
    return "\n".join(f"line {line} of the story called {name}" for line in range(lines))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a.txt", ["def f(x):", "if x:", "return 1"]),
        ("a.txt:documents=files", [CODE[:-1]]),
        ("a.txt:documents=files:spaces=collapse", ["def f(x):\nif x:\nreturn 1"]),
        ("a.txt:documents=paragraphs", ["def f(x):\n\tif x:  ", "return 1"]),
        ("a.txt:documents=rows", ["def f(x):", "if x:", "return 1"]),
        ("a.jsonl", [CODE[:-1], "b c"]),
        ("a.jsonl:spaces=keep", [CODE[:-1], " b  c"]),
        ("a.jsonl:documents=lines", ["def f(x):", "if x:", "return 1", "b c"]),
        ("a.jsonl:documents=paragraphs", ["def f(x):\n\tif x:  ", "return 1", "b c"]),
        ("a.jsonl:documents=files", [f"{CODE} b  c"]),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_kind_of_document(tmp_path, name, expected, line_end):
    text = CODE.replace("\n", line_end)
    assert (
        rows_of(save(tmp_path, name, text if ".txt" in name else jsonl([text, " b  c"])))
        == expected
    )


def test_no_document_goes_on_into_the_next_file(tmp_path):
    for name, text in ("a.py", "a\n b"), ("in/b.py", "c\nd\n"), ("in/c.py", ""), ("d.py", " \n\n"):
        save(tmp_path, name, text)
    for unit in "files", "paragraphs":
        assert rows_of(f"{tmp_path}/**/*.py:documents={unit}") == ["a\n b", "c\nd"]


def test_a_hub_data_set_and_a_labelled_table_keep_their_rows(tmp_path):
    spec = save(tmp_path, "train.jsonl", jsonl([CODE], label="x"))
    assert rows_of(f"hub:name={tmp_path}") == [CODE[:-1]]
    assert rows_of(spec) == [(CODE[:-1], "x")]
    assert rows_of(f"{spec}:documents=lines") == [("def f(x): if x: return 1", "x")]
    with pytest.raises(InputError, match="each row has a label; give documents=rows"):
        rows_of(f"{spec}:documents=files")


@given(st.lists(st.text("ab \n", max_size=6).map(lambda text: f"{text}\n"), max_size=6))
def test_paragraphs_do_not_depend_on_the_blocks(blocks):
    assert list(documents.paragraphs(blocks)) == re.findall("(?m)(?:^ *[ab].*\n)+", "".join(blocks))


@given(st.lists(st.text("aé \n\t", max_size=30), max_size=4))
def test_words_and_chunks_are_those_of_plain_patterns_however_long_a_row_is(rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "_PORTION", 3)
        text = Text.of(rows)
        chunks = text.chunk_counts().as_dict()
    names = np.array(text.lexicon.types.texts(), object)[text.word_ids]
    found = [list(part) for part in np.split(names, text.word_offsets[1:-1])][: len(rows)]
    assert found == [re.findall(r"\S+|\n", row) for row in rows]
    assert text.single_spaced == all(row == " ".join(row.split()) for row in rows)
    plain = [c for row in rows if row for c in re.findall(r" ?\S+|\s+?(?= \S)|\s+", f" {row}")]
    assert chunks == {chunk: plain.count(chunk) for chunk in plain}


@pytest.mark.parametrize("count", [20, 21, 23, 30, 200])
def test_splits_keep_documents_whole_and_none_is_empty(tmp_path, count):
    stories = [story(number) for number in range(count)]
    splits = splits_of(save(tmp_path, "a.jsonl", jsonl(stories)), cut=True)
    parts = [list(splits[name]) for name in ("train", "valid", "test")]
    assert sorted(text for part in parts for text in part) == sorted(stories)


@pytest.mark.parametrize(
    ("name", "text", "gap"),
    [
        ("a.txt:documents=files", story("a", 400), "\n"),
        ("a.txt", " ".join(map(str, range(3000))), " "),
        ("a.txt", "".join(map(chr, range(0x4E00, 0x5E00))), ""),
    ],
    ids=["lines", "words", "characters"],
)
def test_one_long_document_is_cut_into_contiguous_parts(tmp_path, name, text, gap):
    splits = splits_of(save(tmp_path, name, text), cut=True)
    parts = [part for name in ("train", "valid", "test") for part in splits[name]]
    assert gap.join(parts) == text
    assert [len(part) / len(text) for part in parts] == pytest.approx([0.9, 0.05, 0.05], abs=0.005)


def test_a_few_documents_are_cut_only_near_the_end_and_count_once(tmp_path):
    stories = [story(name) for name in "abcdefgh"]
    splits = splits_of(save(tmp_path, "a.jsonl", jsonl([*stories, stories[0]])), cut=True)
    *whole, begun = splits.train
    assert whole == stories[:7] and "\n".join([begun, *splits.valid, *splits.test]) == stories[7]


def test_a_part_of_the_training_document_is_not_scored_as_test(tmp_path):
    numbers = np.random.default_rng(0).integers(1000, size=8000)
    spec = save(tmp_path, "a.txt", " ".join(map(str, numbers)))
    with pytest.raises(InputError, match="--hold-out"):
        lmlab.evaluate(lmlab.fit(spec, "char", "ngram:order=2"), spec, split="test")
    model = lmlab.fit(spec, "char", "ngram:order=2", hold_out=True)
    for settings, seen in ({"split": "test"}, 0), ({}, 1):
        (row,) = lmlab.evaluate(model, spec, "perplexity", **settings).rows
        assert row["provenance"]["lines_in_train"] == seen


def test_an_evaluator_with_its_own_items_asks_for_no_held_out_text(tmp_path):
    spec = save(tmp_path, "a.txt", "the dog runs\nthe dogs run\n")
    pairs = save(tmp_path, "pairs.tsv", "good\tbad\nthe dog runs\tthe dog run\n")
    with pytest.raises(InputError, match="too small"):
        lmlab.run(spec, "char", "ngram:order=5")
    (row,) = lmlab.run(spec, "char", "ngram:order=5", f"pairs:data={Path(pairs)}").rows
    assert row["status"] == "ok"
