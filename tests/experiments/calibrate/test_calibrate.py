"""A simulated machine stands in for the host, since its true costs are known."""

import subprocess
import sys

import pytest

from gmplab.calibrate.machine_file import (
    SIMULATED_PROBES,
    SOLVED,
    calibrate_host,
    machine_file,
    over_rounds,
    probe,
    solve_contention,
    solve_costs,
    typical,
)
from gmplab.host.disturbance import Disturbance
from gmplab.host.installation import SIMULATED, runner_folder
from gmplab.runners.client import Request, Runners
from gmplab_analysis.errors import BadInputError


@pytest.fixture(scope="module")
def probes():
    return runner_folder(SIMULATED_PROBES) / SIMULATED_PROBES


def test_the_probes_find_the_costs_of_a_known_machine(probes):
    truth = {
        "latency.core": 12,
        "latency.cache": 30,
        "latency.node": 90,
        "latency.remote": 250,
        "cpu.hit": 2,
        "cpu.update": 9,
        "cpu.fence": 14,
        "cpu.pause": 50,
        "cpu.clock": 30,
        "cpu.slowdown": 1.5,
        "runtime.fresh_page": 2_000,
        "kernel.call": 400,
        "kernel.stale_wait": 150,
        "kernel.fall_asleep": 900,
        "kernel.fault_lines": 20,
        "kernel.interrupts": 0.04,
        "kernel.wake": 6_000,
        "kernel.wake_latency": 20_000,
        "kernel.switch": 8_000,
        "kernel.idle_after": 300_000,
        "kernel.idle_exit": 25_000,
        "kernel.thread_start": 50_000,
        "kernel.thread_memory": 20_480,
        "kernel.bind": 3_000,
        "kernel.migrate": 15_000,
        "kernel.timer": 5_000,
        "kernel.timer_latency": 9_000,
        "kernel.slice": 2_000_000,
        "timer_slack": 70_000,
    }
    found = probe(probes, "costs", "epyc-2s", truth)
    assert found.pop("memory.hashed") == 1
    assert 2**24 < found.pop("memory.shared_cache") < 2**26
    assert found.keys() == truth.keys()
    for costs in (found, truth):  # It is counted in units of the latency that was found.
        costs["kernel.fault_lines"] *= costs["latency.cache"] - costs["cpu.update"]
    for key, cost in truth.items():
        # A line cannot leave in the middle of an update, which adds half of one on average.
        slack = truth["cpu.update"] / 2 if key.startswith("latency.") else 0
        assert found[key] == pytest.approx(cost, rel=0.05, abs=slack), key


def test_costs_that_no_probe_shows_alone_are_told_apart(probes):
    known = {"cpu.hit": 1, "runtime.fresh_page": 1_000}
    known |= {"memory.private_cache": 2**20, "memory.shared_cache": 2**25}
    truth = dict(zip(SOLVED, (0.4, 0.2, 9, 15, 7, 6, 40, 130, 70, 4_000), strict=True))

    def simulate(costs):
        return probe(probes, "operations", "core:2 pu:1", costs)

    found = solve_costs(simulate(known | truth), known, simulate)
    assert {key: found[key] for key in truth} == pytest.approx(truth, rel=0.15)


def test_contention_shows_how_long_a_core_keeps_a_line(probes):
    truth = {"latency.kept": 0.5, "latency.streak": 60}

    def simulate(costs):
        return probe(probes, "contention", "core:2 pu:1", costs)

    assert solve_contention(simulate(truth), simulate) == pytest.approx(truth, rel=0.15)


def test_the_simulator_reads_what_a_calibration_writes(probes, tmp_path):
    name = 'a "host".xml'
    costs = probe(probes, "topology", str(tmp_path / name))
    costs |= {"cpu.hit": 0.3, "kernel.wake_latency": -40, "memory.overlap": 7.6}
    costs |= {"kernel.interrupts": 0.0462, "kernel.fault_lines": -3, "cpu.slowdown": 1.417}
    (tmp_path / "host.toml").write_text(machine_file(name, costs))

    request = Request("fib", machine=str(tmp_path / "host.toml"))
    settings = Runners([SIMULATED]).resolve([request])[0]["settings"]
    assert settings["machine.cpu.hit"] == "1ns"
    assert settings["machine.kernel.wake_latency"] == "0ns"
    assert settings["machine.memory.overlap"] == 8
    assert settings["machine.kernel.interrupts"] == 0.046
    assert settings["machine.kernel.fault_lines"] == 0
    assert settings["machine.cpu.slowdown"] == 1.42


def test_a_typical_reading_lies_between_a_hosts_two_speeds_and_ignores_an_outlier():
    assert typical([100] * 5 + [150] * 4 + [9_000]) == 125
    assert typical([7]) == 7


def test_rounds_with_both_cpus_on_one_core_do_not_blow_up_a_cost_counted_in_transfers():
    apart = {"latency.cache": 70, "kernel.fault_lines": 8}
    together = {"latency.cache": 10, "kernel.fault_lines": 500}
    assert over_rounds((apart, apart, together)) == {"latency.cache": 50, "kernel.fault_lines": 8}


@pytest.mark.parametrize("name", ["mine.toml", "mine.xml"])
def test_a_calibration_replaces_no_file_of_the_users(tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(BadInputError, match=name):
        calibrate_host(tmp_path / "mine.toml", 1)
    assert (tmp_path / name).read_text() == "precious"


def test_another_process_on_the_same_cpus_is_noticed():
    busy = "import time\nwhile time.process_time() < 0.3: pass\nprint(flush=True)\ninput()"
    disturbance = Disturbance()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", busy], **pipes) as other:
        other.stdout.readline()
        assert disturbance.others_seconds() > 0.2
        other.communicate(b"\n")
