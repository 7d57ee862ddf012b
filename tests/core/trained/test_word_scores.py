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


def test_tokens_that_cross_spaces_are_refused(corpus):
    model = lmlab.fit(corpus(train=TRAIN), "bpe:cross_spaces=true")
    with pytest.raises(lmlab.Unfit, match="tokens cross spaces"):
        model.score_words("b")
