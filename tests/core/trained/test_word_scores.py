"""Word surprisal, checked by enumerating every word over a tiny alphabet."""

from itertools import product

import numpy as np
import pytest

import lmlab

WORDS = ["".join(letters) for size in range(1, 9) for letters in product("ab", repeat=size)]
TRAIN = ["ab a", "a ab b", "b ba ab", "ab ab", "ba a b"]


def next_word_mass(model, before):
    """P(end | before) + Σ P(word | before)"""
    lines = [f"{before} {word}" for word in WORDS]
    values, offsets = model.score_words([*lines, before])
    return np.exp(values[offsets[:-1] + len(before.split())]).sum()


@pytest.mark.parametrize(
    "tokenizer", ["char", "byte", "bpe:vocab_size=262", "unigram", "whitespace"]
)
@pytest.mark.parametrize("before", ["", "a", "b ab"])
def test_next_words_sum_to_at_most_one(corpus, tokenizer, before):
    model = lmlab.fit(corpus(train=TRAIN * 3), tokenizer, "ngram:order=2")
    assert 0.3 < next_word_mass(model, before) <= 1 + 1e-6


@pytest.mark.parametrize("tokenizer", ["char", "bpe:vocab_size=262"])
@pytest.mark.parametrize("before", ["a", "b ba"])
def test_they_sum_to_one_where_all_mass_is_canonical(corpus, tokenizer, before):
    model = lmlab.fit(corpus(train=TRAIN), tokenizer, "ngram:order=4:smoothing=mle")
    assert next_word_mass(model, before) == pytest.approx(1)


@pytest.mark.parametrize("tokenizer", ["char", "byte", "bpe:vocab_size=262", "whitespace"])
@pytest.mark.parametrize("spaces", ["collapse", "keep"])
def test_a_lines_words_add_up_to_its_score(corpus, tokenizer, spaces):
    source = f"{corpus(train=TRAIN)}:spaces={spaces}"
    model = lmlab.fit(source, tokenizer, "ngram")
    lines = ["ab ☃ a", "", "b", *([" a\t b "] if tokenizer != "whitespace" else [])]
    values, offsets = model.score_words(lines)
    assert np.diff(offsets).tolist() == [len(line.split()) + 1 for line in lines]
    assert np.add.reduceat(values, offsets[:-1]) == pytest.approx(model.score(lines))


@pytest.mark.parametrize("tokenizer", ["char", "bpe:vocab_size=262", "whitespace"])
def test_a_region_is_the_sum_of_its_words(corpus, tokenizer):
    model = lmlab.fit(corpus(train=TRAIN), tokenizer, "ngram:order=3")
    a, b, c, d, end = model.score_words("ab a ☃ b")[0]
    values, offsets = model.score_regions([["", " ab  a", "", "☃", "b"], [], [""]])
    empty = model.score("")[0]
    assert values == pytest.approx([0, a + b, 0, c, d, end, empty, 0, empty])
    assert offsets.tolist() == [0, 6, 7, 9]


def test_chinese_regions_are_joined_without_spaces(corpus):
    source, regions = (
        corpus(train=["猫吃鱼。", "我用iPhone"] * 2),
        ["猫", "用", "iPhone", "a", "。"],
    )
    model = lmlab.fit(source, "char", "ngram:order=3")
    assert list(model.join([regions])) == ["猫用iPhone a。"]
    assert list(model.join([regions], "space")) == [" ".join(regions)]
    by_character = model.scores(model.encode("猫吃鱼。")).total
    values, _ = model.score_regions([["猫", "吃鱼", "。"]])
    assert values[:2] == pytest.approx([by_character[0], by_character[1:3].sum()])
    with pytest.raises(lmlab.Unfit, match="ends inside the token '猫吃鱼。'"):
        lmlab.fit(source, "whitespace").score_regions([["猫", "吃鱼。"]])
