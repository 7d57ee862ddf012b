import json
import mmap
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmlab
from lmlab import InputError, Vocabulary

SMALL = "toy:train=200"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    lmlab.fit(SMALL, "bpe:vocab_size=300").save(folder)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def test_a_model_is_memory_mapped_and_outlives_its_workspace(workspace, tmp_path):
    model = lmlab.fit(SMALL)
    model.save(tmp_path / "model")
    expected = model.score("the dog runs")
    shutil.rmtree(workspace)
    loaded = lmlab.load(tmp_path / "model")
    assert loaded.score("the dog runs") == expected
    owner = loaded.fitted.trie.levels[-1].weights
    while hasattr(owner, "base"):
        owner = owner.base
    assert isinstance(owner, mmap.mmap)


@given(data=st.data())
def test_any_damage_is_refused_or_harmless(saved, data):
    files = contents(saved)
    path = data.draw(st.sampled_from(list(files)))
    at = data.draw(st.integers(0, len(files[path]) - 1))
    tail = data.draw(st.sampled_from([b"", files[path][at + 1 :]]))
    expected = lmlab.load(saved).score("the dog runs")
    try:
        path.write_bytes(files[path][:at] + data.draw(st.binary(max_size=2)) + tail)
        assert lmlab.load(saved).score("the dog runs") == expected
    except InputError as error:
        assert str(saved) in str(error)
    finally:
        path.write_bytes(files[path])


def test_a_newer_format_is_refused_by_name(saved, tmp_path):
    copy = shutil.copytree(saved, tmp_path / "model")
    manifest = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps(manifest | {"lmlab_model_format": 3}))
    with pytest.raises(InputError, match=r"model format 3.*upgrade lmlab"):
        lmlab.load(copy)


def test_only_a_model_is_ever_replaced(cli, saved, tmp_path):
    copy = shutil.copytree(saved, tmp_path / "model")
    cli(f"fit -c {SMALL} -t char -o", copy)
    assert lmlab.load(copy).config.labels["tokenizer"] == "char"
    (copy / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    assert "notes.txt" in cli(f"fit -c {SMALL} -o", copy, code=2).stderr
    assert "is not a model" in cli(f"fit -c {SMALL} -o", tmp_path, code=2).stderr
    assert contents(tmp_path) == before


def test_a_failed_save_leaves_what_was_there(saved, tmp_path, monkeypatch):
    copy, model = shutil.copytree(saved, tmp_path / "model"), lmlab.fit(SMALL, "char")
    before = contents(tmp_path)

    def full_disk(self, folder):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Vocabulary, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(copy)
    assert contents(tmp_path) == before
