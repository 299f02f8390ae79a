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
    solve_runtime_costs,
    typical,
    without_evictions,
)
from gmplab.calibrate.model_agreement import (
    PRESETS,
    ComparedPoint,
    check_calibration,
    procs_up_to,
    report,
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
        "memory.cache_overlap": 3,
        "memory.local": 100,
        "memory.remote": 180,
        "memory.overlap": 5,
        "runtime.fresh_page": 2_000,
        "kernel.call": 400,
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
    found = probe(probes, "machine", "epyc-2s", truth)
    assert found.keys() == truth.keys()
    for costs in (found, truth):  # These two are counted in units of the latency that was found.
        transfer = costs["latency.cache"] - costs["cpu.update"]
        costs["kernel.fault_lines"] *= transfer
        costs["memory.cache_overlap"] /= transfer
    for key, cost in truth.items():
        # A line cannot leave in the middle of an update, which adds half of one on average.
        slack = truth["cpu.update"] / 2 if key.startswith("latency.") else 0
        assert found[key] == pytest.approx(cost, rel=0.05, abs=slack), key


def test_the_probes_find_how_stacks_grow_cold(probes):
    truth = {"memory.cold_stack": 900, "memory.stack_reach": 4_096}

    def simulate(costs):
        return probe(probes, "stacks", "core:2 pu:1", costs)

    found = simulate(truth)
    assert found["memory.stack_reach"] == pytest.approx(4_096, rel=0.1)
    assert without_evictions(found, simulate) == pytest.approx({"memory.cold_stack": 900}, rel=0.01)


def test_the_runtimes_costs_are_told_apart_from_each_other_and_from_its_atomics(probes):
    truth = dict(zip(SOLVED, (11, 37, 53, 23, 17, 7, 71, 4_000), strict=True))

    def simulate(costs):
        return probe(probes, "runtime", "core:2 pu:1", costs)

    assert solve_runtime_costs(simulate(truth), simulate) == pytest.approx(truth, rel=0.05)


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


def test_a_check_with_no_file_says_how_to_make_one(tmp_path):
    with pytest.raises(BadInputError, match=r"calibrate .*host\.toml"):
        check_calibration(tmp_path / "host.toml", 1)


def test_the_check_goes_up_to_every_cpu():
    assert [procs_up_to(cpus) for cpus in (1, 2, 6, 8)] == [[1], [1, 2], [1, 2, 4, 6], [1, 2, 4, 8]]


def cases(native, simulated, workload="tree"):
    return [
        ComparedPoint(workload, policy, 2, {"wall_ns": real}, {"wall_ns": predicted})
        for policy, real, predicted in zip(PRESETS, native, simulated, strict=True)
    ]


def test_the_check_fails_on_a_large_error_or_a_wrong_order_and_on_nothing_else(capsys):
    assert report(cases([100, 200, 110, 100], [110, 180, 100, 100]))
    assert "MISSED" not in capsys.readouterr().out

    too_slow = cases([100, 200, 110, 100], [120, 240, 132, 120])
    assert not report(too_slow + 2 * cases([100] * 4, [100] * 4, "requests"))
    assert "MISSED: the median error in wall time is 20.0%" in capsys.readouterr().out

    assert not report(cases([100, 125, 110, 110], [110, 109, 110, 110]))
    assert "MISSED: 0 of the 1 pairs" in capsys.readouterr().out
