"""Bags of words against scikit-learn's, and one-hot vectors."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from lmlab import RESERVED, Context, Strings, Tokens, TrainingData, Vocabulary, ragged
from lmlab_plugins.representations import bow
from lmlab_plugins.representations.one_hot import OneHot

VOCABULARY = Vocabulary.of("abcdef", "between")


def encode(lines):
    offsets = ragged.offsets_of([len(line.split()) for line in lines])
    return VOCABULARY.encode(Strings.of(" ".join(lines).split()), offsets)


def random_lines(seed, letters):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(list(letters), rng.integers(9))) for _ in range(40)]


@pytest.mark.parametrize("ngrams", [1, 3])
@pytest.mark.parametrize("weighting", ["counts", "binary", "tfidf"])
def test_matrices_equal_scikit_learns(weighting, ngrams, monkeypatch, tmp_path):
    monkeypatch.setattr(bow, "_BATCH", 50)
    train, test = random_lines(0, "abcdef"), [*random_lines(1, "abcdefz"), "z z", ""]
    model = bow.Bow(weighting=weighting, ngrams=ngrams)
    model.fit(TrainingData(VOCABULARY, encode(train)), Context()).save(tmp_path)
    fitted = model.load(tmp_path)
    peer = (TfidfVectorizer if weighting == "tfidf" else CountVectorizer)(
        token_pattern=r"\S+", ngram_range=(1, ngrams), binary=weighting == "binary"
    ).fit(train)
    names = fitted.feature_names(np.arange(fitted.width), VOCABULARY)
    assert sorted(names) == sorted(peer.vocabulary_)
    expected = peer.transform(test).toarray()[:, [peer.vocabulary_[name] for name in names]]
    np.testing.assert_allclose(fitted.document_vectors(encode(test)).toarray(), expected, atol=1e-6)
    for lines in [], [""], ["a"]:
        assert fitted.document_vectors(encode(lines)).shape == (len(lines), len(names))


def test_one_line_of_a_million_words_is_counted_whole():
    tokens = Tokens(np.tile(np.int32([3, 4]), 500_000), np.array([0, 1_000_000]))
    fitted = bow.Bow(ngrams=2).fit(TrainingData(VOCABULARY, tokens), Context())
    counts = fitted.document_vectors(tokens).toarray()
    assert counts.tolist() == [[500_000, 500_000, 0, 0, 0, 0, 500_000, 499_999]]


def test_one_hot_tokens_are_orthogonal_and_documents_are_their_sums():
    fitted = OneHot().fit(TrainingData(VOCABULARY, encode(["a b"])), Context())
    table = fitted.token_vectors().toarray()
    assert not table[:RESERVED].any()
    assert np.array_equal(table[RESERVED:], np.eye(6))
    assert fitted.document_vectors(encode(["a c z a"])).toarray().tolist() == [[2, 0, 1, 0, 0, 0]]
