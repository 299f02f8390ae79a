"""Taking turns on a host, noticing others on it, and `doctor`."""

import os
import resource
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from gmplab.calibrate.doctor import as_the_kernel_says
from gmplab.host import disturbance
from gmplab.host.turns import turn_on_host, usable_cpus


@pytest.mark.parametrize(
    ("other_is_native", "machine"), [(True, "native"), (True, "big"), (False, "native")]
)
def test_a_run_waits_for_another_sweeps_if_either_is_native(fake, other_is_native, machine):
    Path("s.toml").write_text(f'workload = "toy"\nrepeats = 1\nmachine = "{machine}"')
    command = [sys.executable, "-m", "gmplab", "sweep", "s.toml", "--out", "out"]
    with turn_on_host(alone=other_is_native):
        waiting = subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE)
        assert b"taking turns" in waiting.stderr.readline()
        assert not fake.started()
    assert b"1 ok" in waiting.communicate()[0]


@pytest.mark.parametrize("line", ["run toy", "calibrate", "calibrate --speed"])
def test_run_and_calibrate_wait_even_for_a_simulated_run(fake, line):
    command = [sys.executable, "-m", "gmplab", *line.split()]
    with turn_on_host(alone=False), subprocess.Popen(command, stderr=subprocess.PIPE) as waiting:
        said = waiting.stderr.readline()
        waiting.kill()
    assert b"taking turns" in said
    assert not fake.started()


def test_a_studys_command_can_call_run_within_the_sweeps_turn(fake, sweep):
    Path("inner.sh").write_text(
        f'"{sys.executable}" -m gmplab run toy --json >inner.json\n'
        """echo '{"metrics": {"wall_ns": 1}}'"""
    )
    head = 'workload = "toy"\nrepeats = 1\ntimeout = "50s"\npolicy = "inner"'
    assert "1 ok" in sweep(f'{head}\ncommands.inner.run = ["sh", "inner.sh"]').out
    assert len(fake.started()) == 1


def test_simulated_runs_of_two_sweeps_share_a_host(fake, sweep):
    with turn_on_host(alone=False):
        assert "1 ok" in sweep('workload = "toy"\nrepeats = 1\nmachine = "big"').out


@pytest.mark.parametrize(("quota", "jobs"), [("max", 64), ("150000", 2), ("9900000", 64)])
def test_simulated_runs_keep_within_a_containers_quota(tmp_path, monkeypatch, quota, jobs):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    assert usable_cpus(tmp_path) == 64
    (tmp_path / "sys/fs/cgroup").mkdir(parents=True)
    (tmp_path / "sys/fs/cgroup/cpu.max").write_text(f"{quota} 100000\n")
    assert usable_cpus(tmp_path) == jobs


def test_a_waiting_native_run_goes_before_later_simulated_ones(lab):
    order = []

    def start(name, alone):
        def run():
            with turn_on_host(alone=alone):
                order.append(name)

        def waiters():
            return Path("/proc/locks").read_text().count(f" {os.getpid()} ")

        before, thread = waiters(), threading.Thread(target=run)
        thread.start()
        while waiters() < before + (2 if alone else 1) and thread.is_alive():
            time.sleep(0.005)
        return thread

    with turn_on_host(alone=False):
        threads = [start("native", True), start("simulated", False)]
    for thread in threads:
        thread.join()
    assert order == ["native", "simulated"]


@pytest.mark.parametrize(("busy_cpus", "flags"), [(0, []), (1, ["foreign_load"])])
def test_foreign_load_is_flagged_in_native_records_only(
    fake, sweep, lab, monkeypatch, busy_cpus, flags
):
    monkeypatch.setattr(disturbance.Disturbance, "others_seconds", lambda _: busy_cpus * 1000)
    sweep('workload = "toy"\nrepeats = 1\naxes.machine = ["native", "big"]')
    native, simulated = lab("export out --format jsonl").records
    assert (native["flags"], simulated["flags"]) == (flags, [])
    assert lab("run toy --json").records[0]["flags"] == flags


@pytest.mark.parametrize(("allowed", "busy", "found"), [(64, 1, 0.9), (64, 0, 0), (2, 2, 0)])
def test_one_busy_cpu_of_64_is_noticed_in_a_short_run_if_it_is_an_allowed_one(
    tmp_path, monkeypatch, allowed, busy, found
):
    def set_clock(ticks):
        idle = {f"cpu{n}": 0 if n >= 64 - busy else ticks for n in range(64)}
        lines = {"cpu": sum(idle.values()), **idle}.items()
        (tmp_path / "stat").write_text("".join(f"{name} 0 0 0 {n} 0\n" for name, n in lines))
        monkeypatch.setattr(disturbance, "time", SimpleNamespace(monotonic=lambda: ticks / 100))

    monkeypatch.setattr(disturbance, "_STAT", tmp_path / "stat")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(allowed)))
    monkeypatch.setattr(resource, "getrusage", lambda _: SimpleNamespace(ru_utime=0, ru_stime=0))
    set_clock(0)
    watch = disturbance.Disturbance()
    set_clock(20)
    assert watch.verdict() == (pytest.approx(found), found > 0)


def test_disturbed_runs_are_counted_and_repeated_on_request(fake, sweep, lab, monkeypatch):
    text = 'workload = "toy"\nrepeats = 1\naxes.policy = ["gmp", "gm"]'
    others = iter([1000, 0, 0, 0])
    monkeypatch.setattr(disturbance.Disturbance, "others_seconds", lambda _: next(others))
    assert "other programs disturbed: 1" in sweep(text).out
    assert "(0 new)" in sweep(text, "--retry").out
    assert "(2 new)" in sweep(text, "--retry-disturbed").out
    assert not any(record["flags"] for record in lab("export out --format jsonl").records)


def test_more_ps_than_cpus_run_and_are_flagged_in_the_record(sweep, lab):
    cpus = len(os.sched_getaffinity(0))
    sweep(f'workload = "fib"\nrepeats = 1\nset."workload.n" = 5\naxes.procs = [1, {cpus + 1}]')
    records = lab("export out --format jsonl").records
    assert ["oversubscribed" in record["flags"] for record in records] == [False, True]


def test_doctor_reads_the_kernels_settings(tmp_path):
    cpu = f"sys/devices/system/cpu/cpu{min(os.sched_getaffinity(0))}"
    settings = {
        "proc/cpuinfo": ("flags : fpu", "flags : fpu hypervisor"),
        f"{cpu}/cpufreq/scaling_governor": ("performance", "powersave"),
        "sys/devices/system/cpu/intel_pstate/no_turbo": ("1", "0"),
        "sys/devices/system/clocksource/clocksource0/current_clocksource": ("tsc", "hpet"),
        "sys/kernel/mm/transparent_hugepage/enabled": ("always [madvise]", "[always] madvise"),
        "proc/sys/kernel/numa_balancing": ("0", "1"),
        "sys/class/power_supply/BAT0/status": ("Full", "Discharging"),
    }
    for spoilt in (False, True):
        for name, values in settings.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(values[spoilt] + "\n")
        assert [each.fine for each in as_the_kernel_says(tmp_path)] == [not spoilt] * len(settings)


def test_doctor_notices_a_sweep_and_a_variable(lab, monkeypatch):
    monkeypatch.setenv("GOMAXPROCS", "1")
    with turn_on_host(alone=False):
        lines = lab("doctor").out.splitlines()
    warnings = " ".join(line for line in lines if line.startswith("WARN"))
    assert "other sweeps" in warnings
    assert "GOMAXPROCS" in warnings
