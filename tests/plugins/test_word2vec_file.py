"""word2vec files: what is written is read back, by gensim too, and damage gets a clear error."""

import gzip
from unicodedata import normalize

import numpy as np
import pytest

from lmlab import (
    RESERVED,
    Context,
    InputError,
    Strings,
    Tokens,
    TrainingData,
    Vocabulary,
    WholeWords,
)
from lmlab_plugins.exporters.word2vec import Word2vec, Word2vecBinary
from lmlab_plugins.representations.negative_sampling import TokenVectors
from lmlab_plugins.representations.vectors import Vectors

PIECES = [b"a", b" ", b" a", b"\t", "\xa0".encode(), b"\xe7\x8c", b"<s>", b"<0x20>", "猫".encode()]
VOCABULARY = Vocabulary.of(PIECES)
TABLE = np.random.default_rng(0).normal(size=(len(VOCABULARY), 4)).astype(np.float32)
TABLE[:RESERVED] = 0
CLEAN = "3 2\né 1 -2.5e-1\n\xa0 3 4\nb 5 6\n"


def export(path, binary):
    exporter = Word2vecBinary() if binary else Word2vec()
    exporter.write(path, WholeWords(VOCABULARY), TokenVectors(TABLE, {}))


def imported(path, **options):
    return Vectors(path=path, **options).fit(TrainingData(VOCABULARY, Tokens.of([])), Context())


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.gz"])
@pytest.mark.parametrize("binary", [False, True])
def test_awkward_tokens_survive_export_and_import(tmp_path, name, binary):
    export(tmp_path / name, binary)
    assert np.array_equal(imported(tmp_path / name).token_vectors(), TABLE)
    assert list(imported(tmp_path / name, limit=2).words) == PIECES[:2]
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    peer = keyed.load_word2vec_format(str(tmp_path / name), binary=binary)
    assert np.array_equal(peer.vectors, TABLE[RESERVED:])
    peer.save_word2vec_format(str(tmp_path / "peer"), binary=binary)
    assert np.array_equal(imported(tmp_path / "peer").token_vectors(), TABLE)


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("clean", CLEAN.encode(), "utf-8"),
        ("glove", CLEAN[4:].encode(), "utf-8"),
        ("windows", ("\ufeff" + CLEAN.replace("\n", " \r\n\r\n")).encode(), "utf-8"),
        ("tabs", CLEAN.replace(" ", "\t").rstrip().encode(), "utf-8"),
        ("packed.gz", gzip.compress(CLEAN.encode(), mtime=0), "utf-8"),
        ("wide", CLEAN.encode("utf-16"), "utf-16"),
        ("old", CLEAN.encode("cp1252"), "cp1252"),
    ],
)
def test_text_files_as_people_save_them(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content)
    fitted = imported(tmp_path / name, encoding=encoding)
    found = fitted.unknown_vectors(Strings.of(["é", "\xa0", " b", "c"]))
    assert found.tolist() == [[1, -0.25], [3, 4], [5, 6], [0, 0]]
    if encoding != "utf-8":
        with pytest.raises(InputError, match="encoding="):
            imported(tmp_path / name)


@pytest.mark.parametrize("header", [b"", b"3 2\n"])
@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize(
    "word", [b"sea otter", b". . .", b"a\fb", b" ", "ёжик".encode()[:-1], b"x" * 99 + b"\xc3"]
)
def test_one_odd_word_leaves_the_others_usable(tmp_path, header, first, word):
    lines = [b"otter 1 2\n", b"sea 3 4\n"]
    lines.insert(0 if first else 1, word + b" 0.5 0.25\n")
    (tmp_path / "v").write_bytes(header + b"".join(lines))
    data = TrainingData(Vocabulary.of(["sea"], "between"), Tokens.of([]))
    fitted = Vectors(path=tmp_path / "v").fit(data, Context())
    assert fitted.unknown_vectors(Strings.of(["otter", "sea"])).tolist() == [[1, 2], [3, 4]]
    assert set(fitted.known_words().texts()) - {"a\fb"} == {"otter", "sea"}


@pytest.mark.parametrize("binary", [False, True])
def test_a_last_letter_in_cp1252_is_not_taken_for_a_cut(tmp_path, binary):
    numbers = np.float32([1, 2]).tobytes() if binary else b"1 2"
    (tmp_path / "v").write_bytes(b"1 2\ncaf\xe9 " + numbers + b"\n")
    with pytest.raises(InputError, match=r"vector 1 is not UTF-8.*encoding="):
        imported(tmp_path / "v")
    assert imported(tmp_path / "v", encoding="cp1252").words.texts() == ["café"]


@pytest.mark.parametrize(("corpus", "file"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_words_are_matched_in_the_corpus_normal_form(tmp_path, corpus, file):
    lines = [normalize(file, "café 1 2"), normalize(file, "é 0 0"), normalize(corpus, "é 3 4")]
    (tmp_path / "v").write_text("\n".join(lines), encoding="utf-8")
    vocabulary = Vocabulary.of([normalize(corpus, word) for word in ("café", "é")], "between")
    fitted = Vectors(path=tmp_path / "v").fit(TrainingData(vocabulary, Tokens.of([])), Context())
    assert fitted.token_vectors()[RESERVED:].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no vectors"),
        ("2 2\na 1 2\nb 1\n", "line 3: expected a word and 2 finite numbers"),
        ("2 2\na 1 2\nb 0.5 1 2\n", "line 3"),
        ("a 1 2\nb c 1\n", "line 2"),
        ("1 2\na 1 nan\n", "line 2"),
        ("1 2\na 1 1e99\n", "line 2"),
        ("3 2\na 1 2\n", "promises 3 vectors, but it holds 1"),
        ("1 2\na 1 2\nb 1 2\n", "promises 1 vectors, but it holds 2"),
        ("999999999999 999999999999\na 1\n", "line 1"),
        ("some ordinary text\n", "line 1"),
    ],
)
def test_errors_name_the_place(tmp_path, content, message):
    (tmp_path / "bad").write_text(content)
    with pytest.raises(InputError, match=message):
        imported(tmp_path / "bad")


@pytest.mark.parametrize("binary", [False, True])
def test_random_damage_is_an_input_error_or_leaves_usable_vectors(tmp_path, binary):
    rng, path = np.random.default_rng(0), tmp_path / "damaged"
    export(path, binary)
    whole, refused = path.read_bytes(), 0
    for _ in range(300):
        at = rng.integers(len(whole))
        path.write_bytes(whole[:at] + rng.bytes(rng.integers(3)) + whole[at + rng.integers(9) :])
        try:
            assert np.isfinite(imported(path).token_vectors()).all()
        except InputError as error:
            assert str(path) in str(error)
            refused += 1
    assert refused > 100
    for size in range(4, whole.rindex(b" ")):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError):
            imported(path)
