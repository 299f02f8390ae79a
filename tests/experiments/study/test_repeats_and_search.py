"""Repeats until an interval is narrow, and the search for the highest load."""

from collections import Counter
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from gmplab.store.reading import read_results
from gmplab_analysis.design.search import Search
from gmplab_analysis.measures.target import meets_target

SEARCH = """
    workload = "toy"
    machine = "big"
    repeats = 1
    axes.policy = ["gmp", "gm"]
    search = { measure = "latency_mean_ns", limit = "%s", from = 0.1, to = 0.7, step = 0.1 }
"""


def test_only_noisy_points_go_on_and_their_series_keep_the_same_seeds(fake, sweep):
    text = """
        workload = "toy"
        machine = "big"
        repeats = { max = 9, within = "2%" }
        [axes]
        policy = ["gmp", "gm"]
        "workload.noise" = [0, 0.5]
    """
    assert "too wide after 9 repeats: 2" in sweep(text).out
    runs = Counter((run["set"]["workload.noise"], run["policy"]) for run in fake.started())
    assert runs == {(0, "gmp"): 5, (0, "gm"): 5, (0.5, "gmp"): 9, (0.5, "gm"): 9}
    assert "28 ok (0 new)" in sweep(text).out


def test_a_search_finds_each_series_highest_load_and_keeps_its_probes(fake, sweep, lab):
    # The mean latency is 1 us / (1 - load) under gmp, and three times that under gm.
    assert "6 ok" in sweep(SEARCH % "5us").out
    gmp, gm = read_results(Path("out"))[0].cells
    assert [(run["metrics"]["highest_load"], run["flags"]) for run in gmp.records + gm.records] == [
        (0.7, ["target_met_at_top"]),
        (0.4, []),
    ]
    assert [probe.axes["workload.load"] for probe in gm.probes] == [0.4, 0.5, 0.6]
    assert len(lab("export out --format jsonl").records) == 6
    assert "(0 new)" in sweep(SEARCH % "5us").out


def test_a_probe_that_crashes_is_a_failure_and_not_a_missed_target(fake, sweep):
    text = SEARCH % "2us" + 'set."workload.fault" = "crash"'
    assert "2 crash" in sweep(text, expect=1).out
    assert [len(cell.failures) for cell in read_results(Path("out"))[0].cells] == [1, 1]
    fake.mend()
    sweep(text, "--retry")
    gmp, gm = (cell.records[0] for cell in read_results(Path("out"))[0].cells)
    assert (gmp["metrics"]["highest_load"], gm["metrics"]["highest_load"]) == (0.5, 0)
    assert gm["flags"] == ["target_never_met"]


def test_a_misspelt_measure_ends_a_search_at_its_first_run(fake, sweep):
    stopped = sweep(SEARCH.replace("mean", "maen") % "2us", "--jobs 1", expect=2)
    assert "did you mean 'latency_mean_ns'?" in stopped.err
    assert len(fake.started()) == 1


def test_a_saturated_probe_misses_the_target_whatever_its_latency():
    search = Search("workload.load", [0.5], "latency_p99_ns", 100)
    record = {"status": "ok", "metrics": {"latency_p99_ns": 1}, "counters": {}}
    assert meets_target(search, record | {"flags": []})
    assert not meets_target(search, record | {"flags": ["saturated"]})


def test_a_target_can_be_a_quantile_that_runs_do_not_report():
    record = {"status": "ok", "metrics": {}, "counters": {}, "flags": []}
    record["histograms"] = {"latency": [[10, 11, 95], [500, 501, 5]]}
    searches = (Search("x", [1], f"latency_p{percent}_ns", 100) for percent in (95, 96))
    assert [meets_target(search, record) for search in searches] == [True, False]


@given(st.integers(1, 70), st.integers(0, 70))
def test_bisection_finds_any_threshold_within_its_probes(size, threshold):
    search = Search("workload.load", range(1, size + 1), "x", 0)
    probes = {}
    while (value := search.next_value(probes)) is not None:
        probes[value] = value <= threshold
    assert len(probes) <= search.most_probes
    runs = [
        {"probe": {"value": v, "met": met}, "metrics": {}, "flags": []} for v, met in probes.items()
    ]
    assert search.conclude(runs[:-1]) is None
    assert search.conclude(runs)["metrics"]["highest_load"] == min(size, threshold)
