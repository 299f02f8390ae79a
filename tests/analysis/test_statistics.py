import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmplab_analysis.measures import queueing
from gmplab_analysis.measures.measure import Measure
from gmplab_analysis.statistics import median, paired_ratio, quantile, quotient, survival, verdict

SAMPLES = st.lists(st.integers(1, 10**6), min_size=1, max_size=12)


def histogram(samples):
    return [[value, value + 1, count] for value, count in sorted(Counter(samples).items())]


@given(SAMPLES)
def test_an_interval_holds_its_median_and_stays_within_the_runs(values):
    estimate = median(values)
    assert estimate.value == np.median(values)
    assert min(values) <= estimate.low <= estimate.value <= estimate.high <= max(values)
    assert median(values[::-1]) == estimate


@given(st.integers(6, 500))
def test_a_median_has_the_narrowest_interval_that_holds_the_truth_95_times_in_100(runs):
    estimate = median(range(runs))
    outside = int(estimate.low)
    assert estimate.high == runs - 1 - outside
    misses = 2 * sum(math.comb(runs, below) for below in range(outside + 1))
    assert 20 * misses <= 2**runs < 20 * (misses + 2 * math.comb(runs, outside + 1))


@pytest.mark.parametrize("runs", [5, 7, 11, 30])
@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (lambda random, size: random.lognormal(0, 0.5, size), 1),
        (lambda random, size: random.pareto(1, size), 1),
        (lambda random, size: random.random(size) + 9 * (random.random(size) < 0.2), 0.625),
    ],
    ids=["skewed", "heavy tail", "two modes"],
)
def test_intervals_hold_the_true_median_as_often_as_they_claim(runs, draw, truth):
    trials = draw(np.random.default_rng(runs), (3000, runs)).tolist()
    held = np.mean([(found := median(values)).low <= truth <= found.high for values in trials])
    # Less three standard errors of this trial.
    assert held >= (0.9375 if runs == 5 else 0.95) - 0.013


@pytest.mark.parametrize("runs", [5, 9, 20])
@pytest.mark.parametrize("noise", [(0.3, 0.01), (0.01, 0.3), (0.2, 0.2)], ids=str)
def test_the_interval_of_a_quotient_holds_the_truth_whichever_part_is_noisy(runs, noise):
    random = np.random.default_rng(runs)
    above, below = (random.lognormal(0, each, (2000, runs)).tolist() for each in noise)
    found = map(quotient, map(median, above), map(median, below))
    held = np.mean([each.low <= 1 <= each.high for each in found])
    assert (0.9375 if runs == 5 else 0.95) - 0.016 <= held <= 0.99


NOISES = {
    "normal": lambda random, size: random.lognormal(0, 0.3, size),
    "uniform": lambda random, size: np.exp(random.random(size)),
    "heavy tail": lambda random, size: 1 + random.pareto(1, size),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("runs", "among"), [(5, 1), (5, 12), (7, 3), (9, 20), (20, 5)])
def test_at_most_one_table_in_twenty_calls_noise_a_difference(noise, runs, among):
    tables = NOISES[noise](np.random.default_rng(runs), (1000, 1 + among, runs)).tolist()
    wrong = sum(
        any(verdict(paired_ratio(each, baseline), among) in ("lower", "higher") for each in others)
        for baseline, *others in tables
    )
    assert wrong <= 50


def test_five_runs_on_one_side_are_no_verdict_unless_they_also_agree():
    assert verdict(median([1.01, 1.02, 1.1, 1.3, 1.9])) == "unclear"
    assert verdict(median([1.2, 1.22, 1.25, 1.3, 1.31])) == "higher"


def test_a_verdict_needs_more_evidence_among_more_ratios():
    slight, plain = median([1.06, 1.08, 1.1, 1.12, 1.14]), median([2.9, 3, 3, 3.1, 3.2])
    assert [verdict(slight, among) for among in (1, 100)] == ["higher", "unclear"]
    assert verdict(plain, 10_000) == "higher"
    close = median([0.98, 0.99, 1, 1.01, 1.02])
    assert [verdict(close, among) for among in (1, 100)] == ["no difference", "unclear"]


def test_a_ratio_of_zero_has_a_verdict():
    assert verdict(median([0, 0, 0, 0, 0.01]), 10) == "lower"


def test_pairing_finds_a_small_effect_under_large_drift():
    baseline = [100, 400, 150, 900, 230, 610]
    ratio = paired_ratio([value * 1.02 for value in baseline], baseline)
    assert ratio.value == pytest.approx(1.02)
    assert verdict(ratio) == "higher"


def test_runs_that_agree_closely_show_no_difference():
    trials = np.random.default_rng(1).lognormal(0, 0.01, (1000, 2, 7))
    assert Counter(verdict(paired_ratio(*trial)) for trial in trials)["no difference"] >= 950


@pytest.mark.parametrize("noise", [0.02, 0.05, 0.1, 0.5])
def test_a_real_difference_that_noise_hides_is_not_called_none(noise):
    trials = np.random.default_rng(3).lognormal(0, noise, (1000, 2, 7))
    verdicts = Counter(verdict(paired_ratio(1.06 * ours, theirs)) for ours, theirs in trials)
    assert verdicts["no difference"] <= 25
    assert verdicts["unclear"] > 0


def test_four_runs_decide_nothing():
    assert verdict(paired_ratio([9] * 4, [1] * 4)) == "too few runs"


@given(st.lists(SAMPLES, min_size=1, max_size=4), st.sampled_from([50, 90, 99]))
def test_a_quantile_is_that_of_all_samples_together(runs, percent):
    together = sorted(sample for run in runs for sample in run)
    expected = together[-(-percent * len(together) // 100) - 1]
    assert quantile([histogram(run) for run in runs], percent / 100) == expected


def test_a_quantile_is_finer_than_a_bucket():
    # The 200th of the 400 samples in the upper bucket.
    assert quantile([[[0, 1000, 100], [1000, 2000, 400]]], 0.6) == 1498


def test_buckets_may_come_in_any_order_and_more_than_once():
    assert quantile([[[9, 10, 1], [5, 6, 49], [5, 6, 50]]], 0.99) == 5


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


@pytest.mark.parametrize(("load", "mean"), [(0.5, 1.266), (0.8, 1.947), (0.9, 2.614)])
def test_two_choices_has_the_known_mean_and_quantiles_that_add_up_to_it(load, mean):
    assert queueing.two_choices_mean(load) == pytest.approx(mean, rel=1e-3)
    shares = (np.arange(400) + 0.5) / 400
    quantiles = [queueing.two_choices_quantile(load, share) for share in shares]
    assert np.mean(quantiles) == pytest.approx(mean, rel=3e-3)
