"""The rules by which native runs are said to agree."""

import random

import pytest

from gmplab.artifact.findings import Outcome
from gmplab.artifact.same_ratios import compare_ratios
from gmplab.study.file import parse_study
from gmplab_analysis.design.source import Source
from gmplab_analysis.records.results import Cell

STUDY = parse_study(Source("s.toml", 'workload = "toy"\naxes.policy = ["gmp", "gm"]'))
ONES = [1.0] * 9


def around(centre, reach=0.02):
    return [centre * (1 + reach * step / 4) for step in range(-4, 5)]


def cell(policy, times, host="one", **fields):
    common = {"workload": "toy", "status": "ok", "flags": [], "counters": {}, "settings": {}}
    common |= {"simulated": False, "environment": {"host_kind": host}, **fields}
    runs = [common | {"block": n, "metrics": {"wall_ns": time}} for n, time in enumerate(times)]
    return Cell({"policy": policy}, {"simulated": False, "settings": {}, "procs": 2}, runs)


def outcome(packed, repeated):
    return compare_ratios(STUDY, packed, repeated, "native").outcome


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        (around(2), around(2.15), Outcome.AGREE),
        (around(2), around(2.3), Outcome.DIFFER),
        (around(2), around(1), Outcome.DIFFER),
        (around(1.02, 0.01), around(0.98, 0.01), Outcome.DIFFER),
        (around(1), around(1.01), Outcome.AGREE),
        (around(1.3), around(1.3, 0.6), Outcome.UNCLEAR),
        (around(1), around(1, 0.6), Outcome.UNCLEAR),
        (around(2), around(2)[:4], Outcome.UNCLEAR),
    ],
)
def test_a_ratio_agrees_if_it_is_near_and_shows_the_same(was, now, expected):
    packed, repeated = ([cell("gmp", ONES), cell("gm", times)] for times in (was, now))
    assert outcome(packed, repeated) == expected


def test_disturbed_and_failed_runs_confirm_nothing():
    packed = [cell("gmp", ONES), cell("gm", around(2))]
    for fields, expected in [
        ({}, Outcome.AGREE),
        ({"flags": ["foreign_load"]}, Outcome.UNCLEAR),
        ({"status": "timeout"}, Outcome.UNCLEAR),
        ({"status": "wrong_answer"}, Outcome.DIFFER),
    ]:
        assert outcome(packed, [cell("gmp", ONES, **fields), packed[1]]) == expected


def test_a_point_without_a_baseline_is_judged_only_on_the_same_kind_of_host():
    packed = [cell("gmp", around(100))]
    assert outcome(packed, [cell("gmp", around(102))]) == Outcome.AGREE
    assert outcome(packed, [cell("gmp", around(150))]) == Outcome.DIFFER
    assert outcome(packed, [cell("gmp", around(150), host="two")]) == Outcome.UNCLEAR


def test_noise_alone_is_seldom_taken_for_a_difference():
    draws = random.Random(1)

    def sweep():
        times = ([draws.lognormvariate(mean, 0.2) for _ in range(7)] for mean in (0, 0.2))
        return [*map(cell, ("gmp", "gm"), times)]

    assert [outcome(sweep(), sweep()) for _ in range(300)].count(Outcome.DIFFER) <= 3
