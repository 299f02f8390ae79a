"""Whole runs on simulated machines: a record depends on the request alone."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from gmplab.calibrate.model_agreement import PRESETS
from gmplab.host.installation import SIMULATED, runner_folder
from gmplab.runners.client import Request, Runners

SMALL = {
    "fib": {"n": 14},
    "hog": {"duration": "25ms"},
    "mutex": {"rounds": 30},
    "park": {"tasks": 500},
    "pingpong": {"rounds": 50, "pairs": 9},
    "pipeline": {"items": 50},
    "requests": {"count": 300, "fanout": 3, "warmup": "0"},
    "skynet": {"leaves": 1_000},
    "spawn": {"tasks": 2_000},
    "stencil": {"tiles": 24, "tile": "16KiB", "steps": 5},
    "syscalls": {"tasks": 100, "rounds": 3},
    "timers": {"rounds": 5},
    "tree": {"depth": 9},
    "uts": {"tree": "geometric", "d": 5},
    "yield": {"rounds": 20},
}
TESTER = {
    "machine.interleave": "random",
    "machine.store_buffers": True,
    "machine.fault.spurious_wake": 0.1,
    "machine.fault.late_timer": "100us",
}
# The kernel moves every mapping in each process. These also move things within the heap and the
# stack, and change which addresses are used again.
ENVIRONMENTS = [
    {},
    {
        "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0",
        "MALLOC_PERTURB_": "165",
        "LC_ALL": "de_DE.UTF-8",
    },
    {"MALLOC_MMAP_THRESHOLD_": "256", "HWLOC_SYNTHETIC": "pu:3", "PADDING": "x" * 12_345},
]


def confine_to_one_cpu():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


@pytest.fixture(scope="module")
def run():
    program = runner_folder(SIMULATED) / SIMULATED

    def record(workload, policy, extra, seed=5, environment=None):
        settings = {f"workload.{key}": value for key, value in SMALL[workload].items()} | extra
        request = Request(workload, policy, "package:2 numa:1 l3:2 core:2 pu:2", 12, settings)
        done = subprocess.run(
            [program],
            input=json.dumps(request.to_json(seed)),
            env=os.environ | (environment or {}),
            preexec_fn=confine_to_one_cpu if environment else None,
            capture_output=True,
            text=True,
            timeout=120,
        )
        answer = json.loads(done.stdout)
        assert answer["status"] == "ok", answer
        del answer["environment"]
        return answer

    return record


@pytest.mark.parametrize("workload", SMALL)
def test_a_seed_gives_one_record_in_any_process(run, workload):
    for policy, extra in [*((policy, {}) for policy in PRESETS), ("gmp", TESTER)]:
        first, *others = (run(workload, policy, extra, environment=each) for each in ENVIRONMENTS)
        assert first["simulated"]
        assert others == [first, first]


def test_another_seed_gives_another_run(run):
    assert run("tree", "gmp", {}, seed=1)["counters"] != run("tree", "gmp", {}, seed=2)["counters"]


def test_only_the_platform_and_the_labels_of_records_and_traces_know_which_machine_it_is():
    root = Path(__file__).parents[3]
    asks = re.compile(r"GMPLAB_SIMULATED|\bsimulated\(\)|\bsim::|platform/(sim|native)[/.]")
    knowing = {
        path.parent.relative_to(root).as_posix()
        for folder in ("runtime", "policies", "workloads", "experiments/programs")
        for path in (root / folder).rglob("*.?pp")
        if asks.search(path.read_text()) and not path.is_relative_to(root / "runtime/platform")
    }
    assert knowing == {
        "runtime/include/gmplab/platform",
        "runtime/lifecycle",
        "experiments/programs/runner",
    }


@pytest.mark.parametrize("policy", PRESETS)
def test_an_idle_hour_costs_next_to_no_events(run, policy):
    brief, long = (
        run("timers", policy, {"workload.tasks": 1, "workload.sleep": sleep})
        for sleep in ("1s", "3600s")
    )
    assert long["metrics"]["wall_ns"] > 3_000 * brief["metrics"]["wall_ns"]
    assert long["counters"]["machine_events"] < 20 * brief["counters"]["machine_events"]


@pytest.mark.parametrize("policy", PRESETS)
@pytest.mark.parametrize(
    ("machine", "cpus"),
    [
        ("package:8 numa:1 l3:4 core:16 pu:2", 1_024),
        ("package:3 [numa] [numa] core:2 pu:2(indexes=0,40,2,42,9,49,11,51,20,60,23,63)", 12),
    ],
    ids=["largest", "gaps and no L3"],
)
def test_every_cpu_of_a_machine_gets_a_p(machine, cpus, policy):
    request = Request("tree", policy, machine, 0, {"workload.depth": 10, "workload.grain": "50ms"})
    record = Runners([SIMULATED]).run(request)
    assert record["status"] == "ok", record
    assert record["procs"] == cpus
    assert record["counters"]["threads_peak"] > cpus / 2
