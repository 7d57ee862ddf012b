"""Means over several texts: their values by plain formulas, and their intervals by simulation."""

import numpy as np
import pytest
from scipy import stats

from lmlab import Ratio
from lmlab.evaluation.across_texts import Scores, mean_lead, mean_ranks, mean_relative_differences
from lmlab.evaluation.intervals import rank_correlation_interval

LINES = 100
# By name: each cell's true share above the best, the number of texts, and whether the texts are
# translations, which share their luck. A paired difference on one text has a deviation of 0.014.
STUDIES = {
    "far apart": ([0, 0.1, 0.3], 2, False),
    "close": ([0, 0.01, 0.02, 0.04], 4, False),
    "apart by a hair": ([0, 1e-6, 2e-6], 6, False),
    "close, on translations": ([0, 0.02, 0.04], 4, True),
}


def study(rng, shares, count, translated):
    """(texts, cells) true scores, and `Scores` of a sample. Every other text swaps two cells."""
    truth = np.outer(1 + np.arange(count), 1 + np.array(shares))
    truth[1::2, -2:] = truth[1::2, :-3:-1]
    hardness, luck = (
        rng.normal(0, 0.3, (count, 1, LINES)),
        rng.normal(0, 0.1, (*truth.shape, LINES)),
    )
    if translated:
        hardness, luck = hardness[:1], 0.8 * luck[:1] + 0.6 * luck
    sizes = rng.integers(50, 150, LINES)
    texts = []
    for cells in truth[:, :, None] * (1 + hardness + luck) * sizes:
        items = [Ratio(bits, sizes) for bits in cells]
        resampled = [one.bootstrap(np.arange(LINES) // 5) for one in items]
        texts.append(Scores.of([one.value() for one in items], resampled))
    return truth, texts


def plain_ranks(table):
    return stats.rankdata(table, axis=1).mean(axis=0)


def plain_differences(table):
    best = table.min(axis=1, keepdims=True)
    return ((table - best) / abs(best)).mean(axis=0)


def coverage(name, runs):
    """Of the mean rank and of the mean relative difference, in the cell where it is least; and of
    the first cell's lead over the second."""
    rng, held = np.random.default_rng(0), []
    for _ in range(runs):
        truth, texts = study(rng, *STUDIES[name])
        means = [*mean_ranks(texts), *mean_relative_differences(texts), mean_lead(texts, 0, 1)]
        differences = plain_differences(truth)
        wanted = [*plain_ranks(truth), *differences, differences[1] - differences[0]]
        held.append(
            [m.interval[0] <= w <= m.interval[1] for m, w in zip(means, wanted, strict=True)]
        )
    *cells, lead = np.mean(held, axis=0)
    return [*np.reshape(cells, (2, -1)).min(axis=1), lead]


def correlation_coverage(tokenizers, pearson, runs):
    rng, truth = np.random.default_rng(0), 6 / np.pi * np.arcsin(pearson / 2)
    x, noise = rng.normal(size=(2, runs, tokenizers))
    ranks = stats.rankdata([x, pearson * x + np.sqrt(1 - pearson**2) * noise], axis=2)
    found = 1 - 6 * ((ranks[0] - ranks[1]) ** 2).sum(axis=1) / (tokenizers**3 - tokenizers)
    low, high = np.transpose([rank_correlation_interval(value, tokenizers) for value in found])
    return np.mean((low <= truth) & (truth <= high))


@pytest.mark.parametrize("sign", [1, -1])
def test_means_follow_their_formulas(sign):
    table = np.random.default_rng(0).integers(1, 40, (5, 300)).astype(float)  # with many ties
    texts = [Scores.of(row, [None] * len(row), sign) for row in table]
    ranks, differences = mean_ranks(texts), mean_relative_differences(texts)
    assert [mean.value for mean in ranks] == pytest.approx(plain_ranks(sign * table))
    assert [mean.value for mean in differences] == pytest.approx(plain_differences(sign * table))
    assert not any(mean.interval for mean in ranks + differences)


def test_a_cell_without_a_score_has_no_means_and_a_best_of_zero_no_share():
    texts = [Scores.of(row, [None] * 3) for row in ([1, 2, 4], [None, 3, 6])]
    assert [m and m.value for m in mean_ranks(texts)] == [None, 1.5, 2.5]
    assert [m and m.value for m in mean_relative_differences(texts)] == [None, 0.5, 2]
    assert mean_relative_differences([Scores.of([0, 1], [None] * 2)]) == [None, None]


@pytest.mark.parametrize("name", STUDIES)
def test_intervals_cover_the_true_means(name):
    assert min(coverage(name, 120)) >= 0.9


def test_intervals_are_no_wider_than_the_means_vary_where_cells_are_far_apart():
    rng = np.random.default_rng(1)
    studies = [study(rng, [0, 0.2, 0.5], 2, False)[1] for _ in range(100)]
    found = [mean_relative_differences(texts)[1] for texts in studies]
    width = np.mean([np.diff(mean.interval) for mean in found])
    assert width == pytest.approx(2 * 1.96 * np.std([mean.value for mean in found]), rel=0.25)
    assert [mean.interval for mean in mean_ranks(studies[0])] == [[1, 1], [2.5, 2.5], [2.5, 2.5]]


@pytest.mark.parametrize("tokenizers", [5, 8, 13])
@pytest.mark.parametrize("pearson", [0, 0.6, 0.9])
def test_the_interval_of_a_rank_correlation_covers_over_few_tokenizers(tokenizers, pearson):
    assert 0.93 <= correlation_coverage(tokenizers, pearson, 2000) <= 0.995
