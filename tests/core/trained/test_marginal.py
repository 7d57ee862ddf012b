"""Sums over tokenizations, against listing them all."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest

import lmlab
from lmlab import END, RESERVED, UNKNOWN, Contexts, Tokens
from lmlab.components.fitted_models import Stateless
from lmlab.trained.marginal import beam, exact

TRAIN = ["ab a", "a ab b", "b ba ab", "ab ab", "ba a b", "aç ab", "abab ba", "a b a b"] * 2
LINES = ["ab a b", "abab", "", "b aç", "ba ab ab", "a"]
CROSSING = "bpe:vocab_size=272:cross_spaces=true"
TOKENIZERS = ["bpe:vocab_size=266", "bpe:vocab_size=266:alphabet=char", CROSSING, "unigram"]
NGRAMS = [
    *(f"ngram:order={order}" for order in (1, 2, 5)),
    *(f"ngram:order=4:smoothing={name}" for name in ("interpolated", "add-k", "mle")),
]


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("letters")
    for split in "train", "valid":
        (folder / f"{split}.txt").write_text("\n".join(TRAIN), encoding="utf-8")
    return cache(lambda tokenizer, model: lmlab.fit(folder, tokenizer, model, threads=1))


@dataclass(eq=False)
class Opaque(lmlab.FittedLanguageModel):
    """An n-gram model that doesn't say so."""

    inner: lmlab.FittedLanguageModel

    def next_probabilities(self, contexts):
        return self.inner.next_probabilities(contexts)

    def score(self, tokens):
        return self.inner.score(tokens)


def opaque(model):
    return replace(model, fitted=Opaque(model.fitted))


def spellings(pieces, text):
    if not text:
        return [[]]
    fitting = [(i, piece) for i, piece in pieces if text.startswith(piece)]
    return [[i, *rest] for i, piece in fitting for rest in spellings(pieces, text[len(piece) :])]


def by_enumeration(model, line):
    pieces = list(enumerate(model.vocabulary.pieces))[RESERVED:]
    texts = {line.encode(), f" {line}".encode()} if line else {b""}
    tokens = Tokens.of([ids for text in texts for ids in spellings(pieces, text)])
    assert set(model.decode(tokens)) == {line}
    return np.logaddexp.reduce(model.scores(tokens).by_line())


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize("spec", NGRAMS)
def test_ngrams_are_exact(fit, tokenizer, spec):
    model = fit(tokenizer, spec)
    expected = [by_enumeration(model, line) for line in LINES]
    assert model.marginal(LINES) == pytest.approx(expected, abs=1e-9)


def test_so_is_a_back_off_model(fit, tmp_path):
    fit(TOKENIZERS[0], "ngram:order=3").export("arpa", tmp_path / "a.arpa")
    model = fit(TOKENIZERS[0], f"arpa:path={tmp_path / 'a.arpa'}")
    expected = [by_enumeration(model, line) for line in LINES]
    assert model.marginal(LINES) == pytest.approx(expected, abs=1e-9)


def test_a_long_line_is_summed_window_by_window(fit, monkeypatch):
    model, lines = fit(CROSSING, "ngram:order=3"), [" ".join(TRAIN * 2), *LINES]
    whole = model.marginal(lines)
    monkeypatch.setattr(exact, "_WINDOW", 1)
    assert model.marginal(lines) == pytest.approx(whole, abs=1e-9)


@pytest.mark.parametrize("tokenizer", ["whitespace", "char", "byte"])
def test_a_single_tokenization_has_the_usual_score(fit, tokenizer):
    model, lines = fit(tokenizer, "ngram:order=3"), [*LINES, "a☃ ☃☃b"]
    for either in model, opaque(model):
        assert either.marginal(lines) == pytest.approx(model.score(lines), abs=1e-6)
    assert model.marginal([]).shape == (0,)


@pytest.mark.parametrize("network", ["lstm:hidden=8", "transformer:layers=1:context=6"])
def test_sampling_a_network_comes_to_the_sum(fit, network):
    model = fit(CROSSING, f"{network}:epochs=1:embed_dim=8")
    expected = np.array([by_enumeration(model, line) for line in LINES])
    assert (expected - model.score(LINES)).max() > 0.05
    assert model.marginal(LINES, samples=400) == pytest.approx(expected, abs=3e-3)


def test_few_samples_are_unbiased_and_know_their_error(fit):
    model, line = fit(CROSSING, "ngram:order=2"), "abab ba ab a b ab ab"
    found = opaque(model).marginals(model.encode([line] * 1000), samples=16)
    errors = found.usual.by_line(found.total) - model.marginal(line)
    assert errors.std() > 0.003
    assert abs(np.exp(errors).mean() - 1) < 3 * errors.std() / np.sqrt(len(errors))
    assert np.sqrt(found.variance.mean()) == pytest.approx(errors.std(), rel=0.25)


