"""The training loop: stopping, resuming, repeating, failing, and its use of memory."""

import os
import subprocess
import sys
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from torch import nn

from lmlab import Context, InputError, LmlabError, Tokens, TrainingData, Vocabulary
from lmlab.neural import NeuralLanguageModel, batches
from lmlab.neural.optimizer import Optimizer
from lmlab.neural.predictor import Predictor
from lmlab_plugins.language_models.fixed_window import FixedWindow
from lmlab_plugins.language_models.lstm import Lstm

VOCABULARY = Vocabulary.of([f"w{i}" for i in range(37)])
ONE_THREAD = Context(threads=1, device="cpu")


def noise(seed, lines):
    return Tokens.of(np.random.default_rng(seed).integers(3, 40, (lines, 9)).tolist())


DATA = TrainingData(VOCABULARY, noise(0, 40), noise(1, 20))


class Watched(Context):
    """Keeps the progress bar's updates, and presses Ctrl-C on the one that starts with `stop`."""

    def __init__(self, checkpoints, stop="never"):
        super().__init__(threads=1, device="cpu", checkpoints=checkpoints)
        vars(self).update(stop=stop, notes=[], amounts=[])

    @contextmanager
    def progress(self, description, total):
        def advance(amount, note=""):
            if note.startswith(self.stop):
                raise KeyboardInterrupt
            self.amounts.append(amount / total)
            self.notes.extend([note] if note else [])

        yield advance


def test_early_stopping_restores_the_best_weights():
    fitted = FixedWindow(epochs=50, patience=2, lr=0.02, warmup=0).fit(DATA, ONE_THREAD)
    facts = fitted.summary()
    train, valid = facts["curves"]["train"], facts["curves"]["valid"]
    assert len(train) == len(valid) == facts["best_epoch"] + 2 < 50
    assert -fitted.score(DATA.valid).mean() == pytest.approx(min(valid))
    assert valid[-1] > min(valid) + 0.01 and train[-1] < train[0]


def test_without_patience_every_epoch_runs_and_valid_is_not_needed():
    model = FixedWindow(epochs=6, patience=0)
    facts = model.fit(TrainingData(VOCABULARY, DATA.train), ONE_THREAD).summary()
    assert not model.tunes()
    assert len(facts["curves"]["train"]) == facts["best_epoch"] == 6


def test_the_average_is_the_mean_of_the_last_steps_weights(monkeypatch):
    step, tables = Optimizer.step, []

    def watched(optimizer, progress):
        step(optimizer, progress)
        tables.append(optimizer.groups["matrices"][0][0].detach().clone())

    monkeypatch.setattr(Optimizer, "step", watched)
    model = FixedWindow(epochs=4, batch_size=100, patience=0, average=0.375)
    found = model.fit(DATA, ONE_THREAD).predictor.embedding.weight
    assert len(tables) == 16 and not torch.allclose(found, tables[-1], atol=1e-3)
    torch.testing.assert_close(found, torch.stack(tables[-6:]).mean(0))


def test_train_context_shortens_only_the_pieces_of_training():
    reader, contexts = Lstm(context=8, train_context=4).reader(), DATA.train.contexts()
    for random, width in (None, 8), (np.random.default_rng(0), 4):
        found = list(reader.batches(contexts, 50, random))
        assert max(batch.inputs.shape[1] for batch in found) == width
        assert sorted(np.concatenate([batch.rows for batch in found])) == list(range(len(contexts)))


@pytest.mark.parametrize(
    "model", [FixedWindow(epochs=4, patience=0), Lstm(epochs=4, patience=9, average=0.9)]
)
def test_an_interrupted_fit_resumes_to_the_same_model(model, tmp_path):
    whole = model.fit(DATA, ONE_THREAD)
    with pytest.raises(KeyboardInterrupt):
        model.fit(DATA, Watched(tmp_path / "kept", stop="epoch 3"))
    second = Watched(tmp_path / "kept")
    resumed = model.fit(DATA, second)
    assert second.notes[0].startswith("epoch 3, loss ") and second.notes[0].endswith(" tokens/s")
    assert sum(second.amounts) == pytest.approx(1)
    assert resumed.summary() == whole.summary()
    assert np.array_equal(resumed.score(DATA.valid), whole.score(DATA.valid))


def test_a_damaged_checkpoint_starts_the_fit_again(tmp_path):
    model = FixedWindow(epochs=2)
    with pytest.raises(KeyboardInterrupt):
        model.fit(DATA, Watched(tmp_path, stop="epoch 2"))
    (checkpoint,) = tmp_path.iterdir()
    checkpoint.write_bytes(checkpoint.read_bytes()[:500])
    assert model.fit(DATA, Watched(tmp_path)).summary() == model.fit(DATA, ONE_THREAD).summary()


