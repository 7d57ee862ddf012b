"""The cache against its formula."""

import math

import numpy as np
import pytest

import lmlab
from lmlab import END, Tokens

TOY = "toy:train=200:valid=30"


@pytest.fixture(scope="module")
def model():
    return lmlab.fit(TOY, "char", "ngram:order=2+cache")


def plain_probability(cache, before, token, base):
    total, weights = cache.weights[0] * base, iter(cache.weights[1:])
    for length in cache.counts.lengths:
        context = before[max(len(before) - length, 0) :]
        places = [i for i in range(length, len(before)) if before[i - length : i] == context]
        for span in cache.counts.spans:
            faded = {i: math.exp((i - len(before)) / span) for i in places}
            seen = sum(count for i, count in faded.items() if before[i] == token)
            total += next(weights) * (seen + base) / (sum(faded.values()) + 1)
    return total


def test_scores_and_distributions_follow_the_formula(model):
    rng, cache = np.random.default_rng(0), model.fitted
    lines = [rng.integers(3, 6, size).tolist() * 2 for size in (30, 0, 1, 20)]
    tokens = Tokens.of(lines)
    base = iter(np.exp(cache.base.score(tokens)))
    expected = [
        plain_probability(cache, line[:place], token, next(base))
        for line in lines
        for place, token in enumerate([*line, END])
    ]
    assert np.exp(cache.score(tokens)) == pytest.approx(expected, rel=1e-6)
    rows = cache.next_probabilities(tokens.contexts())
    assert rows[np.arange(len(rows)), tokens.targets()] == pytest.approx(expected, rel=1e-5)
    assert rows.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_it_adapts_all_the_other_models_of_a_mixture(tmp_path):
    others = "ngram:order=1+ngram:order=3"
    mixed = lmlab.fit(TOY, "char", "ngram:order=1+cache+ngram:order=3")
    mixed.save(tmp_path / "model")
    lines, loaded = ["the dog near the dog runs"], lmlab.load(tmp_path / "model")
    base = loaded.fitted.base.score(loaded.encode(lines)).sum()
    assert base == pytest.approx(lmlab.fit(TOY, "char", others).score(lines)[0])
    assert loaded.score(lines) == mixed.score(lines)


def test_penn_treebank_beats_the_published_cache(data):
    corpus = f"{data / 'ptb'}:documents=files:spaces=collapse"
    (row,) = lmlab.run(corpus, "whitespace:min_count=1", "ngram:order=5+cache", split="test").rows
    assert row["metrics"]["predictions"] == 82_430
    assert row["metrics"]["word_perplexity"] <= 120  # Mikolov's is 125.7
