"""The table reader, as a corpus and as each evaluator uses it."""

import csv
import json
import random

import pytest

from lmlab import InputError
from reading import items_of, rows_of, save, table

NOUNS = ["heron", "otter", "badger", "magpie", "beetle", "lizard"]
MESSAGES = [(["ham", "spam"][i % 2], f"see the {NOUNS[i % 6]} at {i}") for i in range(40)]


def test_a_text_that_looks_like_a_heading_is_a_text(tmp_path):
    for at, text in (30, "Text!"), (30, "text"), (0, "Text!"):
        rows = [*MESSAGES[:at], ("ham", text), *MESSAGES[at:]]
        assert rows_of(save(tmp_path, "a.tsv:text=2", table(rows))) == [row[1] for row in rows]


@pytest.mark.parametrize("header", [("kind", "message"), ("0", "1")])
def test_numbered_columns_under_unknown_headings_need_the_header_option(tmp_path, header):
    spec = save(tmp_path, "a.tsv:text=2:label=1", table([header, *MESSAGES]))
    with pytest.raises(InputError, match=r"header=true.*header=false"):
        rows_of(spec)
    assert rows_of(f"{spec}:header=true") == [row[::-1] for row in MESSAGES]
    assert len(rows_of(f"{spec}:header=false")) == 41


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv:text=2:label=1", table([("A title", ""), *MESSAGES[:4]]), "may be a header"),
        ("a.csv", "text,Text\na,b\n", r"'text' \(column 1\) and 'Text' \(column 2\).*text=N"),
        ("a.csv:text=3", "a,b\nc,d\n", "no column 3 for text=; it has 2"),
        ("a.csv:text=0", "a,b\nc,d\n", "numbered from 1"),
        ("a.csv:text=1:label=1", "a,b\nc,d\n", "chosen twice"),
        ("a.jsonl", '{"body": "a"}\n', "line 1, has no column 'text' among 'body'; give text=N"),
        ("a.jsonl", '{"text": "a"}\n{"text": [1]}\n', "line 2: 'text' holds a list"),
    ],
)
def test_a_doubtful_column_gets_a_message(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(save(tmp_path, name, content))


def test_a_number_means_a_key_of_the_first_record(tmp_path):
    content = '{"id": 1, "body": "a"}\n{"body": "b", "id": 2}\n'
    assert rows_of(save(tmp_path, "a.jsonl:text=2", content)) == ["a", "b"]


def test_joined_files_may_repeat_their_header(tmp_path):
    assert rows_of(save(tmp_path, "a.csv", "id,text\n1,a\nid,text\n2,b\n")) == ["a", "b"]


def test_the_process_keeps_its_limit_on_csv_cells(tmp_path):
    before = csv.field_size_limit(1000)
    try:
        assert rows_of(save(tmp_path, "a.csv", f"text\n{'x' * 2000}\n")) == ["x" * 2000]
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(before)


CLEAN = {
    "corpus": [("text", "label"), *(row[::-1] for row in MESSAGES[:6])],
    "pairs": [("good", "bad"), *((f"the {n} runs", f"the {n} run") for n in NOUNS)],
    "similarity": [("word1", "word2", "score"), *((n, "boat", len(n) / 4) for n in NOUNS)],
    "analogy": [("a", "b", "c", "d"), *(("dog", "dogs", n, f"{n}s") for n in NOUNS)],
    "morphology": [("word", "morphemes"), *((f"{n}s", f"{n} @@s") for n in NOUNS)],
    "morphology ": [
        ("wordform", "preceding_part", "stem", "following_part"),
        *((f"{n}s", "", n, "s") for n in NOUNS),
        ("undo", "un", "do", ""),
    ],
}
UNKNOWN = ["x", "col_1", "Column B", "Satz", "V3", "my field", "значение"]


def changed(rows, rng):
    """The table with some of: its columns permuted, an index column, other headings."""
    columns = [list(column) for column in zip(*rows, strict=True)]
    if rng.random() < 0.5:
        rng.shuffle(columns)
    for column, name in zip(columns, rng.sample(UNKNOWN, len(columns)), strict=True):
        # Without its label column, a corpus is simply unlabelled.
        if column[0] != "label":
            column[0] = rng.choice([column[0], column[0].upper(), f" {column[0].title()}", name])
    if rng.random() < 0.4:
        index = [rng.choice(["", "id"]), *range(len(rows) - 1)]
        columns.insert(rng.choice([0, len(columns)]), index)
    return list(zip(*columns, strict=True))


@pytest.mark.parametrize("reader", CLEAN)
def test_a_rearranged_table_gives_the_same_items_or_a_refusal(tmp_path, reader):
    def read(rows, suffix):
        records = [[json.dumps(dict(zip(rows[0], row, strict=True)))] for row in rows[1:]]
        text = table(records if suffix == "jsonl" else rows, {"csv": ","}.get(suffix, "\t"))
        path = save(tmp_path, f"a.{suffix}", text)
        return rows_of(f"{path}:format={suffix}") if reader == "corpus" else items(path)

    def items(path):
        return items_of(f"{reader.strip()}:data={path}")

    expected, rng, refused = read(CLEAN[reader], "tsv"), random.Random(0), 0
    assert len(expected) == len(CLEAN[reader]) - 1
    for _ in range(120):
        rows = changed(CLEAN[reader], rng)
        try:
            assert read(rows, rng.choice(["csv", "tsv", "jsonl"])) == expected, rows[0]
        except InputError as error:
            assert "=" in str(error)  # it names an option
            refused += 1
    assert 0 < refused < 100
