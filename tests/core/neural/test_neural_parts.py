"""The trainer's parts, each against torch's own or a plain formula."""

import copy
import os
import time

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from lmlab import END, RESERVED, START, InputError, Tokens
from lmlab.neural import (
    Dropout,
    Prefixes,
    Windows,
    batches,
    hardware,
    shared_cores,
    softmax,
    weights,
)
from lmlab.neural.clusters import Clusters
from lmlab.neural.optimizer import Optimizer, learning_rate
from lmlab_plugins.language_models.lstm import Lstm

lines = st.lists(st.lists(st.integers(RESERVED, 99), max_size=40), min_size=1, max_size=8)
shuffles = st.sampled_from([None, 0, 1]).map(lambda s: s if s is None else np.random.default_rng(s))


def histories(lines):
    return [[START, *line[:stop]] for line in lines for stop in range(len(line) + 1)]


@given(lines, st.integers(1, 6), st.integers(1, 50), shuffles)
def test_windows_are_the_last_tokens_padded_with_start(lines, length, size, random):
    found = [
        (row, window)
        for batch in Windows(length).batches(Tokens.of(lines).contexts(), size, random)
        for row, window in zip(batch.rows, batch.inputs.tolist(), strict=True)
    ]
    expected = [([START] * length + history)[-length:] for history in histories(lines)]
    assert sorted(found) == list(enumerate(expected))


@given(lines, st.integers(1, 45), st.integers(1, 50), shuffles)
def test_prefixes_show_each_prediction_the_end_of_its_history(lines, length, size, random):
    expected, rows = histories(lines), []
    for batch in Prefixes(length).batches(Tokens.of(lines).contexts(), size, random):
        assert batch.inputs.shape[1] <= length
        for row, pick in zip(batch.rows, batch.picks, strict=True):
            piece, column = divmod(pick, batch.inputs.shape[1])
            shown, history = batch.inputs[piece, : column + 1].tolist(), expected[row]
            assert shown == history[-len(shown) :]
            assert shown == history if len(history) <= length else len(shown) > length // 4
            rows.append(row)
    assert sorted(rows) == list(range(len(expected)))


@given(lines, shuffles)
def test_buffers_hold_every_prediction_once(lines, random):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "BLOCK", 5)
        patch.setattr(batches, "BUFFER", 3)
        pieces = list(batches.buffers(Tokens.of(lines), random))
    found = [
        ([START, *context.tolist()], target)
        for contexts, targets in pieces
        for context, target in zip(contexts, targets.tolist(), strict=True)
    ]
    expected = list(zip(histories(lines), [t for line in lines for t in (*line, END)], strict=True))
    assert sorted(found) == sorted(expected) if random else found == expected
    assert max(len(targets) for _, targets in pieces) <= 15


@pytest.mark.parametrize("size", [3, 4, 50, 1001, 200_000])
def test_clusters_go_by_frequency(size):
    counts = np.random.default_rng(0).zipf(1.5, size)
    clusters = Clusters.of(counts, adaptive=True)
    assert clusters.ranks[:RESERVED].tolist() == [0, 1, 2]
    assert (np.diff(clusters.by_rank(counts)[RESERVED:]) <= 0).all()
    assert len(clusters.cutoffs) > 1
    assert Clusters.of(counts, adaptive=False).cutoffs == [size]


@pytest.mark.parametrize(("ranks", "cutoffs"), [([0, 1, 1], [3]), ([0, 1, 2], [2, 2, 3])])
def test_impossible_clusters_are_refused(ranks, cutoffs):
    with pytest.raises(ValueError, match="must"):
        Clusters(np.array(ranks), cutoffs)


def plain_log_probability(layer, h, target):
    logits, cutoffs = layer.weight @ h + layer.bias, layer.cutoffs
    head = torch.cat([logits[1 : cutoffs[0]], layer.cluster_weight @ h + layer.cluster_bias])
    if target < cutoffs[0]:
        return head.log_softmax(0)[target - 1]
    tail = sum(target >= cutoff for cutoff in cutoffs) - 1
    within = logits[cutoffs[tail] : cutoffs[tail + 1]].log_softmax(0)[target - cutoffs[tail]]
    return head.log_softmax(0)[cutoffs[0] - 1 + tail] + within


@pytest.mark.parametrize("cutoffs", [[30], [5, 30], [2, 3, 12, 30]])
def test_the_softmax_and_its_gradient_follow_the_formula(cutoffs, monkeypatch):
    monkeypatch.setattr(softmax, "_LOGITS", 1)  # so that the rows come in several pieces
    torch.manual_seed(0)
    layer, features = softmax.Softmax(6, cutoffs), torch.randn(200, 6, requires_grad=True)
    reference, targets = copy.deepcopy(layer), np.random.default_rng(0).integers(1, 30, 200)
    expected = torch.stack(
        [plain_log_probability(reference, *row) for row in zip(features, targets, strict=True)]
    )
    (-0.25 * expected.sum()).backward()

    for parameter in layer.parameters():
        parameter.grad = torch.zeros_like(parameter)
    loss, gradient = layer.backward(features, targets, 0.25)
    assert loss == pytest.approx(-expected.sum().item(), rel=1e-5)
    torch.testing.assert_close(gradient, features.grad)
    for ours, theirs in zip(layer.parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad)
    torch.testing.assert_close(layer.log_probabilities(features, targets), expected)
    rows = layer.distributions(features)
    torch.testing.assert_close(rows[np.arange(200), targets].log(), expected)
    torch.testing.assert_close(rows.sum(1), torch.ones(200))


