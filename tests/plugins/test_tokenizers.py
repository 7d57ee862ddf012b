import dataclasses
import json
import os
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import lmlab
from lmlab import RESERVED, UNKNOWN, Context, InputError, Text
from lmlab_plugins.tokenizers.bpe import Bpe

AWKWARD = [
    "किताब पढ़ो",
    "a 1 猫",
    "ﬁ ² Ａ",
    "👨‍👩‍👧‍👦",
    "use <s> and </s> or <unk>",
    "Ġ ▁ ## [UNK] ##a <0x41> Ġthe",
    "no\u00a0break \u2028 nul\x00 esc\x1b",
    "long" * 100,
]
SUBWORDS = [
    "bpe:vocab_size=400",
    "bpe:vocab_size=400:alphabet=char",
    "bpe:vocab_size=400:cross_spaces=true",
    "bpe:vocab_size=400:trainer=lmlab:alphabet=char:split=gpt4:digits=3",
    "bpe:vocab_size=400:split=gpt2:cut=fewest",
    "bpe:vocab_size=400:split=none:cut=longest",
    "superbpe:vocab_size=400:transition=0.8:digits=1",
    "superbpe:vocab_size=400:transition=0.8:split=gpt4:cut=fewest",
    "picky-bpe:vocab_size=400:split=spaces:cut=longest",
    "unigram:vocab_size=400",
    r"unigram:vocab_size=400:pattern=\S{1,5} ?",
    "wordpiece:vocab_size=400",
]
ALL = [
    "whitespace",
    "char",
    "byte",
    "one-hot",
    "one-hot:unit=char",
    *SUBWORDS,
    "picky-bpe:vocab_size=400",
]
SMALL = "toy:train=500"


@pytest.fixture(scope="module")
def fitted():
    return dict(zip(ALL, lmlab.fit_tokenizers(SMALL, ALL), strict=True))


@pytest.mark.parametrize("spec", ALL)
@given(lines=st.lists(st.text(max_size=30), max_size=4))
def test_any_text_comes_back_and_spans_cover_it(fitted, spec, lines):
    model = fitted[spec]
    text = model.clean([*lines, *AWKWARD, ""])
    tokens = model.encode(text)
    assert model.decode(tokens) == list(text)
    spans = iter(model.tokenizer.spans(text, tokens))
    for line, size in zip(text.lines, tokens.lengths, strict=True):
        between = b" " if model.vocabulary.spacing == "between" else b""
        assert between.join(line[slice(*next(spans))] for _ in range(size)) == line


@pytest.mark.parametrize("spec", ALL)
def test_awkward_training_text_is_ordinary_and_bytes_are_counted_alike(corpus, spec):
    folder = corpus(train=[*AWKWARD, "abc"] * 3, valid=["é a b"], test=[*AWKWARD, "a☃c"])
    (row,) = lmlab.run(folder, spec).rows
    assert row["metrics"]["bytes"] == 7
    (row,) = lmlab.run(folder, spec, split="test").rows
    assert row["metrics"]["bits_per_byte"] > 0


def test_an_unseen_character_is_counted_and_spelled(corpus):
    (row,) = lmlab.run(corpus(train=["abc"], valid=["a☃c"]), "char").rows
    assert row["metrics"]["unknown"] == 1
    assert row["metrics"]["spelling_nll"] > 3 * np.log(256)


def test_letters_keep_their_marks(corpus):
    (model,) = lmlab.fit_tokenizers(corpus(train=AWKWARD[:3]), "bpe")
    assert model.tokenize(AWKWARD[:2]) == [[" किताब", " पढ़ो"], [" a", " 1", " 猫"]]
    assert unicodedata.normalize("NFKC", AWKWARD[2]) != model.decode(model.encode(AWKWARD[2]))[0]


@pytest.mark.parametrize("spec", SUBWORDS)
def test_ids_equal_the_librarys_on_the_exported_file(fitted, spec, tmp_path):
    model = fitted[spec]
    model.export("tokenizer-json", tmp_path / "tokenizer.json")
    peer = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    many = [" ".join(f"w{i}s" for i in range(700)), "the old dog near the cats runs", *AWKWARD]
    for lines in many, ["two  spaces\tand a tab ", " a"]:
        ours = [(ids - RESERVED).tolist() for ids in model.encode(Text.of(lines))]
        assert ours == [encoding.ids for encoding in peer.encode_batch(lines)]
        assert peer.decode_batch(ours) == lines
    (again,) = lmlab.fit_tokenizers(SMALL, f"pretrained:path={tmp_path}")
    assert again.tokenize(many) == model.tokenize(many)


def test_bpe_stops_early_and_names_its_minimum(corpus, cli):
    folder = corpus(train=["aa bb"], valid=["aa 猫"])
    (row,) = lmlab.run(folder, "bpe:vocab_size=5000").rows
    assert row["provenance"]["vocabulary_size"] == RESERVED + 256 + 4
    assert "259" in cli("run -t bpe:vocab_size=10", code=2).stderr
    with pytest.raises(InputError, match="vocab_size=261"):
        lmlab.fit_tokenizers(corpus(train=["猫 狗"]), "bpe:alphabet=char:vocab_size=260")


