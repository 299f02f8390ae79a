"""Measures this host's primitives, and writes a machine file for the simulator.

No workload runs here. The costs of atomics and of the kernel are read straight from
microbenchmarks. The others cannot be timed alone, since every piece of code has blocks, accesses
and misses together. Those costs are whatever makes the same microbenchmarks take as long on the
simulated machine.
"""

import json
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from statistics import fmean, median

import numpy as np
from scipy.optimize import nnls

from gmplab_analysis.errors import BadInputError, LabError
from gmplab_analysis.output.files import Outputs, begins_with
from gmplab_analysis.output.terminal import note, print_table

from ..host.disturbance import Disturbance
from ..host.installation import command_name, runner_folder
from ..host.turns import turn_on_host

Readings = dict[str, float]
# Runs probes on the simulated machine with these costs.
Simulate = Callable[[Readings], Readings]

NATIVE_PROBES = "gmplab-probes-native"
SIMULATED_PROBES = "gmplab-probes-sim"
_GROUPS = ("costs", "operations", "contention")
# For each cost that is solved for: its least value, and a step that the probes show clearly.
SOLVED = {
    "code.block": (0.01, 1),
    "code.access": (0.01, 1),
    "code.mispredict": (0, 10),
    "code.allocate": (0, 10),
    "cpu.switch": (1, 20),
    "memory.private_latency": (0, 10),
    "memory.shared_latency": (0, 50),
    "memory.local": (1, 200),
    "memory.page_walk": (0, 200),
    "runtime.fresh_stack": (1, 5000),
}

_SIZES = ("kernel.thread_memory", "memory.private_cache", "memory.shared_cache")
_COUNTS = ("kernel.fault_lines", "memory.cache_overlap", "memory.overlap")
_SHARES = ("kernel.interrupts", "latency.kept")
_FACTORS = ("cpu.slowdown",)
# A ratio to the time of passing a line. That is next to nothing in a round in which a hypervisor
# has put both CPUs on one core, and a few such rounds would decide a mean.
_PER_TRANSFER = ("kernel.fault_lines",)
_MAY_BE_ZERO = (
    "kernel.fall_asleep",
    "kernel.fault_lines",
    "kernel.idle_exit",
    "kernel.migrate",
    "kernel.stale_wait",
    "kernel.switch",
    "kernel.timer",
    "kernel.timer_latency",
    "kernel.wake",
    "kernel.wake_latency",
    "latency.streak",
    "memory.page_walk",
    "memory.private_latency",
    "memory.shared_latency",
    "timer_slack",
)
_HEADING = "# Written by `gmplab calibrate`."


def calibrate_host(file: Path, repeats: int) -> None:
    topology = file.with_suffix(".xml")
    if file.suffix.lower() != ".toml":
        raise BadInputError(f"a machine file's name ends in .toml, and '{file}' does not")
    names = [file.name, topology.name]
    inherited = names if begins_with(file, _HEADING) else []
    outputs = Outputs(file.parent, "calibrate", inherited=inherited)
    outputs.require_free(names)
    programs = runner_folder(NATIVE_PROBES, SIMULATED_PROBES)
    native, simulated = programs / NATIVE_PROBES, programs / SIMULATED_PROBES

    rounds = []
    with turn_on_host(alone=True):
        disturbance = Disturbance()
        for done in range(repeats):
            note(f"measuring, round {done + 1} of {repeats}; keep the host idle")
            rounds.append([probe(native, group, "native") for group in _GROUPS])
        warning = disturbance.warning()
    machine_rounds, operation_rounds, contention_rounds = zip(*rounds, strict=True)

    note("finding the costs at which the simulated probes take as long")
    with turn_on_host(alone=False), outputs:
        host = str(outputs.draft(topology.name))
        costs = with_cache_sizes(over_rounds(machine_rounds), probe(native, "topology", host))
        costs |= solve_costs(
            over_rounds(operation_rounds),
            costs,
            lambda trial: probe(simulated, "operations", host, trial),
        )
        costs |= solve_contention(
            over_rounds(contention_rounds),
            lambda trial: probe(simulated, "contention", host, costs | trial),
        )
        outputs.write(file.name, machine_file(topology.name, costs, warning))

    rows = [
        (f"machine.{key}", spell(key, costs[key]), _spread(key, machine_rounds))
        for key in sorted(costs)
    ]
    print_table("This host's costs", ("setting", "value", "range over the rounds"), rows)
    print(f"Wrote {file} and {topology}. Simulate this host with --machine {file}")
    print(f"To see how well that predicts it: {command_name()} calibrate --check {file}")
    if warning:
        note(f"warning: {warning}")