def test_the_softmax_starts_from_unigram_frequencies():
    layer, counts = softmax.Softmax(4, [3, 5, 8]), np.array([0, 90, 0, 50, 20, 9, 3, 1])
    layer.start_from_unigrams(counts)
    found = layer.distributions(torch.zeros(1, 4))[0, 1:].detach()
    np.testing.assert_allclose(found, (counts[1:] + 0.5) / (counts[1:] + 0.5).sum(), rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "peer"), [("adamw", torch.optim.AdamW), ("adam", torch.optim.Adam)]
)
def test_the_optimizer_equals_torchs_with_clipping(name, peer):
    torch.manual_seed(0)
    ours, inputs = nn.Linear(5, 3), torch.randn(6, 8, 5) * torch.logspace(-2, 1, 6)[:, None, None]
    theirs = copy.deepcopy(ours)
    options = Lstm(optimizer=name, lr=0.1, schedule="constant", clip=1)
    optimizer = Optimizer(ours, options, weight_decay=0.5)
    groups = [{"params": [theirs.weight], "weight_decay": 0.5}, {"params": [theirs.bias]}]
    reference = peer(groups, lr=0.1, weight_decay=0)
    for batch in inputs:
        reference.zero_grad()
        for module in ours, theirs:
            module(batch).square().mean().backward()
        optimizer.step(0.5)
        nn.utils.clip_grad_norm_(theirs.parameters(), 1)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="torch has Muon from 2.9 on")
@pytest.mark.parametrize("shape", [(12, 5), (5, 12), (8, 8)])
def test_muon_equals_torchs_within_its_bfloat16(shape):
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Linear(*shape, bias=False), nn.Linear(*shape[::-1], bias=False))
    first, theirs = copy.deepcopy(ours), copy.deepcopy(ours)
    options = Lstm(optimizer="muon", lr=0.1, schedule="constant", clip=0)
    optimizer = Optimizer(ours, options, 0.5, list(ours.parameters()))
    reference = torch.optim.Muon(theirs.parameters(), 0.1, 0.5, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            other.grad = mine.grad.normal_().clone()
        optimizer.step(0.5)
        reference.step()
    for start, mine, other in zip(*(m.parameters() for m in (first, ours, theirs)), strict=True):
        assert (mine - other).norm() < 0.03 * (other - start).norm()


def test_defaults_follow_the_length_of_the_text_unless_they_are_given():
    def defaults(model, characters):
        found = model.for_text(characters, characters // 5, 0)
        return found.epochs, found.batch_size, found.weight_decay, found.lr, found.context

    assert [defaults(Lstm(), characters) for characters in (10_000, 5 * 10**6, 10**10)] == [
        (6, 50, 0.3, 0.054, 51),
        (5, 1119, 0.1, 0.018, 51),
        (1, 50_000, 0.1, 0.018, 51),
    ]
    given = Lstm(epochs=2, batch_size=3, weight_decay=0, lr=1, context=4)
    assert defaults(given, 1000) == (2, 3, 0, 1, 4)


def test_the_rate_warms_up_and_then_falls():
    rates = [learning_rate(Lstm(lr=2, warmup=0.2), done) for done in (0, 0.1, 0.2, 0.6, 1)]
    assert rates == pytest.approx([0, 1, 2, 1, 0])


def test_dropout_keeps_the_mean_and_is_off_in_scoring():
    torch.manual_seed(0)
    layer, ones = Dropout(0.25), torch.ones(333, 301)
    dropped = layer(ones)
    assert dropped.unique().tolist() == pytest.approx([0, 4 / 3])
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert torch.equal(layer.eval()(ones), ones)


def test_weights_that_are_damaged_or_misshapen_change_nothing(tmp_path):
    path, tensors = tmp_path / "w.safetensors", {"a": torch.zeros(3)}
    weights.save(path, {"a": torch.ones(4)}, {})
    with pytest.raises(InputError, match="don't fit"):
        weights.load(path, tensors)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(InputError, match="damaged"):
        weights.load(path, tensors)
    assert not tensors["a"].any()


@pytest.mark.skipif(not shared_cores._openmp(), reason="it needs Linux and GNU's OpenMP")
def test_idle_threads_are_kept_only_while_ours_queue_and_change_no_result(monkeypatch):
    def count_threads():
        return len(os.listdir("/proc/self/task"))  # noqa: PTH208

    def wait_until(condition):
        deadline = time.monotonic() + 10
        while not condition():
            assert time.monotonic() < deadline

    matrix, cores = torch.rand(300, 300), len(os.sched_getaffinity(0))
    monkeypatch.setattr(shared_cores, "_seconds_queued", lambda: 0)
    with hardware.threads(2):
        expected, usual = (matrix @ matrix).sum(), count_threads()
        monkeypatch.setattr(shared_cores, "_seconds_queued", time.monotonic)
        wait_until(lambda: count_threads() > usual + cores)
        assert (matrix @ matrix).sum() == expected
    wait_until(lambda: count_threads() < usual)
