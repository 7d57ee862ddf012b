import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from lmlab import END, START, Context, Contexts, LmlabError, Tokens, TrainingData, Vocabulary
from lmlab_plugins.language_models import transformer_network
from lmlab_plugins.language_models.fixed_window import FixedWindow
from lmlab_plugins.language_models.lstm import Lstm
from lmlab_plugins.language_models.transformer import Transformer

SIZE = 30
CONTEXT = Context(threads=1, device="cpu")
MODELS = {
    "fixed-window": FixedWindow(epochs=2),
    "direct": FixedWindow(epochs=2, direct=True, activation="gelu", softmax="adaptive"),
    "untied": FixedWindow(epochs=2, window=1, tie=False, init="torch", activation="relu"),
    "lstm": Lstm(epochs=2, hidden=16),
    "deep-lstm": Lstm(epochs=2, hidden=16, layers=2, context=8, softmax="adaptive"),
    "averaged-lstm": Lstm(epochs=2, hidden=16, train_context=4, average=0.5),
    "transformer": Transformer(epochs=2, embed_dim=16),
    "odd-transformer": Transformer(epochs=2, embed_dim=6, layers=1),
    "classic-transformer": Transformer(epochs=2, embed_dim=16, blocks="classic", optimizer="adamw"),
    "short-transformer": Transformer(epochs=2, context=8, softmax="adaptive", init="torch"),
}


def sample(seed, count):
    """Lines of 0 to 24 tokens. Higher ids are more frequent, so ranks differ from ids."""
    rng = np.random.default_rng(seed)
    weights = np.r_[0, 0, 1 / np.arange(SIZE - 2, 0, -1)]
    return [rng.choice(SIZE, i % 25, p=weights / weights.sum()).tolist() for i in range(count)]


LINES = sample(2, 25)
TOKENS = Tokens.of(LINES)
DATA = TrainingData(
    Vocabulary.of([f"w{i}" for i in range(SIZE - 3)]), Tokens.of(sample(0, 50)), TOKENS
)


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param]


@pytest.fixture(scope="module")
def fitted(model):
    return model.fit(DATA, CONTEXT)


def test_distributions_sum_to_one_and_agree_with_the_scores(fitted):
    rows = fitted.next_probabilities(TOKENS.contexts())
    np.testing.assert_allclose(rows.sum(1), 1, atol=1e-9)
    assert not rows[:, START].any()
    chosen = rows[np.arange(len(rows)), TOKENS.targets()]
    np.testing.assert_allclose(fitted.score(TOKENS), np.log(chosen), atol=1e-4)


def test_the_scores_of_all_continuations_sum_to_one(fitted):
    start = LINES[11]
    tokens = Tokens.of([start, *([*start, token] for token in range(END + 1, SIZE))])
    scores = fitted.score(tokens)[tokens.prediction_offsets[:-1] + len(start)]
    assert np.exp(scores).sum() == pytest.approx(1, abs=1e-4)


def test_no_future_token_leaks(fitted):
    line = LINES[24]
    scores = fitted.score(Tokens.of([line]))
    for cut in range(len(line)):
        changed = fitted.score(Tokens.of([line[:cut] + [3 + (line[cut] == 3)] * 9]))
        np.testing.assert_allclose(changed[:cut], scores[:cut], atol=1e-4)
        assert changed[cut] != scores[cut]


def test_scores_do_not_depend_on_batching_or_padding(fitted):
    alone = np.concatenate([fitted.score(Tokens.of([line])) for line in LINES])
    np.testing.assert_allclose(fitted.score(TOKENS), alone, atol=1e-4)
    rows = np.concatenate([fitted.next_probabilities(Contexts.of([line])) for line in LINES])
    np.testing.assert_allclose(fitted.next_probabilities(Contexts.of(LINES)), rows, atol=1e-5)
    assert len(fitted.score(Tokens.of([]))) == 0


