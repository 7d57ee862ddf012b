"""Intervals against simulated data whose answer is known.

With 300 trials, a true coverage of 95% lands between 91% and 98.5% all but once in 300 times.
"""

import numpy as np
import pytest
from scipy import stats

from lmlab import RankCorrelation, Ratio
from lmlab.evaluation.intervals import over_seeds, t_over_normal

TRIALS = 300


def interval(items):
    return items.bootstrap().interval(items.value())


def paired(first, second):
    gap = first.value() - second.value()
    return first.bootstrap().difference_interval(second.bootstrap(), gap)


def coverage(interval_of, truth, trials=TRIALS):
    rng = np.random.default_rng(7)
    return np.mean(
        [low <= truth <= high for low, high in (interval_of(rng) for _ in range(trials))]
    )


def lines(rng, count):
    """Bits and bytes of lines of uneven length and difficulty, at 2 bits per byte."""
    sizes = rng.geometric(1 / 60, count).astype(float)
    return sizes * rng.gamma(16, 2 / 16, count), sizes


@pytest.mark.parametrize("count", [200, 5000])  # the larger is resampled in groups
def test_the_interval_of_a_ratio_covers_it(count):
    assert 0.91 <= coverage(lambda rng: interval(Ratio(*lines(rng, count))), 2) <= 0.985


@pytest.mark.parametrize("count", [15, 40])
def test_ratios_and_their_differences_are_covered_on_few_items(count):
    def difference(rng):
        bits, sizes = lines(rng, count)
        return paired(
            Ratio(bits + sizes * rng.normal(0.01, 0.02, count), sizes), Ratio(bits, sizes)
        )

    assert 0.93 <= coverage(lambda rng: interval(Ratio(*lines(rng, count))), 2, 1000) <= 0.985
    assert 0.93 <= coverage(difference, 0.01, 1000) <= 0.985


def test_the_interval_of_an_accuracy_covers_it():
    assert 0.91 <= coverage(lambda rng: interval(Ratio(rng.random(400) < 0.8)), 0.8) <= 0.985


@pytest.mark.parametrize("count", [15, 17, 50, 200])
def test_accuracies_near_one_are_covered_by_the_binomial_formula(count):
    right = np.arange(count + 1)
    low, high = np.array([interval(Ratio(np.arange(count) < k)) for k in right]).T
    for truth in np.linspace(0.7, 0.999, 60):
        assert stats.binom.pmf(right, count, truth)[(low <= truth) & (truth <= high)].sum() > 0.95


def test_17_of_17_is_not_certainty():
    perfect = Ratio(np.ones(17))
    assert interval(perfect) == pytest.approx([0.805, 1], abs=0.001)
    assert paired(perfect, perfect)[1] > 0.1


def test_a_difference_of_accuracies_near_one_is_covered_on_few_items():
    def difference(rng):
        return paired(Ratio(rng.random(15) < 0.98), Ratio(rng.random(15) < 0.88))

    assert coverage(difference, 0.1, 1000) >= 0.93


def test_a_paired_difference_is_covered_and_far_tighter_than_either_score():
    def pair(rng):
        bits, sizes = lines(rng, 300)
        return Ratio(bits + sizes * rng.normal(0.01, 0.02, 300), sizes), Ratio(bits, sizes)

    assert 0.91 <= coverage(lambda rng: paired(*pair(rng)), 0.01) <= 0.985
    worse, better = pair(np.random.default_rng(0))
    assert np.ptp(paired(worse, better)) < np.ptp(interval(worse)) / 10


@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_the_interval_of_a_mean_over_a_few_seeds_covers_it(seeds):
    def pooled(rng):
        items = rng.normal(0, 0.1, 100)
        scores = [items + luck for luck in rng.normal(2, 0.3, seeds)]
        bootstraps = [Ratio(values).bootstrap() for values in scores]
        mean = over_seeds(bootstraps, np.mean(scores, axis=1), rng.integers(1 << 30))
        return mean.interval(np.mean(scores))

    assert 0.91 <= coverage(pooled, 2) <= 0.985


def test_seeds_that_agree_leave_the_interval_as_it_is():
    one = Ratio(*lines(np.random.default_rng(0), 50)).bootstrap()
    assert over_seeds([one] * 3, [2.1] * 3, 0).interval(2.1) == one.interval(2.1)


@pytest.mark.parametrize("freedom", [1, 7.5, 30, 30.1, 500])
def test_students_t_matches_scipy(freedom):
    expected = stats.t.ppf(0.975, freedom) / stats.norm.ppf(0.975)
    assert t_over_normal(freedom) == pytest.approx(expected, rel=2e-3)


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
    assert interval(ours) == pytest.approx(theirs.confidence_interval, abs=0.015)


def test_one_item_has_no_interval():
    assert interval(Ratio(np.array([3.0]))) is None
