"""What intervals resample where neighbouring lines are alike."""

from typing import ClassVar

import numpy as np
import pytest

import lmlab
from installing import own_local_components
from lmlab import Context, Evaluation, Metric, RankCorrelation, Ratio, Text, ragged
from lmlab.evaluation.blocks import Blocks, block_size, neighbours
from lmlab_plugins.tokenizers.characters import Byte

LINES, TRIALS = 100, 400


def correlated_lines(rng, documents, between):
    """Bits and bytes by line at 2 bits per byte. Difficulty drifts within a document, and
    differs `between` documents."""
    sizes = rng.geometric(1 / 60, documents * LINES).astype(float)
    drift = np.convolve(rng.normal(0, 0.1, len(sizes) + 9), np.ones(10) / 3, "valid")
    return sizes * (2 + drift + np.repeat(rng.normal(0, between, documents), LINES)), sizes


def coverage(items_of, groups=None):
    rng, covered = np.random.default_rng(3), 0
    for _ in range(TRIALS):
        items = items_of(rng)
        low, high = items.bootstrap(groups).interval(items.value())
        covered += low <= 2 <= high
    return covered / TRIALS


def test_ten_long_documents_of_correlated_lines_are_covered():
    text = Text.of(["a line of sixty bytes".ljust(59).join("\n" * LINES)] * 10)
    assert block_size(text) is None and neighbours(text) is None  # so each is one item

    def by_document(rng):
        return Ratio(*(v.reshape(10, LINES).sum(1) for v in correlated_lines(rng, 10, 0.2)))

    assert 0.92 <= coverage(by_document) <= 0.985


def test_plain_lines_are_covered_only_when_grouped_with_their_neighbours():
    def by_line(rng):
        return Ratio(*correlated_lines(rng, 10, 0))

    assert 0.92 <= coverage(by_line, neighbours(Text.of(["a"] * 10 * LINES))) <= 0.985
    assert coverage(by_line) < 0.8


def test_a_correlation_is_resampled_by_group_too():
    x, y = np.random.default_rng(0).normal(size=(2, 20)).repeat(10, axis=1)
    items, groups = RankCorrelation(x, y), np.arange(200) // 10
    grouped, plain = (np.ptp(items.bootstrap(g).interval(items.value())) for g in (groups, None))
    assert grouped > 2.5 * plain


def test_the_blocks_of_one_document_hold_the_same_text_under_every_tokenizer():
    rng = np.random.default_rng(0)
    text = Text.of(["\n".join(" ".join(map(str, rng.integers(500, size=9))) for _ in range(400))])
    tokenizers = [Byte().fit(text, Context()), lmlab.fit_tokenizers("toy", "bpe")[0].tokenizer]
    found = []
    for tokenizer in tokenizers:
        tokens = tokenizer.encode(text)
        blocks = Blocks.of(text, tokens, tokenizer, block_size(text))
        spelled = np.diff(tokenizer.spans(text, tokens))[:, 0]
        assert ragged.row_sums(spelled, blocks.token_offsets).tolist() == blocks.bytes.tolist()
        found.append([blocks.bytes.tolist(), blocks.words.tolist()])
    assert found[0] == found[1] and len(found[0][0]) == 20 and sum(found[0][1]) == 3999


def test_one_document_gets_intervals_and_the_totals_of_its_lines(corpus):
    lines = [f"the {number % 7} dog runs to {number % 11}" for number in range(300)]
    folder, evaluators = (
        corpus(train=lines, valid=lines),
        ["perplexity", "breakdown", "token-stats"],
    )
    rows = lmlab.run(f"{folder}:documents=files", "whitespace", "ngram:order=2", evaluators).rows
    assert all(row["bootstrap"]["items"] > 10 and row["intervals"] for row in rows)
    (by_line,) = lmlab.run(folder, "whitespace", "ngram:order=2").rows
    for name in "bytes", "predictions":
        assert rows[0]["metrics"][name] == by_line["metrics"][name]
    assert rows[0]["metrics"]["word_perplexity"] == rows[0]["metrics"]["perplexity"]
    assert rows[1]["metrics"]["bits_per_byte"] == pytest.approx(rows[0]["metrics"]["bits_per_byte"])


def test_an_evaluator_with_one_value_a_line_gets_the_groups_unasked(corpus):
    class Length(lmlab.Evaluator):
        metrics: ClassVar = [Metric("length", "lower", "Bytes a line.")]

        def evaluate(self, trial):
            items = Ratio(trial.text.lines.lengths)
            return Evaluation({"length": items.value()}, {"length": items})

    lengths = np.arange(1, 21).repeat(25)
    with own_local_components():
        folder = corpus(train=["a"], valid=["a" * length for length in lengths])
        (row,) = lmlab.run(folder, "byte", None, Length()).rows
    by_run = 2 * 2.093 * np.std(range(1, 21), ddof=1) / np.sqrt(20)  # Student's interval
    assert np.ptp(row["intervals"]["length"]) == pytest.approx(by_run, rel=0.1)
