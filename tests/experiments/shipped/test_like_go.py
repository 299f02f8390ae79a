"""The Go versions of `requests` and `syscalls`, and `like-go`. Most of these need Go."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from gmplab.bench.peers import SOURCES, Program
from gmplab.shipped import like_go
from gmplab.sweep.engine import prepare
from gmplab_analysis.records.results import Cell, Results

needs_go = pytest.mark.skipif(not shutil.which("go"), reason="needs go on the PATH")
TRAFFIC = {"arrive": "poller", "count": 60, "warmup": "200us", "mean": "10us", "drain": "2min"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Built before `lab` hides Go's own cache, without which it takes half a minute."""
    path = tmp_path_factory.mktemp("go") / "peer"
    subprocess.run(["go", "build", "-buildvcs=false", "-o", path], cwd=SOURCES / "go", check=True)
    return path


@pytest.fixture
def both(lab, program):
    """Runs a workload under gmp and then in Go, and gives the two records."""

    def run(workload, parameters, *, procs=1, seed=1):
        sets = " ".join(f"--set workload.{key}={value}" for key, value in parameters.items())
        (ours,) = lab(f"run {workload} --procs {procs} --seed {seed} {sets} --json").records
        ended = subprocess.run([program], input=json.dumps(ours), capture_output=True, text=True)
        return ours, json.loads(ended.stdout) if ended.returncode == 0 else ended.stderr

    return run


@pytest.mark.parametrize("machine", ["native", "xeon-2s"])
@pytest.mark.parametrize("policy", ["gmp", "gm"])
def test_requests_can_arrive_through_the_poller(lab, machine, policy):
    line = f"run requests --machine {machine} --policy {policy} --procs 2 --json"
    line += " --set workload.count=200 --set workload.warmup=0 --set workload.drain=2min"
    submitted, polled = (
        lab(f"{line} --set workload.arrive={way}").records[0] for way in ("global", "poller")
    )
    assert polled["result"] == submitted["result"]
    assert polled["metrics"]["ops"] == polled["counters"]["spawns"] == 200
    assert (submitted["counters"]["submits"], polled["counters"]["submits"]) == (200, 0)


@needs_go
def test_go_meets_the_same_traffic_to_the_nanosecond(both):
    plans = [
        {},
        {"service": "fixed", "spacing": "even", "burst": 7},
        {"service": "bimodal", "long_share": 0.2, "long_ratio": 9, "fanout": 3},
        {"service": "lognormal", "sigma": 1.3, "rate": 31_000, "burst": 4},
        {"service": "pareto", "alpha": 1.7, "duration": "1.5ms"},
    ]
    checksums = set()
    for number, plan in enumerate([*plans, plans[0]]):
        parameters = TRAFFIC | plan
        if "duration" in plan:
            del parameters["count"]
        ours, theirs = both("requests", parameters, procs=1 + number % 2, seed=2**60 + number)
        assert theirs["status"] == "ok"
        assert theirs["result"] == ours["result"]
        for metric in ("ops", "offered_load", "offered_per_s", "unfinished"):
            assert theirs["metrics"][metric] == ours["metrics"][metric]
        checksums.add(theirs["result"]["plan_checksum"])
    assert len(checksums) == len(plans) + 1


@needs_go
def test_latency_counts_from_the_planned_arrival_and_the_work_is_done(both):
    burst = {"service": "fixed", "spacing": "even", "mean": "1ms", "count": 20, "burst": 20}
    for record in both("requests", TRAFFIC | burst | {"warmup": 0}):
        # One P: the last of them has waited for all the others.
        assert record["metrics"]["latency_max_ns"] > 0.98 * 20e6
        buckets = record["histograms"]["latency"]
        assert sum(count for _, _, count in buckets) == 20
        assert buckets[-1][0] <= record["metrics"]["latency_max_ns"] < buckets[-1][1]
        for low, high, _ in buckets:
            assert high - low == 1 << (low.bit_length() - 8)
            assert low % (high - low) == 0


@needs_go
def test_requests_that_are_given_up_stay_in_the_latency(both):
    overload = {"service": "fixed", "mean": "20ms", "load": 100, "count": 50, "drain": 0}
    for record in both("requests", TRAFFIC | overload | {"warmup": 0}):
        assert record["metrics"]["ops"] + record["metrics"]["unfinished"] == 50
        assert sum(count for _, _, count in record["histograms"]["latency"]) == 50
        assert ("unfinished_requests" in record["flags"]) == (record["metrics"]["ops"] < 50)


@needs_go
def test_calls_block_their_threads(both):
    calls = {"tasks": 12, "rounds": 1, "blockers": 0.75, "block": "150ms"}
    ours, theirs = both("syscalls", calls)
    assert theirs["result"] == ours["result"] == {"calls": 9, "computations": 3}
    # Each call holds a thread for its whole length, however few there are.
    for record in (ours, theirs):
        assert record["counters"]["threads_peak"] * record["metrics"]["wall_ns"] >= 9 * 150e6
        assert sum(count for _, _, count in record["histograms"]["resume"]) == 9


@needs_go
@pytest.mark.parametrize(("key", "value"), [("arrive", "global"), ("stall", "1ms")])
def test_go_refuses_what_it_cannot_do(both, key, value):
    assert both("requests", TRAFFIC | {key: value})[1].startswith(f"workload.{key} must be")


def test_without_go_the_command_says_so(lab, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "like-go needs go on the PATH" in lab("like-go", expect=2).err
    assert not Path("results").exists()


@pytest.mark.parametrize("name", ["requests", "syscalls"])
def test_a_run_that_failed_or_met_other_traffic_is_a_fault(lab, name):
    stand_in = Program(Path(shutil.which("true")), "")
    study = like_go.study_with(stand_in, like_go.STUDIES / f"{name}.toml", quick=True)
    assert prepare(study).points

    def faults(*runs):
        cells = [
            Cell({study.series: series, "procs": procs}, {}, [record])
            for series, (procs, seed, status, checksum) in enumerate(runs)
            for record in [{"seed": seed, "status": status, "result": {"plan_checksum": checksum}}]
        ]
        return list(like_go.faults(Results(study, cells)))

    assert not faults((1, 1, "ok", 5), (1, 1, "ok", 5), (2, 1, "ok", 6), (1, 2, "ok", 7))
    assert "is not that of" in faults((1, 1, "ok", 5), (1, 1, "ok", 6))[0]
    assert faults((1, 1, "crash", 5))[0].endswith("seed 1: crash")
