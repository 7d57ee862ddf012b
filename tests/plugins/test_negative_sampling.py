"""CBOW, skip-gram and fastText: the kernels against plain formulas, and what training learns."""

import os
import subprocess
import sys

import numpy as np
import pytest

import lmlab
from lmlab import (
    RESERVED,
    UNKNOWN,
    Context,
    LmlabError,
    Strings,
    Tokens,
    TrainingData,
    Vocabulary,
    ragged,
    vectors,
)
from lmlab.arrays import hash_spans
from lmlab_plugins.representations import descent_kernel, examples, simd
from lmlab_plugins.representations.cbow import Cbow
from lmlab_plugins.representations.fasttext import Fasttext, ngram_buckets
from lmlab_plugins.representations.skipgram import Skipgram

WORDS = [stem + end for stem in ("walk", "fruit") for end in "abcdefgh"]
MODELS = [
    Cbow(dim=12, epochs=5, subsample=0),
    Skipgram(dim=12, epochs=5, subsample=0),
    Fasttext(dim=12, epochs=5, subsample=0),
    Fasttext(dim=12, epochs=5, subsample=0, objective="cbow"),
]


def two_topics(lines=400, length=8):
    """Each line keeps to one half of the words. One more word is in the vocabulary alone."""
    rng = np.random.default_rng(0)
    ids = RESERVED + rng.integers(8, size=(lines, length)) + 8 * (np.arange(lines) % 2)[:, None]
    tokens = Tokens(ids.astype(np.int32).ravel(), np.arange(lines + 1) * length)
    return TrainingData(Vocabulary.of([*WORDS, "walking"], "between"), tokens)


def fit(model, data=None, seed=0, threads=1):
    return model.fit(data or two_topics(), Context(seed, threads))


@pytest.mark.parametrize("dim", [5, 100])
def test_descent_follows_the_formula(dim):
    rng, each, rate = np.random.default_rng(dim), 3, 0.1
    inputs, outputs = simd.table(9, dim), simd.table(9, dim)
    for table in inputs, outputs:
        table["row"][:, :dim] = rng.normal(0, dim**-0.25, (9, dim))
    bags = Tokens.of([rng.permutation(9)[: rng.integers(5)] for _ in range(30)])
    targets = Tokens.of([rng.integers(9, size=rng.integers(4)) for _ in range(30)])
    negatives = rng.integers(9, size=(len(targets.ids), each), dtype=np.int32)

    v, u, loss = inputs["row"].astype(float), outputs["row"].astype(float), 0
    for bag, at in zip([bags[i] for i in ragged.row_of(targets.offsets)], range(999), strict=False):
        if len(bag):
            rows = [targets.ids[at], *(n for n in negatives[at] if n != targets.ids[at])]
            h, truth = v[bag].mean(axis=0), np.arange(len(rows)) == 0
            chances = 1 / (1 + np.exp(-u[rows] @ h))
            loss -= np.log(np.where(truth, chances, 1 - chances)).sum()
            v[bag] += rate * (truth - chances) @ u[rows]
            np.add.at(u, rows, rate * np.outer(truth - chances, h))

    bagged = bags.ids, bags.offsets, targets.ids, targets.offsets
    found = descent_kernel.descend(
        inputs, outputs, *bagged, negatives.ravel(), each, np.float32(rate)
    )
    assert found == pytest.approx(loss, rel=2e-3)  # σ comes from a table
    np.testing.assert_allclose(inputs["row"], v, atol=2e-3)
    np.testing.assert_allclose(outputs["row"], u, atol=2e-3)


def test_windows_have_every_width_and_stay_within_their_line():
    rng = np.random.default_rng(0)
    offsets = ragged.offsets_of(rng.integers(30, size=300))
    tokens = Tokens(np.arange(offsets[-1], dtype=np.int32), offsets)
    keep, line = np.where(tokens.ids % 5, 2**32, 0), ragged.row_of(offsets)
    (centres, _), around = examples.windows(tokens, 7, 4000, keep, 3, np.uint64(1))
    assert centres.tolist() == [i for i in range(7, 4000) if i % 5]
    widths = []
    for centre, context in zip(centres, Tokens(*around), strict=True):
        own = centres[line[centres] == line[centre]].tolist()
        at = own.index(centre)
        choices = [own[max(at - w, 0) : at] + own[at + 1 : at + 1 + w] for w in (1, 2, 3)]
        widths.append(choices.index(context.tolist()))
    np.testing.assert_allclose(np.bincount(widths) / len(widths), 1 / 3, atol=0.04)