def test_the_seed_alone_decides_and_torchs_state_is_left_as_it_was():
    def scores(seed):
        torch.rand(1)
        state, threads = torch.get_rng_state(), torch.get_num_threads()
        fitted = FixedWindow(epochs=1).fit(DATA, Context(seed=seed, threads=1, device="cpu"))
        assert torch.equal(state, torch.get_rng_state()) and threads == torch.get_num_threads()
        return fitted.score(DATA.valid).tolist()

    assert scores(1) == scores(1) != scores(2)


def test_hash_seeds_change_nothing_and_options_need_no_torch():
    script = """
import sys
import lmlab
from lmlab_plugins.language_models import fixed_window, lstm, transformer
models = fixed_window.FixedWindow(epochs=2), lstm.Lstm(epochs=2), transformer.Transformer(epochs=2)
assert "torch" not in sys.modules
tokens = lmlab.Tokens.of([[3, 4, 5], [5, 3], [4, 4, 2, 3]] * 9)
data = lmlab.TrainingData(lmlab.Vocabulary.of("abc"), tokens, tokens)
for model in models:
    print(model.fit(data, lmlab.Context(threads=1, device="cpu")).score(tokens).tolist())
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second and first.count(b"\n") == 3


def test_a_diverging_run_names_the_learning_rate_and_stores_no_model(cli, workspace, tmp_path):
    result = cli("run -c toy:train=300 -m fixed-window:lr=1e6 -e perplexity --threads 1", code=1)
    assert "learning rate from lr=1e+06" in " ".join(result.output.split())
    for kept in "model", "checkpoints":
        assert not list(workspace.glob(f"*/{kept}/*"))


@pytest.mark.parametrize("model", [FixedWindow, Lstm])
def test_a_million_word_line_is_trained_on_and_scored_in_bounded_memory(model, monkeypatch):
    monkeypatch.setattr(batches, "BUFFER", 8)
    forward, inputs = Predictor.forward, []
    monkeypatch.setattr(
        Predictor, "forward", lambda s, batch: inputs.append(batch.inputs.size) or forward(s, batch)
    )
    # Only the last tenth has the ids 5 and 6.
    ids = np.r_[np.tile([3, 4], 450_000), np.tile([5, 6], 50_000)].astype(np.int32)
    line, context = Tokens(ids, np.array([0, len(ids)])), Watched(None)
    options = model(embed_dim=4, hidden=4, epochs=1, batch_size=4096, lr=0.1, patience=0)
    options.fit(DATA, ONE_THREAD)  # so that imports aren't counted
    tracemalloc.start()
    try:
        fitted = options.fit(TrainingData(Vocabulary.of("abcd"), line), context)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * len(ids)  # less than one index for each word
    assert sum(context.amounts) == pytest.approx(1)
    scores = fitted.score(line)
    assert max(inputs) <= 4096 * fitted.summary()["context_tokens"]
    assert len(scores) == 1_000_001
    assert np.exp(scores[-100_000:-1].mean()) > 0.4  # their frequency alone gives 0.05


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_device_trains_and_scores_like_the_cpu_or_is_refused_by_name(device):
    model, context = Lstm(epochs=2), Context(threads=1, device=device)
    if not getattr(torch, device).is_available():
        with pytest.raises(InputError, match=f"no '{device}' device here; use --device cpu"):
            model.fit(DATA, context)
        return
    fitted = model.fit(DATA, context)
    there = fitted.score(DATA.valid)
    fitted.use(ONE_THREAD)
    np.testing.assert_allclose(there, fitted.score(DATA.valid), atol=1e-2)


class Bigram(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.embedding = nn.Embedding(size, 8)

    def forward(self, ids):
        return self.embedding(ids)


def plugin(network):
    class Mine(NeuralLanguageModel):
        def network(self, vocabulary_size):
            return network(vocabulary_size)

    return Mine(epochs=30, lr=0.1, tie=False, patience=0)


def test_a_plugin_supplies_only_its_module():
    tokens = Tokens.of([[3, 4, 5]] * 20)
    fitted = plugin(Bigram).fit(TrainingData(VOCABULARY, tokens), ONE_THREAD)
    assert np.exp(fitted.score(tokens)).min() > 0.95


class Pooled(Bigram):
    def forward(self, ids):
        return self.embedding(ids).mean(1)


@pytest.mark.parametrize(
    ("network", "message"),
    [(nn.Identity, "called 'embedding'"), (Pooled, r"Mine must return one \(batch, time, feat")],
)
def test_a_network_that_breaks_the_contract_is_told_how(network, message):
    with pytest.raises(LmlabError, match=message):
        plugin(network).fit(DATA, ONE_THREAD)
