import json

import pyarrow
import pytest
from pyarrow import parquet

from lmlab import InputError
from reading import rows_of, save, splits_of, table


def word(id, form, misc="_"):
    return [id, form, *"_______", misc]


CONLLU = (
    "# sent_id = 1\n# text = x = y\n"
    + table([word(1, "x"), word(2, "="), word(3, "y")])
    + "\n"
    + table([word("1-2", "du"), word(1, "de"), word(2, "le"), word("2.1", "is")])
    + table([word(3, "pain", "SpaceAfter=No"), word(4, ".")])
)
LOOKALIKES = {
    "conllu": (CONLLU, ["x = y", "du pain."]),
    "numbered": ('1\t"Yes," he said\n2\t3\tboats\n', ['"Yes," he said', "3 boats"]),
    "fasttext": ("__label__a one two\n\nthree\t__label__b\n", [("one two", "a"), ("three", "b")]),
    "jsonl": ('{"text": "a"}\n{"text": "b"}\n', ["a", "b"]),
}


@pytest.mark.parametrize("format", LOOKALIKES)
def test_text_that_is_plainly_something_else_needs_its_format(tmp_path, format):
    content, expected = LOOKALIKES[format]
    spec = save(tmp_path, "a.txt", content)
    with pytest.raises(InputError, match=f"format={format} .* format=text"):
        rows_of(spec)
    assert rows_of(f"{spec}:format={format}") == expected
    assert rows_of(f"{spec}:format=text")[0] == " ".join(content.splitlines()[0].split())


@pytest.mark.parametrize("content", ["1\ta\nb\n", "# a\n# b\n", "use __label__x\nhere\n"])
def test_text_that_only_begins_like_a_format_is_text(tmp_path, content):
    assert len(rows_of(save(tmp_path, "a.txt", content))) == 2


def test_conllu_goes_by_its_suffix(tmp_path):
    assert rows_of(save(tmp_path, "a.conllu", CONLLU)) == LOOKALIKES["conllu"][1]


def test_a_real_treebank(data):
    sentences = rows_of(data / "conllu/*")
    assert len(sentences) == 1000
    assert sentences[0].startswith("Obama'nın Özel Asistanı")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conllu", CONLLU + "\nEU\tNNP\tB-ORG\n", "sentence at line 14 is not CoNLL-U"),
        ("a.conllu", CONLLU.replace("\n\n", "\n"), "a blank line must come"),
        ("a.txt:format=fasttext", "__label__a x\n__label__a __label__b y\n", "line 2 has 2 labels"),
        ("a.txt:format=numbered", "1\ta\n\n2;b\n", "line 3 doesn't start with a number"),
        ("a.txt:lowercase=tr", "a", "true, false or turkish"),
        ("a.conllu:text=2", CONLLU, "are for tables"),
        ("text.zip:encoding=latin-1", "PK", "ZIP archive; unpack"),
        ("text.tar.gz", "", "tar archive"),
        ("model.klm", "", "KenLM"),
        ("model.binary", "", "KenLM"),
        ("model.bin", "", "KenLM, fastText"),
        ("model.ftz", "", "fastText"),
        ("book.XLSX:text=2", "", "Excel"),
        ("paper.pdf", "%PDF", "PDF document"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(save(tmp_path, name, content))


def test_a_table_on_stdin_loses_no_row(cli):
    text = table([(i, f"line {i}") for i in range(300)])
    rows = [
        json.loads(cli(f"run -c {spec} --format jsonl", input=text).stdout)["metrics"]
        for spec in ("-:format=tsv:text=2", "-:format=numbered")
    ]
    assert rows[0] == rows[1]


def test_minus_one_is_a_label_only_beside_others(tmp_path):
    def write(name, labels, metadata=None):
        columns = {"text": ["a"] * len(labels), "label": labels}
        parquet.write_table(pyarrow.table(columns, metadata=metadata), tmp_path / f"{name}.parquet")

    classes = {"info": {"features": {"label": {"names": ["no", "yes"], "_type": "ClassLabel"}}}}
    write("train-0", [-1, -1])
    write("train-1", [1])
    write("valid", [1, -1], {"huggingface": json.dumps(classes)})
    write("test", [-1, -1])
    found = splits_of(tmp_path)
    labels = [found[split].labels.texts() for split in ("train", "valid", "test")]
    assert labels == [["-1", "-1", "1"], ["1", ""], ["", ""]]
