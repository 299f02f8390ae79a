"""A quantile over several runs. tail_coverage.py measures the same on a large pool of runs."""

from dataclasses import replace

import numpy as np
import pytest

from gmplab_analysis.measures.measure import Measure
from gmplab_analysis.measures.readings import SHORT_RUNS, read, read_ratio
from gmplab_analysis.tables import comparison

PAIR = 'repeats = 7\naxes.policy = ["gmp", "gm"]\n'
P99 = Measure("latency_p99_ns")


def disturb_one_run(run):
    """A tenth of its requests wait for 5 ms, and the others as long as in any run."""
    slow = 1000 * (run["seed"] == 3 and run["policy"] == "gm")
    usual = {"gmp": 45_000, "gm": 90_000}[run["policy"]]
    run["histograms"] = {"latency": [[usual, usual + 1, 10_000 - slow], [5e6, 5e6 + 1, slow]]}
    run["metrics"] |= {"wall_ns": 5e7, "latency_max_ns": 5e6 if slow else usual}


def test_one_disturbed_run_in_seven_moves_neither_the_p99_nor_its_verdict_and_is_not_hidden(make):
    cells = make(PAIR, change=disturb_one_run).cells
    found = comparison.to_json(cells, "policy", P99)
    calm, disturbed = found["series"]
    assert disturbed["estimate"] == {
        "value": 90_000,
        "low": 90_000,
        "high": 5e6,
        "runs": 7,
        "samples": 70_000,
    }
    assert (disturbed["ratio"]["value"], disturbed["verdict"]) == (2, "higher")
    assert (calm["flags"], disturbed["flags"]) == ([], [SHORT_RUNS])
    assert any("Use longer runs" in warning for warning in found["warnings"])


def test_a_ratio_is_flagged_if_the_runs_on_either_side_are_too_short(make):
    calm, disturbed = make(PAIR, change=disturb_one_run).cells
    assert read_ratio(calm, disturbed, P99).doubts == {SHORT_RUNS}
    assert read_ratio(disturbed, calm, P99).doubts == {SHORT_RUNS}
    assert not read_ratio(calm, calm, P99).doubts


def test_tables_and_figures_say_that_runs_are_too_short(make):
    made = make(PAIR + 'table = [{ name = "t" }]', change=disturb_one_run)
    assert "Runs are too short" in made.table.text().markdown()
    assert "Runs are too short" in made.words


@pytest.mark.parametrize(("service", "too_short"), [("exponential", False), ("pareto", True)])
def test_five_simulated_runs_hold_the_typical_p99_and_know_a_heavy_tail(swept, service, too_short):
    (pool,) = swept(f"""
        workload = "requests"
        machine = "xeon-2s"
        procs = 4
        repeats = 24
        set = {{ "workload.load" = 0.8, "workload.service" = "{service}" }}
    """).cells
    truth = P99.estimate(pool).value
    draws = np.random.default_rng(1).integers(24, size=(500, 5))
    readings = [read(replace(pool, records=[pool.ok[at] for at in each]), P99) for each in draws]
    assert np.mean([each.estimate.low <= truth <= each.estimate.high for each in readings]) >= 0.9
    assert np.mean([(SHORT_RUNS in each.doubts) == too_short for each in readings]) >= 0.9