def test_a_reloaded_model_is_the_same(model, fitted, tmp_path):
    fitted.save(tmp_path)
    loaded = model.load(tmp_path)
    loaded.use(CONTEXT)
    assert np.array_equal(loaded.score(TOKENS), fitted.score(TOKENS))
    assert np.array_equal(loaded.token_vectors(), fitted.token_vectors())
    assert loaded.summary() == fitted.summary()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".npy", ".safetensors"}
    assert len({path.stat().st_mode for path in files}) == 1


@pytest.mark.parametrize("batch_size", [32, 100_000])
def test_a_diverging_loss_names_the_learning_rate(model, batch_size):
    reckless = model.model_copy(update={"lr": 1e6, "epochs": 1, "batch_size": batch_size})
    with pytest.raises(LmlabError, match=r"diverged.*learning rate from lr=1e\+06"):
        reckless.fit(DATA, CONTEXT)


def test_the_fixed_window_is_the_lectures_formula(tmp_path):
    model = FixedWindow(window=3, embed_dim=5, hidden=7, tie=False, epochs=2, softmax="full")
    fitted = model.fit(DATA, CONTEXT)
    fitted.save(tmp_path)
    saved = load_file(tmp_path / "weights.safetensors")
    x = fitted.token_vectors()[[START, 29, 4]].ravel()
    h = np.tanh(saved["network.hidden.weight"] @ x + saved["network.hidden.bias"])
    logits = (saved["softmax.weight"] @ h + saved["softmax.bias"])[
        np.load(tmp_path / "clusters" / "ranks.npy")
    ]
    found = fitted.next_probabilities(Contexts.of([[29, 4]]))[0]
    np.testing.assert_allclose(found[1:], torch.tensor(logits[1:]).softmax(0), rtol=1e-4)
    assert fitted.summary()["parameters"] == SIZE * 5 + (3 * 5 + 1) * 7 + (7 + 1) * SIZE


@pytest.mark.parametrize(
    ("model", "remembers"),
    [
        (FixedWindow(window=4), False),
        (FixedWindow(window=6), True),
        (Lstm(embed_dim=64, hidden=128), True),
        (Transformer(), True),
    ],
)
def test_only_a_model_that_sees_the_first_token_can_repeat_it(model, remembers):
    tokens = Tokens.of([[3, 5, 6, 7, 8, 9, 3], [4, 5, 6, 7, 8, 9, 4]] * 60)
    model = model.model_copy(update={"batch_size": 32, "lr": 0.01, "epochs": 12})
    fitted = model.fit(TrainingData(DATA.vocabulary, tokens, tokens), CONTEXT)
    first, second = np.exp(fitted.score(tokens)[[6, 14]])
    assert min(first, second) > 0.9 if remembers else 0.9 < first + second < 1 + 1e-6


@pytest.mark.parametrize("width", [1, 2, 7, 16])
def test_rotated_products_depend_on_the_distance_alone(width):
    q, k = torch.randn(2, 1, width, generator=torch.Generator().manual_seed(0))
    queries, keys = (transformer_network.rotate(x.expand(9, width), 5) for x in (q, k))
    products = queries @ keys.T
    torch.testing.assert_close(products[1:, 1:], products[:-1, :-1], atol=1e-4, rtol=0)
    torch.testing.assert_close(products[0, 0], q[0] @ k[0])
    assert width == 1 or abs(products[1, 0] - products[0, 0]) > 1e-3


def test_attention_written_out_equals_torchs(monkeypatch):
    fitted = MODELS["transformer"].fit(DATA, CONTEXT)
    written_out = fitted.score(TOKENS)
    monkeypatch.setattr(transformer_network, "_SHORT", 0)
    np.testing.assert_allclose(fitted.score(TOKENS), written_out, atol=1e-4)


def test_heads_must_divide_the_width(cli):
    assert "multiple of heads=3" in cli("run -m transformer:heads=3:embed_dim=64", code=2).output