def test_subsampling_and_negatives_follow_the_counts():
    counts = np.array([0, 90_000, 9_000, 900, 100])
    tokens = Tokens(np.repeat(np.arange(5, dtype=np.int32), counts), np.array([0, counts.sum()]))
    keep = examples.keep_chances(counts, 1e-3)
    (kept, _), _ = examples.windows(tokens, 0, 100_000, keep, 1, np.uint64(0))
    expected = np.minimum(np.sqrt(100 * counts) + 100, counts)
    np.testing.assert_allclose(np.bincount(kept), expected, rtol=0.1)
    pool = examples.noise_pool(counts, 10_000, np.random.default_rng(0))
    shares = counts**0.75 / (counts**0.75).sum()
    np.testing.assert_allclose(np.bincount(pool[:10_000]) / 10_000, shares, atol=0.01)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_words_of_one_topic_are_nearest_and_a_seed_repeats(model):
    fitted = fit(model)
    units = vectors.unit_rows(fitted.token_vectors()[RESERVED:-1])
    nearest = np.argsort(-units @ units.T)[:, :8]
    assert (nearest // 8 == np.arange(16)[:, None] // 8).all()
    curve = fitted.summary()["curves"]["train"]
    assert curve[-1] < curve[0]
    assert not fitted.token_vectors()[:RESERVED].any()
    again = fit(model, threads=4)  # too little text for a second thread
    assert again.summary()["repeatable"]
    assert np.array_equal(again.token_vectors(), fitted.token_vectors())
    assert not np.array_equal(fit(model, seed=1).token_vectors(), fitted.token_vectors())


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("lr", [10, 1e6, 1e300])
def test_divergence_names_the_rate(model, lr):
    with pytest.raises(LmlabError, match="diverged at lr="):
        fit(model.model_copy(update={"lr": lr}))


def test_all_of_one_line_of_a_million_words_is_trained_on():
    ids = two_topics(1, 1_000_000).train.ids
    ids[-5000:] += 8  # the second topic comes only at the very end
    data = TrainingData(two_topics().vocabulary, Tokens(ids, np.array([0, len(ids)])))
    fitted = fit(Cbow(dim=12, epochs=1, subsample=0), data, threads=2)
    units = vectors.unit_rows(fitted.token_vectors()[RESERVED:-1])
    assert (units[8:] @ units[8:].T).min() > max(0.8, (units[8:] @ units[:8].T).max())
    assert not fitted.summary()["repeatable"]


@pytest.mark.parametrize(
    ("lines", "remedy"), [([[UNKNOWN, UNKNOWN]], "min_count"), ([[3], [4]], "more text")]
)
def test_text_with_nothing_to_learn_is_an_error(lines, remedy):
    for model in MODELS:
        with pytest.raises(LmlabError, match=remedy):
            fit(model, TrainingData(two_topics().vocabulary, Tokens.of(lines)))


def test_only_fasttext_has_vectors_for_words_that_train_lacks():
    assert not fit(MODELS[0]).token_vectors()[-1].any()
    fitted = fit(MODELS[2])
    unseen = fitted.unknown_vectors(Strings.of(["walking", "fruity", "zzz"]))
    nearest = (unseen[:2] @ vectors.unit_rows(fitted.token_vectors()[RESERVED:-1]).T).argmax(axis=1)
    assert (nearest // 8).tolist() == [0, 1]
    assert not unseen[2].any()
    np.testing.assert_array_equal(fitted.token_vectors()[-1], unseen[0])


def test_ngrams_are_sets_of_whole_characters():
    words = ["where", "", "a", "猫é猫", "aaaaaaa"]
    found = Tokens(*ngram_buckets(Strings.of(words), 3, 4, 1 << 30))
    for word, buckets in zip(words, found, strict=True):
        letters = [b"\xfe", *(letter.encode() for letter in word), b"\xff"]
        grams = Strings.of(
            {b"".join(letters[i : i + n]) for n in (3, 4) for i in range(len(letters) - n + 1)}
        )
        hashes = hash_spans(grams.data, grams.offsets[:-1], grams.offsets[1:])
        assert buckets.tolist() == sorted(hashes % (1 << 30))


def test_a_diverged_fit_stores_nothing(cli, tmp_path):
    result = cli("fit -c toy:limit=200 -m cbow:dim=12:lr=1e6 -o", tmp_path / "model", code=1)
    assert "lower lr" in result.stderr
    assert not (tmp_path / "model").exists()


def test_processes_with_other_hash_seeds_learn_the_same_vectors(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(" ".join(WORDS[i:]) for i in range(12)))
    tables = []
    for name in "1", "2":
        line = f"-m lmlab fit -c text.txt -m fasttext:dim=12 -o {name} --workspace ws{name}"
        environment = {**os.environ, "PYTHONHASHSEED": name}
        subprocess.run([sys.executable, *line.split()], cwd=tmp_path, env=environment, check=True)
        tables.append(lmlab.load(tmp_path / name).fitted.token_vectors())
    assert tables[0].any()
    assert np.array_equal(*tables)
