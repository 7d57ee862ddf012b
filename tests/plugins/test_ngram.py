import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmlab
from lmlab import END, RESERVED, START, Context, Contexts, Tokens, TrainingData, Vocabulary
from lmlab.trie import Smoothing, count, count_orders, count_rising
from lmlab_corpora.toy.corpus import Toy
from lmlab_plugins.language_models.ngram.model import Ngram

SMOOTHINGS = ["kneser-ney", "witten-bell", "interpolated", "add-k", "mle"]
VOCABULARY = Vocabulary.of("abcde")
CONTEXT = Context(threads=1)
OUTCOMES = len(VOCABULARY) - 1
line = st.lists(st.integers(RESERVED, len(VOCABULARY) - 1), max_size=8)
lines = st.lists(line, min_size=1, max_size=25)


def fit(train, **options):
    data = TrainingData(VOCABULARY, Tokens.of(train), Tokens.of([[3, 4], [5]]))
    return Ngram(**options).fit(data, Context(threads=1))


def plain_probability(train, model, fitted, history, token):
    """The textbook formulas over a Counter."""
    marked = [(START, *ids, END) for ids in train]
    orders = range(1, model.order + 1)
    raw = Counter(ids[i : i + n] for ids in marked for n in orders for i in range(len(ids) - n + 1))
    del raw[(START,)]
    counts = dict(raw)
    if model.smoothing == "kneser-ney":
        before = Counter(ngram[1:] for ngram in raw)
        counts = {g: raw[g] if len(g) == model.order or g[0] == START else before[g] for g in raw}
    history = (START, *history)
    probability = 1 / OUTCOMES
    for n in range(min(model.order, len(history) + 1)):
        context = history[len(history) - n :]
        after = {g[-1]: count for g, count in counts.items() if g[:-1] == context}
        count, total = after.get(token, 0), sum(after.values())
        dropped = {x for x in after if n and raw[(*context, x)] <= model.prune}
        if model.smoothing == "add-k":
            probability = (model.k + count) / (model.k * OUTCOMES + total)
        elif model.smoothing == "mle":
            probability = count / total if total else 1 / OUTCOMES
        elif not total:
            continue
        elif model.smoothing == "witten-bell":
            freed = len(after) + sum(map(after.get, dropped))
            probability = (count * (token not in dropped) + freed * probability) / (
                total + len(after)
            )
        elif model.smoothing == "interpolated":
            share = fitted.facts["shares"][n]
            probability = share * count / total + (1 - share) * probability
        else:
            discount = [0, *fitted.facts["discounts"][n]]
            kept = {x: c - discount[min(c, 3)] for x, c in after.items() if x not in dropped}
            probability = (kept.get(token, 0) + (total - sum(kept.values())) * probability) / total
    return probability


@pytest.mark.parametrize(
    ("smoothing", "prune"),
    [*((name, 0) for name in SMOOTHINGS), ("kneser-ney", 1), ("witten-bell", 2)],
)
@given(train=lines, history=line, order=st.integers(1, 5))
def test_distributions_follow_the_formula_and_sum_to_one(smoothing, prune, train, history, order):
    options = {"order": order, "smoothing": smoothing, "k": 0.3 if smoothing == "add-k" else 1}
    options["prune"] = prune
    fitted = fit(train, **options)
    for context in history, train[0][:3]:  # mostly unseen, and seen
        (found,) = fitted.next_probabilities(Contexts.of([context]))
        outcomes = range(1, len(VOCABULARY))
        plain = [plain_probability(train, Ngram(**options), fitted, context, x) for x in outcomes]
        assert found[START] == 0
        assert found.sum() == pytest.approx(1, abs=1e-6)
        assert found[1:] == pytest.approx(plain, rel=1e-5)


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@given(train=lines, test=lines, order=st.integers(1, 6))
def test_fast_scoring_equals_the_distribution(smoothing, train, test, order):
    fitted, tokens = fit(train, order=order, smoothing=smoothing), Tokens.of([*test, *train])
    slow = lmlab.FittedLanguageModel
    assert fitted.score(tokens) == pytest.approx(slow.score(fitted, tokens), rel=1e-6, abs=1e-6)
    members, at = np.arange(len(VOCABULARY)) % 2 == 1, np.arange(0, tokens.predictions, 2)
    expected = slow.mass(fitted, tokens, members, at)
    assert fitted.mass(tokens, members, at) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "order", "perplexity", "known", "unknown", "predictions"),
    [
        ("ptb", 2, 185.705, 185.705, 0, 82_430),
        ("ptb", 3, 148.281, 148.281, 0, 82_430),
        ("ptb", 4, 142.716, 142.716, 0, 82_430),
        ("ptb", 5, 141.186, 141.186, 0, 82_430),
        ("turkish", 3, 826.189, 271.866, 3495, 20_337),
        ("turkish", 5, 821.499, 270.218, 3495, 20_337),
        ("german", 5, 915.288, 537.673, 2616, 36_075),
        ("large", 5, 129.271, 110.805, 8288, 647_198),
    ],
)
def test_kneser_ney_matches_kenlm(data, name, order, perplexity, known, unknown, predictions):
    model = f"ngram:order={order}"
    (row,) = lmlab.run(data / name, "whitespace:min_count=1", model, split="test").rows
    found = row["metrics"]
    assert found["perplexity"] == pytest.approx(perplexity, rel=1e-5)
    assert found["known_perplexity"] == pytest.approx(known, rel=1e-5)
    assert (found["unknown"], found["predictions"]) == (unknown, predictions)
    if (name, order) == ("ptb", 5):
        facts = row["provenance"]
        assert facts["counts_by_order"] == [10_002, 264_990, 586_558, 717_733, 737_952]
        assert facts["discounts"][1] == pytest.approx([0.727802, 1.09876, 1.4713], rel=1e-5)


