"""By default every tokenizer gets the same training, and its cost is counted rightly."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

import lmlab
from lmlab import Context, Tokens, TrainingData, Vocabulary
from lmlab.neural import NeuralLanguageModel, costs
from lmlab.neural.clusters import Clusters
from lmlab.neural.trainer import Training
from lmlab_plugins.language_models.fixed_window import FixedWindow
from lmlab_plugins.language_models.lstm import Lstm
from lmlab_plugins.language_models.transformer import Transformer

SMALL = "toy:train=400:valid=100:test=1"
TOKENIZERS = ["char", "bpe:vocab_size=300,8000", "whitespace"]
MODELS = ["fixed-window", "lstm", "transformer"]
CONTEXT = Context(threads=1, device="cpu")


def facts(model):
    rows = lmlab.run(SMALL, TOKENIZERS, model, "perplexity", threads=1, debug=True).rows
    return {
        name: np.array([r["provenance"][name] for r in rows])
        for name in rows[0]["provenance"]
        if name in FACTS
    }


FACTS = ("epochs", "steps", "lr", "weight_decay", "train_flops", "context_bytes", "parameters")


@pytest.mark.parametrize("model", MODELS)
def test_all_tokenizers_get_the_same_training(model):
    found = facts(f"{model}:epochs=1")
    for name, most in {"lr": 1, "weight_decay": 1, "steps": 1.05, "train_flops": 1.05}.items():
        assert found[name].max() <= most * found[name].min(), name
    assert found["context_bytes"].max() <= 1.25 * found["context_bytes"].min()


@pytest.mark.parametrize("model", MODELS)
def test_parameters_can_be_held_equal_instead(model):
    assert facts(f"{model}:epochs=1:parameters=20k")["parameters"] == pytest.approx(
        20_000, rel=0.05
    )


@pytest.mark.parametrize("characters", [10_000, 5_000_000, 14_000_000, 60_000_000])
def test_a_model_with_fewer_epochs_gets_the_same_compute(characters):
    lstm, transformer = (kind().for_text(characters, 1000, 10) for kind in (Lstm, Transformer))
    assert transformer.epochs == -(-lstm.epochs // 2)
    expected = 160_000 * characters * lstm.epochs
    assert lstm.default_flops(characters) == transformer.default_flops(characters) == expected


def test_every_tokenizer_counts_the_same_characters():
    lines = ["é a  b", "猫 zebra"]
    for model in lmlab.fit_tokenizers(SMALL, [*TOKENIZERS, "byte"]):
        assert TrainingData(model.vocabulary, model.encode(lines)).train_characters == 6 + 8


def zipf_data(size=2000):
    rng = np.random.default_rng(0)
    lines = [(3 + rng.zipf(1.2, rng.integers(1, 60)) % size).tolist() for _ in range(40)]
    return TrainingData(Vocabulary.of(map(str, range(size))), Tokens.of(lines))


class GruNetwork(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.embedding, self.gru = nn.Embedding(size, 24), nn.GRU(24, 40, batch_first=True)

    def forward(self, ids):
        return self.gru(self.embedding(ids))[0]


class Gru(NeuralLanguageModel):
    def network(self, vocabulary_size):
        return GruNetwork(vocabulary_size)


@pytest.mark.parametrize("kind", [FixedWindow, Lstm, Transformer, Gru])
def test_train_flops_are_those_of_torchs_own_counter(kind):
    training = Training(kind(epochs=1, patience=0, batch_size=300), zipf_data(), CONTEXT)
    # The counter has a formula for addmm, and none for its form in place.
    in_place = {torch.ops.aten.addmm_: lambda _, a, b, **__: 2 * a[0] * a[1] * b[1]}
    with costs.plain_products(), FlopCounterMode(display=False, custom_mapping=in_place) as counter:
        for batch, targets in training._batches(np.random.default_rng(0)):
            training._backward(batch, targets)
    assert training.costs.flops(training.model) == pytest.approx(
        counter.get_total_flops(), rel=0.03
    )
    assert training.costs.parameters(training.model) == training.predictor.size


def test_what_the_user_gives_is_obeyed():
    def chosen(model):
        return Training(model, zipf_data(), CONTEXT).model

    wide = chosen(FixedWindow(window=4, hidden=128, epochs=9))
    assert (wide.window, wide.embed_dim, wide.hidden, wide.epochs) == (4, 96, 128, 9)
    training = Training(Lstm(embed_dim=10, flops=10**9), zipf_data(), CONTEXT)
    assert training.model.embed_dim == 10
    assert training.costs.flops(training.model) == pytest.approx(10**9, rel=0.03)
    with pytest.raises(lmlab.InputError, match="parameters=100 can't be met"):
        chosen(Lstm(parameters=100))


def test_one_more_token_never_moves_the_clusters_of_the_others():
    before = Clusters.of(np.ones(600), adaptive=True).cutoffs[:-1]
    for size in range(601, 7000):
        cutoffs = Clusters.of(np.ones(size), adaptive=True).cutoffs[:-1]
        assert cutoffs in (before, [*before, size - 1])
        before = cutoffs
    assert len(before) == 4


@pytest.mark.parametrize(
    "model", [FixedWindow(window=256, embed_dim=4096, hidden=16_384), Lstm(parameters=10**12)]
)
def test_a_network_too_large_for_memory_is_refused_before_it_is_made(model):
    with pytest.raises(lmlab.InputError, match=r"needs at least .* --memory allows 1.0 GB"):
        model.fit(zipf_data(), Context(memory=1 << 30))


def test_the_default_window_does_not_jump_at_half_a_token():
    def inputs(tokens):
        model = FixedWindow(embed_dim=40, hidden=4).for_text(2200, tokens, 0)
        network = model.network(9)
        assert network(torch.zeros((1, model.reader().length), dtype=torch.int64)).shape == (1, 4)
        return network.hidden.in_features

    assert [inputs(tokens) for tokens in (799, 800, 801, 849, 851)] == [320, 320, 320, 340, 340]
