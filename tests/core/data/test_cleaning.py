import unicodedata

import pytest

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


def test_a_model_of_format_1_cleans_as_it_did():
    saved = {"normalize": "nfkc", "spaces": "collapse", "lowercase": True}
    old = Cleaning.of_format_1(saved)
    assert cleaned(Cleaning(**old.model_dump()), "№ ™ İ") == "No TM i\u0307"
    assert Cleaning.of_format_1(saved | {"normalize": "nfc"}) == Cleaning(lowercase=True)