@pytest.mark.parametrize("name", ["bpe", "unigram", "wordpiece"])
@pytest.mark.parametrize("size", [259, 300])
def test_the_vocabulary_is_no_larger_than_asked(name, size):
    (model,) = lmlab.fit_tokenizers(SMALL, f"{name}:vocab_size={size}")
    assert size - 10 < len(model.vocabulary) <= size


@pytest.mark.parametrize("alphabet", ["byte", "char"])
def test_a_smaller_bpe_is_cut_from_a_larger_one_exactly(alphabet):
    rng = np.random.default_rng(0)
    text = Text.of("".join(rng.choice(list("aabçç "), 60)).strip() for _ in range(300))
    small, large = (Bpe(vocab_size=size, alphabet=alphabet) for size in (330, 700))
    assert small.source([small, large]) == large
    derived = small.derive(large.fit(text, Context()))
    assert derived.definition == small.fit(text, Context()).definition


@pytest.mark.parametrize("alphabet", ["byte", "char"])
def test_training_on_counted_words_equals_training_on_lines(alphabet):
    text = Text.of([*AWKWARD, *["the dog, the Ġdog 12"] * 300, *map(str, range(2000))])
    bpe = Bpe(vocab_size=600, alphabet=alphabet)
    by_line = bpe.fit(dataclasses.replace(text, single_spaced=False), Context())
    assert text.single_spaced
    assert bpe.fit(text, Context()).definition == by_line.definition


def test_subword_training_repeats_across_processes(tmp_path):
    script = (
        "import lmlab, sys, json\n"
        "specs = ['unigram:vocab_size=700', 'wordpiece:vocab_size=700']\n"
        "models = lmlab.fit_tokenizers('toy:train=3000', specs, workspace=sys.argv[1])\n"
        "print(json.dumps([model.tokenizer.definition for model in models]))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, tmp_path / seed],
            env={**os.environ, "PYTHONHASHSEED": seed},
        )
        for seed in "12"
    )
    assert json.loads(first) == json.loads(second)


@pytest.mark.parametrize("options", ["", ":alphabet=char", ":cross_spaces=true"])
def test_dropout_spans_the_range_from_bpe_to_its_alphabet(options):
    (model,) = lmlab.fit_tokenizers(SMALL, f"bpe:vocab_size=400:dropout=0.2{options}")
    text = model.clean(["the old dog near the cats runs", "", *AWKWARD] * 20)

    def cut(rate, seed=0):
        model.tokenizer.dropout = rate
        tokens = model.tokenizer.encode_for_training(text, np.random.default_rng(seed))
        assert model.decode(tokens) == list(text)
        return tokens.ids.tolist()

    assert cut(0) == model.encode(text).ids.tolist()
    assert len(cut(0)) < len(cut(0.2)) < len(cut(1))
    assert model.vocabulary.pieces.lengths[cut(1)].max() == 1
    assert cut(0.2) == cut(0.2) != cut(0.2, seed=1)


def test_whitespace_limits(corpus):
    folder = corpus(train=["a a a b b c"])
    specs = ["whitespace", "whitespace:min_count=1", "whitespace:vocab_size=4"]
    models = lmlab.fit_tokenizers(folder, specs)
    assert [m.encode("a b c").ids.tolist() for m in models] == [[3, 4, 2], [3, 4, 5], [3, 2, 2]]


def test_one_hot_with_a_given_vocabulary(tmp_path, cli):
    (tmp_path / "vocab.txt").write_text("cat\n\ndog\ncat\n")
    spec = f"one-hot:vocab={tmp_path / 'vocab.txt'}"
    (model,) = lmlab.fit_tokenizers(SMALL, spec)
    matrix = model.one_hot("dog king cat").toarray()
    assert matrix.tolist() == np.eye(5)[[4, UNKNOWN, 3]].tolist()
    assert "[0 0 0 0 1]  dog" in cli(f"tokenize -c {SMALL} dog -t", spec).stdout
    (tmp_path / "vocab.txt").write_text("cat 12\n")
    assert "line 1" in cli("run -t", spec, code=2).stderr


@pytest.mark.parametrize("spaces", ["collapse", "keep"])
def test_unigram_cuts_alike_in_every_script(corpus, spaces):
    rng = np.random.default_rng(0)
    stems = ["".join(rng.choice(list("abcdefghijkl"), 11)) for _ in range(30)]
    lines = ["  ".join(rng.choice(stems, 5) + rng.choice(["", "a", "ki"], 5)) for _ in range(200)]
    counts = []
    for first in "aαаक":
        table = {ord("a") + i: ord(first) + i for i in range(12)}
        text = [line.translate(table) for line in lines]
        source = f"{corpus(train=text)}:spaces={spaces}"
        (model,) = lmlab.fit_tokenizers(source, "unigram:vocab_size=500")
        assert model.decode(model.encode(text)) == list(model.clean(text))
        counts.append(len(model.encode(text).ids))
    assert max(counts) <= 1.03 * min(counts)
