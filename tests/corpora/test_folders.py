import pytest

from lmlab import InputError
from reading import corpus_of, save


def sorted_out(folder, names, options=""):
    """The names that each split reads, and those that are left out."""
    for name in names.split():
        save(folder, name, "a\n")
    corpus = corpus_of(f"{folder}{options}")
    found = {**corpus.files_by_split(), "left out": corpus.files_left_out()}
    return {
        key: " ".join(path.relative_to(folder).as_posix() for path in paths)
        for key, paths in found.items()
    }


def test_only_text_and_tables_count_and_the_rest_is_listed(tmp_path):
    names = "train.txt train.log test.py eval.txt .hidden dev/a.dev dev/README dev/b.png docs/a.txt"
    assert sorted_out(tmp_path, names) == {
        "train": "train.txt",
        "valid": "dev/a.dev",
        "left out": "dev/README dev/b.png docs eval.txt test.py train.log",
    }
    assert sorted_out(tmp_path, "", ":test=eval.txt")["test"] == "eval.txt"


@pytest.mark.parametrize(
    "names",
    [
        "train.en",
        "wiki.train.raw",
        "train10.txt train9.txt",
        "train.0.txt.bz2 train.1.txt.bz2",
        "train-00000-of-00009-ab12.parquet train-00004-of-00009-9f3c.parquet",
    ],
)
def test_shards_are_joined(tmp_path, names):
    assert sorted_out(tmp_path, names) == {"train": names, "left out": ""}


@pytest.mark.parametrize(
    "names",
    [
        "train_100M/a.train train_10M/a.train",
        "train_1k.txt train_2k.txt",
        "train_1000.txt train_5000.txt",
        "train.v1.txt train.v2.txt",
        "ud-train.conllu ud-train.txt",
    ],
)
def test_two_sizes_or_versions_are_two_candidates(tmp_path, names):
    first, second = (name.partition("/")[0] for name in names.split())
    with pytest.raises(InputError, match=f"both {first} and {second} .*train={first}"):
        sorted_out(tmp_path, names)
    found = sorted_out(tmp_path, "", f":train={second}")
    assert found == {"train": names.split()[1], "left out": first}
    assert sorted_out(tmp_path, "", ":train=*train*")["train"] == names


def test_no_file_is_in_two_splits(tmp_path):
    found = sorted_out(tmp_path, "train.txt test.txt", ":valid=test.txt")
    assert found == {"train": "train.txt", "valid": "test.txt", "left out": ""}
    with pytest.raises(InputError, match="must not share a file"):
        sorted_out(tmp_path, "", ":train=*.txt:valid=test.txt")
    with pytest.raises(InputError, match=r"valid=dev\.txt matches no file"):
        sorted_out(tmp_path, "", ":valid=dev.txt")
