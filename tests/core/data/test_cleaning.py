import json
import unicodedata

import pytest

import lmlab
from lmlab.base import digests
from lmlab.data import Cleaning
from reading import rows_of, save


def cleaned(cleaning, text):
    return cleaning.clean_each([text]).texts()[0]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_turkish_has_two_letters_i(tmp_path, form):
    text = unicodedata.normalize(form, "İnek Ilık MİLLÎ")
    assert rows_of(save(tmp_path, "a.txt:lowercase=turkish", text)) == ["inek ılık millî"]


@pytest.mark.parametrize("form", ["nfkc", "nfkd"])
def test_normalizing_leaves_no_capitals(form):
    assert cleaned(Cleaning(lowercase=True, normalize=form), "№ ™ A") == "no tm a"


def test_a_model_of_format_1_cleans_as_it_did(tmp_path):
    corpus = save(tmp_path, "a.txt:normalize=nfkc:lowercase=true", "a b\n")
    lmlab.fit(corpus, "byte").save(tmp_path / "model")
    assert cleaned(lmlab.load(tmp_path / "model").cleaning, "№ A") == "no a"
    path = tmp_path / "model/model.json"
    manifest = json.loads(path.read_text()) | {"lmlab_model_format": 1}
    del manifest["digest"]
    path.write_text(json.dumps(manifest | {"digest": digests.of_value(manifest)}))
    lmlab.load(path.parent).save(tmp_path / "again")
    for folder in "model", "again":
        assert cleaned(lmlab.load(tmp_path / folder).cleaning, "№ A") == "No a"