def test_add_one_matches_the_reference(data):
    model = "ngram:order=2:smoothing=add-k"
    (row,) = lmlab.run(data / "ptb", "whitespace:min_count=1", model, split="test").rows
    assert row["metrics"]["perplexity"] == pytest.approx(824.089, rel=1e-5)


@pytest.mark.parametrize(
    ("train", "tokenizer", "order"),
    [
        (["a b b c c c d d d e e e"], "whitespace:min_count=1", 3),
        (["abba", "baab"] * 250, "char", 3),
        (["red fox runs", "old fox hides"], "whitespace:min_count=1", 12),
        (["the quick brown fox jumps over the lazy dog"], "char", 16),
    ],
)
def test_tiny_corpora_and_high_orders_stay_normalised(corpus, train, tokenizer, order):
    model = lmlab.fit(corpus(train=train), tokenizer, f"ngram:order={order}")
    tokens = model.encode([train[0], "runs red fox", "red zebra"])
    assert model.fitted.next_probabilities(tokens.contexts()).sum(axis=1) == pytest.approx(1)
    assert np.isfinite(model.scores(tokens).total).all()


def test_an_unknown_word_is_counted_and_finite(corpus):
    folder = corpus(train=["red fox runs"], valid=["runs red fox", "red zebra"])
    (row,) = lmlab.run(folder, "whitespace:min_count=1").rows
    assert row["metrics"]["unknown"] == 1
    assert math.isfinite(row["metrics"]["bits_per_byte"])


def test_interpolation_weights_are_the_best_on_valid():
    model = lmlab.fit("toy:train=2000", "whitespace", "ngram:order=3:smoothing=interpolated")
    valid = next(iter(lmlab.sweep("toy:train=2000").cells)).corpus.splits()["valid"]
    tokens, shares = model.encode(row["text"] for row in valid), model.fitted.trie.shares
    best = model.fitted.score(tokens).sum()
    for n in range(3):
        for change in 0.8, 1.2:
            kept, shares[n] = shares[n], min(shares[n] * change, 0.99999)
            assert model.fitted.score(tokens).sum() < best
            shares[n] = kept


@pytest.mark.parametrize(
    ("order", "prune", "perplexity", "sizes"),
    [
        (5, 1, 158.4975, [10_002, 88_482, 81_305, 43_110, 22_983]),
        (3, 2, 182.149, [10_002, 52_035, 35_657]),
    ],
)
def test_pruning_matches_lmplz(data, order, prune, perplexity, sizes):
    """The values are those of `lmplz --prune 0 N` and `query`."""
    model = f"ngram:order={order}:prune={prune}"
    (row,) = lmlab.run(data / "ptb", "whitespace:min_count=1", model, split="test").rows
    assert row["metrics"]["perplexity"] == pytest.approx(perplexity, rel=1e-5)
    assert row["provenance"]["counts_by_order"] == sizes


def test_a_pruned_model_survives_arpa_and_a_sweep_over_orders(tmp_path):
    how = "toy:train=300:valid=50", "whitespace"
    lmlab.fit(*how, "ngram:order=4:prune=1").export("arpa", tmp_path / "pruned.arpa")
    models = ["ngram:order=4,3:prune=1,0", f"arpa:path={tmp_path / 'pruned.arpa'}"]
    pruned, whole, _, _, read = (
        row["metrics"]["nll"] for row in lmlab.run(*how, models, "perplexity").rows
    )
    assert read == pytest.approx(pruned, rel=1e-5) != whole


def test_a_memory_budget_and_threads_change_nothing():
    rng = np.random.default_rng(0)
    ids = (rng.zipf(1.3, 600_000) % 5000 + RESERVED).astype(np.int32)
    vocabulary = Vocabulary.of(map(str, range(5000)))
    data = TrainingData(vocabulary, Tokens(ids, np.arange(0, len(ids) + 1, 20)))
    with pytest.raises(lmlab.InputError, match=r"needs --memory (\d+)M") as refusal:
        Ngram(order=4).fit(data, Context(memory=1))
    least = int(str(refusal.value).split("--memory ")[1].split("M")[0]) << 20
    free, sharded = (
        Ngram(order=4).fit(data, context).trie
        for context in (Context(threads=1), Context(threads=2, memory=least))
    )
    for ours, theirs in zip(free.levels, sharded.levels, strict=True):
        for name, array in vars(ours).items():
            assert np.array_equal(array, getattr(theirs, name))