def test_the_evaluator_gives_the_gap_from_perplexity(fit, corpus):
    model, lines = fit(CROSSING, "ngram:order=3"), list(filter(None, LINES))
    text, size = corpus(train=["b"], valid=lines), sum(len(line.encode()) + 1 for line in lines)
    usual, summed = (
        r["metrics"] for r in lmlab.evaluate(model, text, ["perplexity", "marginal"]).rows
    )
    expected = -sum(by_enumeration(model, line) for line in lines) / np.log(2) / size
    gap = usual["bits_per_byte"] - expected
    assert gap > 0.01
    assert summed == pytest.approx({"bits_per_byte": expected, "gap": gap, "sampling_error": 0})
    (row,) = lmlab.evaluate(opaque(model), text, "marginal:samples=8").rows
    assert row["metrics"]["sampling_error"] > 0 and "sampling_error" in row["columns"]


def prefix_by_enumeration(model, prefix, closes_word):
    """Every way to spell a beginning of the prefix, with each token that then goes past it."""
    pieces, total = list(enumerate(model.vocabulary.pieces))[RESERVED:], 0
    for text in prefix.encode(), f" {prefix}".encode():
        for size in range(len(text) + 1):
            rest = text[size:]
            past = [(i, p[len(rest) :]) for i, p in pieces if p.startswith(rest) and p != rest]
            last = [i for i, more in past if more[:1].isspace() or not closes_word]
            last += [] if rest else [END] if closes_word else [END, UNKNOWN]
            if begun := spellings(pieces, text[:size]):
                scores = model.scores(Tokens.of(begun))
                before = scores.by_line(np.where(scores.tokens.targets() == END, 0, scores.total))
                following = model.fitted.next_probabilities(Contexts.of(begun))
                total += np.exp(before) @ following[:, last].sum(axis=1)
    with np.errstate(divide="ignore"):
        return np.log(total)


@pytest.mark.parametrize("spec", NGRAMS[:-1])
@pytest.mark.parametrize(
    ("tokenizer", "regions", "join"),
    [
        (CROSSING, ["a", "b", "ab ab", "aç"], "space"),
        (CROSSING, ["a", "b a", "b", "ab"], "none"),
        (TOKENIZERS[0], ["a", "ba", "b", "a", "ç"], "none"),
    ],
)
def test_regions_that_tokens_cross_get_the_probability_of_their_prefix(
    fit, spec, tokenizer, regions, join, monkeypatch
):
    model, glue = fit(tokenizer, spec), " " if join == "space" else ""
    prefixes = [glue.join(regions[: n + 1]) for n in range(len(regions))]
    so_far = [prefix_by_enumeration(model, p, bool(glue) or p == prefixes[-1]) for p in prefixes]
    expected = np.diff([0, *so_far, by_enumeration(model, prefixes[-1])])
    assert model.score_regions([["b"], regions], join)[0][2:] == pytest.approx(expected, abs=1e-6)
    assert opaque(model).score_regions([regions], join)[0] == pytest.approx(expected, abs=0.05)
    monkeypatch.setattr(beam, "_WIDTH", 500)
    monkeypatch.setattr(beam, "_NEGLIGIBLE", 1e-30)
    assert opaque(model).score_regions([regions], join)[0] == pytest.approx(expected, abs=1e-6)


def test_the_beam_keeps_up_with_the_exact_sum_in_a_long_passage(fit, monkeypatch):
    model, line = fit(CROSSING, "ngram:order=3"), " ".join(TRAIN * 3)
    values, _ = model.score_words([line, "", "b"])
    assert values.max() < 0 and values.sum() == pytest.approx(model.marginal([line, "", "b"]).sum())
    assert np.abs(opaque(model).score_words([line, "", "b"])[0] - values).mean() < 0.01
    monkeypatch.setattr(exact, "_WINDOW", 1)
    assert model.score_words([line, "", "b"])[0] == pytest.approx(values)


def test_a_mixture_has_a_state_only_if_a_part_has(fit):
    counts = fit(CROSSING, "ngram:order=1+ngram:order=3")
    assert isinstance(counts.fitted.stepper(), Stateless)
    mixed = fit(CROSSING, "ngram:order=3+lstm:hidden=8:epochs=1:embed_dim=8")
    assert not isinstance(mixed.fitted.stepper(), Stateless)
    for model in counts, mixed:
        total = model.score_words(LINES[0])[0].sum()
        assert total == pytest.approx(by_enumeration(model, LINES[0]), abs=0.01)