def probe(program: Path, group: str, machine: str, costs: Mapping[str, float] = {}) -> Readings:
    settings = [word for key in costs for word in (f"machine.{key}", spell(key, costs[key]))]
    done = subprocess.run([program, group, machine, *settings], capture_output=True, text=True)
    if done.returncode != 0:
        cause = done.stderr.strip() or f"status {done.returncode}"
        raise LabError(f"{program.name} failed: {cause}")
    lines = (line.rpartition(" ") for line in done.stdout.splitlines())
    return {name: float(value) for name, _, value in lines}


def with_cache_sizes(costs: Readings, listed: Readings) -> Readings:
    """A probe finds the last-level cache's size only roughly, so the listed size bounds it."""
    return costs | {key: min(size, costs.get(key, size)) for key, size in listed.items()}


def solve_costs(measured: Readings, known: Readings, simulate: Simulate) -> Readings:
    """The costs at which the simulated probes come closest to `measured`, in relative error."""
    least = {key: float(value) for key, (value, _) in SOLVED.items()}
    least["runtime.fresh_stack"] = known["runtime.fresh_page"]  # It includes a page.
    names = sorted(name for name in measured if not name.startswith(("stream", "remote")))

    def relative(trial: Readings) -> list[float]:
        readings = simulate(known | least | trial)
        return [readings[name] / measured[name] for name in names]

    floor = np.array(relative({}))
    raised = [relative({key: least[key] + step}) for key, (_, step) in SOLVED.items()]
    counts, _ = nnls((np.array(raised) - floor).T, 1 - floor)
    costs = {
        key: least[key] + step * float(count)
        for (key, (_, step)), count in zip(SOLVED.items(), counts, strict=True)
    }

    if "remote" in measured:
        costs["memory.remote"] = costs["memory.local"] + measured["remote"] - measured["local"]
    for key, latency, stream in (
        ("memory.cache_overlap", "memory.shared_latency", "stream shared"),
        ("memory.overlap", "memory.local", "stream local"),
    ):
        costs[key] = min(costs[latency] / max(measured[stream] - known["cpu.hit"], 0.1), 1024)
    return costs


def solve_contention(measured: Readings, simulate: Simulate) -> Readings:
    """How long a core keeps a line: first from the compare-and-swap loop, which has no streaks."""
    costs: Readings = {}
    for key, name, values in (
        ("latency.kept", "compare-and-swap", [step / 20 for step in range(21)]),
        ("latency.streak", "add", [5.0 * step for step in range(21)]),
    ):
        if name in measured:
            times = {value: simulate(costs | {key: value})[name] for value in values}
            errors = {value: abs(time - measured[name]) for value, time in times.items()}
            costs[key] = min(errors, key=errors.__getitem__)
    return costs


def spell(key: str, value: float) -> str:
    """A reading as a setting. Noise can take a difference of two times below zero."""
    if key in _SIZES:
        return f"{max(round(value / 1024), 0)}KiB"
    if key == "memory.hashed":
        return "true" if value > 0.5 else "false"
    if key in _SHARES:
        return f"{min(max(value, 0), 0.9):.3f}"
    if key.startswith("code."):
        return f"{max(value, 0):.3f}"
    if key in _FACTORS:
        return f"{min(max(value, 0.01), 100):.2f}"
    whole = max(round(value), 0 if key in _MAY_BE_ZERO else 1)
    return str(whole) if key in _COUNTS else f"{whole}ns"


def machine_file(topology: str, costs: Readings, warning: str | None = None) -> str:
    description = "A host, as calibrated" + (f"; {warning}" if warning else "")
    lines = [
        f"{_HEADING} Costs that are not listed keep their defaults.",
        "format = 1",
        f'description = "{description}"',
        f"topology = {json.dumps(topology, ensure_ascii=False)}",
        "extra_cpu = false  # A load generator gets one of the host's CPUs, as it does natively.",
        "",
        "[set]",
        *(f'"machine.{key}" = "{spell(key, costs[key])}"' for key in sorted(costs)),
    ]
    return "\n".join(lines) + "\n"


def typical(readings: Iterable[float]) -> float:
    """The mean without the lowest and the highest tenth.

    A CPU whose core is shared runs at one of two speeds, for seconds at a time. A median would
    jump between the two, and a calibration and its check could each get a different one.
    """
    ordered = sorted(readings)
    cut = round(len(ordered) / 10)
    return fmean(ordered[cut : len(ordered) - cut])


def over_rounds(rounds: tuple[Readings, ...]) -> Readings:
    keys = {key for readings in rounds for key in readings}
    values = {key: [each[key] for each in rounds if key in each] for key in keys}
    return {key: (median if key in _PER_TRANSFER else typical)(values[key]) for key in keys}


def _spread(key: str, rounds: tuple[Readings, ...]) -> str:
    values = [readings[key] for readings in rounds if key in readings]
    return f"{spell(key, min(values))} to {spell(key, max(values))}" if values else ""