def test_a_line_of_a_million_words_is_all_used(corpus):
    words = np.random.default_rng(0).integers(1000, size=1_000_000)
    text = " ".join(map(str, words.tolist()))
    (row,) = lmlab.run(corpus(train=[text], valid=[text]), models="ngram:order=2").rows
    assert row["metrics"]["predictions"] == 1_000_001
    assert (
        row["provenance"]["counts_by_order"][1] == len(np.unique(words[1:] + 1000 * words[:-1])) + 2
    )


@pytest.mark.parametrize("continuation", [False, True])
@given(train=lines)
def test_one_count_gives_each_order_as_its_own_count_does(continuation, train):
    def arrays(counts):
        trie = counts.smooth([Smoothing((0.5, 1, 1.5))] * len(counts.levels))
        return [array.tolist() for level in trie.levels for array in vars(level).values()]

    how = Tokens.of(train), len(VOCABULARY)
    together = count_orders(*how, [1, 3, 4], CONTEXT, continuation)
    for order, rising in zip(range(1, 5), count_rising(*how, CONTEXT, continuation), strict=False):
        alone = arrays(count(*how, order, CONTEXT, continuation))
        assert arrays(rising) == alone == arrays(together.get(order, rising))


@pytest.mark.parametrize("tokenizer", ["char", "whitespace", "bpe:vocab_size=300"])
def test_the_default_order_is_as_good_as_the_best(tokenizer):
    models = ["ngram", "ngram:order=1..24"]
    auto, *fixed = lmlab.run("toy:train=3000:valid=300", tokenizer, models, "perplexity").rows
    assert auto["metrics"] == fixed[auto["provenance"]["order"] - 1]["metrics"]
    assert auto["comparison"]["difference"] < 0.005


def test_characters_come_first_on_turkish_by_default(data):
    char, bpe = lmlab.run(data / "turkish", ["char", "bpe:vocab_size=2000"]).rows
    assert (
        char["comparison"]["best"] and char["provenance"]["order"] > 2 * bpe["provenance"]["order"]
    )


def test_with_no_valid_split_the_order_is_chosen_within_train_and_all_of_it_is_counted(corpus):
    rng = np.random.default_rng(0)
    echoes = [f"{a}{b}{c}{d}{a}{b}{c}{d}" for a, b, c, d in rng.choice(list("wxyz"), (2000, 4))]
    folder = corpus(train=echoes)
    model = lmlab.fit(folder, "char")
    order = model.fitted.summary()["order"]
    assert order >= 5
    assert (
        model.score(echoes).tolist()
        == lmlab.fit(folder, "char", f"ngram:order={order}").score(echoes).tolist()
    )


@pytest.mark.parametrize(
    "model",
    [
        "ngram",
        "ngram:order=3:smoothing=interpolated",
        "ngram:order=2+ngram:order=5",
        "fixed-window:embed_dim=16:hidden=16:epochs=3",
    ],
)
def test_tuning_on_valid_flatters_by_under_a_fifth_of_the_interval(corpus, model):
    """The score on the split that tuned the model, against its score when another split did."""
    text = [row["text"] for row in Toy(train=1000).splits()["train"]]
    train, first, second = text[:600], text[600:800], text[800:]
    (tuned_here,), (tuned_elsewhere,) = (
        lmlab.run(corpus(train=train, valid=valid, test=first), None, model, split="test").rows
        for valid in (first, second)
    )
    low, high = tuned_here["intervals"]["bits_per_byte"]
    gain = tuned_elsewhere["metrics"]["bits_per_byte"] - tuned_here["metrics"]["bits_per_byte"]
    assert gain < (high - low) / 2 / 5


def test_a_small_trigram_matches_kenlm(corpus):
    """The values are from KenLM's `lmplz -o 3` and `query` on these lines."""

    def made_up(seed, count):
        draw = random.Random(seed).random  # Python promises that this sequence never changes
        return [
            " ".join(f"w{int(300 ** draw())}" for _ in range(1 + int(9 * draw())))
            for _ in range(count)
        ]

    folder = corpus(train=made_up(0, 1000), valid=made_up(1, 100))
    (row,) = lmlab.run(folder, "whitespace:min_count=1", "ngram:order=3", "perplexity").rows
    assert row["metrics"]["perplexity"] == pytest.approx(87.28843, rel=1e-6)
    assert row["provenance"]["discounts"][2] == pytest.approx([0.932987, 1.22351, 1.78495], 1e-5)
