from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmplab_analysis import queueing
from gmplab_analysis.measure import Measure
from gmplab_analysis.statistics import (
    median,
    paired_ratio,
    paired_tail_ratio,
    survival,
    tail,
    verdict,
)

SAMPLES = st.lists(st.integers(1, 10**6), min_size=1, max_size=12)


def histogram(samples):
    return [[value, value + 1, count] for value, count in sorted(Counter(samples).items())]


@given(SAMPLES)
def test_an_interval_holds_its_median_and_stays_within_the_runs(values):
    estimate = median(values)
    assert estimate.value == np.median(values)
    assert min(values) <= estimate.low <= estimate.value <= estimate.high <= max(values)
    assert median(values[::-1]) == estimate


@pytest.mark.parametrize("runs", [5, 6, 7, 8, 10, 15, 30])
def test_intervals_hold_the_true_median_as_often_as_they_claim(runs):
    trials = np.random.default_rng(runs).lognormal(0, 0.5, (1500, runs))
    held = np.mean([(found := median(values)).low <= 1 <= found.high for values in trials])
    assert 0.92 <= held <= 0.995


def test_pairing_finds_a_small_effect_under_large_drift():
    baseline = [100, 400, 150, 900, 230, 610]
    ratio = paired_ratio([value * 1.02 for value in baseline], baseline)
    assert ratio.value == pytest.approx(1.02)
    assert verdict(ratio) == "higher"


def test_noise_is_rarely_called_a_difference():
    trials = np.random.default_rng(1).lognormal(0, 0.3, (1000, 2, 7))
    verdicts = Counter(verdict(paired_ratio(*trial)) for trial in trials)
    assert verdicts["no difference"] >= 950


def test_four_runs_decide_nothing():
    assert verdict(paired_ratio([9] * 4, [1] * 4)) == "too few runs"


@given(st.lists(SAMPLES, min_size=1, max_size=4), st.sampled_from([50, 90, 99]))
def test_a_tail_is_that_of_all_samples_together(runs, percent):
    together = sorted(sample for run in runs for sample in run)
    expected = together[-(-percent * len(together) // 100) - 1]
    assert tail([histogram(run) for run in runs], percent / 100).value == expected


def test_a_quantile_and_its_interval_are_finer_than_a_bucket():
    runs = [[[0, 1000, below], [1000, 2000, 100 - below]] for below in (10, 15, 20, 25, 30)]
    estimate = tail(runs, 0.6)
    assert estimate.value == 1498  # The 200th of the 400 samples in the upper bucket.
    assert 1420 < estimate.low < estimate.value < estimate.high < 1560


def test_one_bad_run_shows_in_the_tail_as_it_would_not_in_a_median_of_tails():
    calm, stalled = histogram([10] * 100), histogram([10] * 90 + [5000] * 10)
    estimate = tail([calm] * 4 + [stalled], 0.99)
    assert (estimate.value, estimate.low) == (5000, 10)


def test_a_ratio_of_tails_resamples_both_sides_alike():
    runs = [[10, 20], [100, 200], [30, 70], [5, 900], [40, 41]]
    doubled = [histogram([2 * sample for sample in run]) for run in runs]
    ratio = paired_tail_ratio(doubled, [histogram(run) for run in runs], 0.5)
    assert (ratio.low, ratio.value, ratio.high) == (2, 2, 2)


def test_survival_counts_the_samples_at_or_above_each_value():
    values, shares = survival([histogram([1, 2]), histogram([2, 8])])
    assert (values.tolist(), shares.tolist()) == ([1, 2, 8], [1, 0.75, 0.25])


@pytest.mark.parametrize(("name", "share"), [("p5", 0.05), ("p50", 0.5), ("p999", 0.999)])
def test_a_quantile_is_read_from_its_name(name, share):
    assert Measure(f"latency_{name}_ns").quantile == ("latency", share)


@pytest.mark.parametrize(
    ("load", "one_queue", "queue_each", "mean_each"),
    [(0.5, 4.606, 9.210, 2), (0.8, 4.735, 23.03, 5), (0.9, 5.270, 46.05, 10)],
)
def test_closed_forms_agree_with_known_values(load, one_queue, queue_each, mean_each):
    assert queueing.response_quantile(16, load, 0.99) == pytest.approx(one_queue, rel=1e-3)
    assert queueing.response_quantile(1, load, 0.99) == pytest.approx(queue_each, rel=1e-3)
    assert queueing.mean_response(1, load) == pytest.approx(mean_each)


def test_the_closed_form_is_continuous_where_its_two_rates_meet():
    at, beside = (queueing.response_quantile(2, load, 0.99) for load in (0.5, 0.5001))
    assert at == pytest.approx(beside, rel=1e-3)
