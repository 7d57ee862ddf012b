"""Counting through the disk, on workers and with wide indices gives the same trie as in memory."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmlab
from lmlab import RESERVED, Context, Strings, Tokens
from lmlab.arrays import arrayfile
from lmlab.data.packed_tokens import PackedTokens
from lmlab.trie import Smoothing, count, count_orders, count_rising, counting, model, shards

CONTEXT = Context(threads=1)
lines = st.lists(st.lists(st.integers(RESERVED, 7), max_size=9), min_size=1, max_size=25)


def smoothed(counts):
    return counts.smooth([Smoothing((0.5, 1, 1.5))] * len(counts.levels))


def arrays(counts):
    return [array.tolist() for level in smoothed(counts).levels for array in vars(level).values()]


def use_tiny_shards(patch):
    patch.setattr(counting, "shard_size", lambda *_: None)
    patch.setattr(counting, "_WORTH_SPREADING", 0)
    for name, value in {"_TEXT_SHARD": range(20, 21), "_RANGE": range(15, 16)}.items():
        patch.setattr(shards, name, value)
    for name in "_STEP", "_MOST_WINDOWS":
        patch.setattr(shards, name, 7)


def twice(calls):
    """As workers would: from pickles, in another order, and each once in vain."""
    copies = [pickle.loads(pickle.dumps(call)) for call in reversed(calls)]
    return [call() for call in copies + copies][len(calls) :][::-1]


@pytest.mark.parametrize("spread", [None, twice])
@given(
    train=lines, continuation=st.booleans(), prune=st.integers(0, 1), size=st.sampled_from([8, 300])
)
def test_shards_change_nothing(spread, train, continuation, prune, size):
    how, more = (Tokens.of(train), size), (continuation, prune)
    expected = {order: arrays(count(*how, order, CONTEXT, *more)) for order in (1, 2, 5)}
    with pytest.MonkeyPatch.context() as patch:
        use_tiny_shards(patch)
        found = count_orders(*how, [1, 2, 5], Context(threads=2, spread=spread), *more)
        assert {order: arrays(counts) for order, counts in found.items()} == expected


def test_a_search_goes_through_the_disk_too(monkeypatch):
    how = Tokens.of(np.random.default_rng(0).integers(RESERVED, 6, (20, 9)).tolist()), 6
    expected = [arrays(count(*how, order, CONTEXT, True)) for order in range(1, 7)]
    use_tiny_shards(monkeypatch)
    assert [
        arrays(c) for c, _ in zip(count_rising(*how, CONTEXT, True), expected, strict=False)
    ] == expected


@pytest.mark.parametrize("prune", [0, 1])
def test_counts_and_indices_widen_where_they_no_longer_fit(monkeypatch, prune):
    tokens = Tokens.of(np.random.default_rng(0).integers(RESERVED, 12, (400, 9)).tolist())
    narrow = smoothed(count(tokens, 12, 4, CONTEXT, prune=prune))
    monkeypatch.setattr(arrayfile, "MOST_INT32", 200)
    wide = smoothed(count(tokens, 12, 4, CONTEXT, prune=prune))
    assert [level.starts.dtype for level in narrow.levels] == ["i4"] * 4
    assert [level.starts.dtype for level in wide.levels] == ["i4", "i4", "i8", "i8"]
    assert np.array_equal(wide.score(tokens), narrow.score(tokens))
    assert np.array_equal(*(trie.next_probabilities(tokens.contexts()) for trie in (wide, narrow)))


@pytest.mark.parametrize(
    ("size", "dtype"), [(256, "u1"), (257, "u2"), (65_536, "u2"), (65_537, "i4")]
)
def test_the_highest_id_fits_the_narrowest_type(size, dtype):
    tokens = Tokens.of([[size - 1, size - 1], [RESERVED, size - 1]])
    trie = count(tokens, size, 3, CONTEXT).smooth([Smoothing()] * 3)
    assert {level.tokens.dtype for level in trie.levels} == {np.dtype(dtype)}
    assert np.exp(trie.score(tokens)) == pytest.approx([0.5, 1, 1, 0.5, 1, 1])


def test_packed_tokens_behave_as_plain_ones(tmp_path):
    plain = Tokens.of([[255, lmlab.UNKNOWN], [], [3, lmlab.UNKNOWN]], ["a", "b"])
    PackedTokens(plain.ids.astype(np.uint8), plain.offsets, plain.unknown).save(tmp_path)
    packed = PackedTokens.load(tmp_path)
    assert np.load(tmp_path / "ids.npy").dtype == np.uint8
    assert packed.marked().tolist() == plain.marked().tolist()
    assert packed.counts(256).tolist() == plain.counts(256).tolist()
    assert [batch.unknown.texts() for batch in packed.batches(1)] == [["a"], ["b"]]
    assert (packed.ids + 1).tolist() == [256, 3, 4, 3]
    assert replace(packed, unknown=Strings.of("xy")).take(np.array([2])).unknown.texts() == ["y"]


def test_scoring_one_level_at_a_time_changes_nothing(monkeypatch):
    tokens = Tokens.of(np.random.default_rng(0).integers(RESERVED, 9, (60, 9)).tolist())
    trie, released = smoothed(count(tokens, 9, 4, CONTEXT)), []
    expected = trie.score(tokens)
    monkeypatch.setattr(model, "_BLOCK", 50)
    monkeypatch.setattr(model, "_LIGHT_USE", 0)
    monkeypatch.setattr(model, "release", lambda *a: released.append(arrayfile.release(*a)))
    assert np.array_equal(trie.score(tokens, threads=2), expected) and len(released) == 4
