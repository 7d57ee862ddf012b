import bz2
import gzip
import json
import lzma
import unicodedata

import pyarrow
import pytest
from pyarrow import parquet

from lmlab import InputError
from reading import rows_of, splits_of

LINES = ["café au lait", "naïve 猫", "the end"]
CLEAN = "".join(f"{line}\n" for line in LINES)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.txt", CLEAN.encode("utf-8-sig")),
        ("crlf.txt", CLEAN.replace("\n", "\r\n").encode()),
        ("cr.txt", CLEAN.replace("\n", "\r").encode()),
        ("unended.txt", CLEAN.strip().encode()),
        ("blank.txt", CLEAN.replace("\n", " \n\n \t\n").encode()),
        ("nfd.txt", unicodedata.normalize("NFD", CLEAN).encode()),
        ("a.txt.gz", gzip.compress(CLEAN.encode("utf-8-sig"))),
        ("a.txt.bz2", bz2.compress(CLEAN.encode())),
        ("a.txt.xz", lzma.compress(CLEAN.encode())),
        ("d[1].txt", CLEAN.encode()),
        ("a,b c.txt", CLEAN.encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, name, content):
    (tmp_path / "d1.txt").write_text("a decoy")
    (tmp_path / name).write_bytes(content)
    assert rows_of(tmp_path / name) == LINES


def test_only_line_feeds_and_returns_end_a_line(tmp_path):
    (tmp_path / "a.txt").write_bytes("a\u2028b\x85c\x0cd\n".encode())
    assert rows_of(tmp_path / "a.txt") == ["a\u2028b\x85c d"]


@pytest.mark.parametrize(
    ("encoding", "line"),
    [("utf-16", "café"), ("utf-16-le", "plain"), ("cp1252", "café"), ("gbk", "猫和狗")],
)
@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_another_encoding_must_be_named(tmp_path, encoding, line, name):
    content = f"{line}\n".encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    with pytest.raises(InputError, match=rf"{name} is not utf-8.*encoding="):
        rows_of(tmp_path / name)
    assert rows_of(f"{tmp_path / name}:encoding={encoding}") == [line]


def test_a_cut_archive_is_refused(tmp_path):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(CLEAN.encode())[:-9])
    with pytest.raises(InputError, match=r"cannot read .*a\.txt\.gz"):
        rows_of(tmp_path / "a.txt.gz")


def test_cleaning_options(tmp_path):
    (tmp_path / "a.txt").write_text(" Ａ  ﬁ\n", encoding="utf-8")
    assert rows_of(tmp_path / "a.txt") == ["Ａ ﬁ"]
    assert rows_of(f"{tmp_path}/a.txt:normalize=nfkc:lowercase=true:spaces=keep") == [" a  fi"]


def test_folders_globs_and_limit(tmp_path):
    files = {"wiki.train.0.txt": "a\nb", "wiki.train.1.txt": "c", "dev.txt": "d", "README": "no"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    found = splits_of(tmp_path)
    assert (list(found.train), list(found.valid), found.test) == (["a", "b", "c"], ["d"], None)
    assert rows_of(f"{tmp_path}/*.txt:limit=3") == ["d", "a", "b"]
    (tmp_path / "validation.txt").write_text("e")
    with pytest.raises(InputError, match=r"both dev\.txt and validation\.txt"):
        splits_of(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        splits_of(tmp_path / "*.md")


def test_one_file_is_split_by_hash_so_duplicates_stay_together(tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"line {i % 4000}\n" for i in range(8000)))
    found = splits_of(tmp_path / "a.txt", cut=True)
    train, valid, test = (list(found[name]) for name in ("train", "valid", "test"))
    assert sorted([*set(train), *valid, *test]) == sorted(f"line {i}" for i in range(4000))
    assert found.copies_left_out == {"valid": len(valid), "test": len(test)}
    assert [len(train), len(valid), len(test)] == pytest.approx([7200, 200, 200], rel=0.2)
    limited = splits_of(f"{tmp_path}/a.txt:limit=10", cut=True)
    assert (len(limited.train), list(limited.valid)) == (10, list(found.valid))


def test_stdin_is_read_once_and_never_taken_for_earlier_input(cli):
    def predictions(line):
        text = "".join(f"{line} {i}\n" for i in range(200))
        rows = cli("run -c - -m ngram:order=2,3 --format jsonl", input=text).stdout.splitlines()
        return [
            json.loads(row)["metrics"]["predictions"] / json.loads(row)["provenance"]["lines"]
            for row in rows
        ]

    assert (predictions("a"), predictions("a b")) == ([3, 3], [4, 4])
    assert "no text" in cli("run -c -", input="\n \n", code=2).stderr


TYPED = [("NA", "null"), ("007", "007"), ("2020-01-01", "1.50")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,label\nNA,null\n007,007\n2020-01-01,1.50\n"),
        ("a.csv", "Label;Text\nnull;NA\n007;007\n1.50;2020-01-01\n"),
        ("a.csv", 'My data,\n,\n"text", label\n\nNA,null\n,\n007,007\n2020-01-01,1.50\n,\n'),
        ("a.tsv", "id\ttext\tlabel\n1\tNA\tnull\n2\t007\t007\n3\t2020-01-01\t1.50\n"),
        ("a.csv", "```csv\ntext,label\nNA,null\n007,007\n2020-01-01,1.50\n```\n"),
        ("a.json", json.dumps([{"text": text, "label": y} for text, y in TYPED], indent=1)),
        ("a.tsv:text=2:label=1", "null\tNA\n007\t007\n1.50\t2020-01-01\n"),
        ("a.csv:text=body:label=y", "y,body\nnull,NA\n007,007\n1.50,2020-01-01\n"),
        (
            "a.jsonl",
            '{"text":"NA","label":"null"}\n\n{"label":"007","text":"007"}\n'
            '{"text":"2020-01-01","label":1.50}',
        ),
    ],
)
def test_cells_stay_as_typed(tmp_path, name, content):
    (tmp_path / name.partition(":")[0]).write_text(content)
    assert rows_of(tmp_path / name) == TYPED


def test_parquet_and_a_huge_cell(tmp_path):
    texts, labels = zip(*TYPED, strict=True)
    parquet.write_table(pyarrow.table({"text": texts, "label": labels}), tmp_path / "a.parquet")
    assert rows_of(tmp_path / "a.parquet") == TYPED
    (tmp_path / "a.csv").write_text(f'text,label\n"{"x" * (20 << 20)}\ny",a\n')
    assert splits_of(tmp_path / "a.csv").train.lines.lengths.tolist() == [(20 << 20) + 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\na,b\nc,d,e\n", "line 3: 3 cells where 2"),
        ('text,label\n"a,b\nc,d\n', "line 2: a quote is not closed"),
        ("review,stars\na,1\n", "no column 'text' among 'review', 'stars'"),
    ],
)
def test_an_ambiguous_table_gets_a_message(tmp_path, content, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path / "a.csv")


def test_both_sms_files_hold_the_same_rows(data):
    rows = rows_of(data / "classify/sms_spam.csv")
    assert len(rows) == 5574
    assert rows == rows_of(data / "classify/sms_spam.tsv:text=2:label=1")
