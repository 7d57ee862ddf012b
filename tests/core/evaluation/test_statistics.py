"""Intervals against simulated data whose answer is known.

With 300 trials, a true coverage of 95% lands between 91% and 98.5% all but once in 300 times.
"""

import numpy as np
import pytest
from scipy import stats

from lmlab import RankCorrelation, Ratio
from lmlab.evaluation import statistics

TRIALS = 300


def coverage(replicates_of, truth, trials=TRIALS):
    rng = np.random.default_rng(7)
    intervals = (statistics.interval(replicates_of(rng)) for _ in range(trials))
    return np.mean([low <= truth <= high for low, high in intervals])


def lines(rng, count):
    """Bits and bytes of lines of uneven length and difficulty, at 2 bits per byte."""
    sizes = rng.geometric(1 / 60, count).astype(float)
    return sizes * rng.gamma(16, 2 / 16, count), sizes


@pytest.mark.parametrize("count", [200, 5000])  # the larger is resampled in groups
def test_the_interval_of_a_ratio_covers_it(count):
    assert 0.91 <= coverage(lambda rng: Ratio(*lines(rng, count)).replicates(), 2) <= 0.985


def test_the_interval_of_an_accuracy_covers_it():
    assert 0.91 <= coverage(lambda rng: Ratio(rng.random(400) < 0.8).replicates(), 0.8) <= 0.985


def test_a_paired_difference_is_covered_and_far_tighter_than_either_score():
    def pair(rng):
        bits, sizes = lines(rng, 300)
        worse = bits + sizes * rng.normal(0.01, 0.02, 300)
        return Ratio(worse, sizes).replicates(), Ratio(bits, sizes).replicates()

    assert 0.91 <= coverage(lambda rng: np.subtract(*pair(rng)), 0.01) <= 0.985
    worse, better = pair(np.random.default_rng(0))
    assert np.std(worse - better) < np.std(worse) / 10


@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_the_interval_of_a_mean_over_a_few_seeds_covers_it(seeds):
    def pooled(rng):
        items = rng.normal(0, 0.1, 100)
        scores = [items + luck for luck in rng.normal(2, 0.3, seeds)]
        replicates = [Ratio(values).replicates() for values in scores]
        return statistics.over_seeds(replicates, np.mean(scores, axis=1), rng.integers(1 << 30))

    assert 0.91 <= coverage(pooled, 2) <= 0.985


def test_seeds_that_agree_leave_the_interval_as_it_is():
    one = Ratio(*lines(np.random.default_rng(0), 50)).replicates()
    assert np.array_equal(statistics.over_seeds([one] * 3, [2.1] * 3, 0), one)


def test_spearman_and_its_interval_match_scipy():
    rng = np.random.default_rng(0)
    x = rng.integers(10, size=200)
    y = x + rng.integers(12, size=200)

    def spearman(x, y, axis):
        return stats.pearsonr(*(stats.rankdata(v, axis=axis) for v in (x, y)), axis=axis).statistic

    theirs = stats.bootstrap(
        (x, y), spearman, paired=True, n_resamples=2000, method="percentile", random_state=rng
    )
    ours = RankCorrelation(x, y)
    assert ours.value() == pytest.approx(stats.spearmanr(x, y).statistic)
    assert statistics.interval(ours.replicates()) == pytest.approx(
        theirs.confidence_interval, abs=0.015
    )


def test_one_item_has_no_interval():
    assert statistics.interval(Ratio(np.array([3.0])).replicates()) is None
