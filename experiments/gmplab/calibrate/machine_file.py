"""Measures this host's primitives, and writes a machine file for the simulator.

No workload runs here. The costs of instructions, memory and the kernel are read straight from
microbenchmarks. A reading of one of the runtime's own operations also holds atomics, which the
simulator charges by itself, so those costs are whatever makes the same microbenchmarks take as
long on the simulated machine.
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

NATIVE_PROBES = "gmplab-probes-native"
SIMULATED_PROBES = "gmplab-probes-sim"
_OPERATIONS = ("spawn", "start", "dispatch", "ready", "park", "channel", "allocate", "fresh_stack")
SOLVED = tuple(f"runtime.{name}" for name in _OPERATIONS)

_SIZES = ("kernel.thread_memory", "memory.private_cache", "memory.shared_cache")
_COUNTS = ("kernel.fault_lines", "memory.cache_overlap", "memory.overlap", "memory.stack_reach")
_SHARES = ("kernel.interrupts",)
_FACTORS = ("cpu.slowdown",)
# Ratios to the time of passing a line. That is next to nothing in a round in which a hypervisor has
# put both CPUs on one core, and a few such rounds would decide a mean.
_PER_TRANSFER = ("kernel.fault_lines", "memory.cache_overlap")
_MAY_BE_ZERO = (
    "kernel.fault_lines",
    "kernel.idle_exit",
    "kernel.migrate",
    "kernel.switch",
    "kernel.timer",
    "kernel.timer_latency",
    "kernel.wake",
    "kernel.wake_latency",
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
            direct = probe(native, "machine", "native") | probe(native, "stacks", "native")
            rounds.append((direct, probe(native, "runtime", "native")))
        warning = disturbance.warning()
    machine_rounds, runtime_rounds = zip(*rounds, strict=True)

    with turn_on_host(alone=False), outputs:
        new_topology = outputs.draft(topology.name)
        costs = over_rounds(machine_rounds) | probe(native, "topology", str(new_topology))
        costs |= without_evictions(
            costs, lambda trial: probe(simulated, "stacks", str(new_topology), trial)
        )
        costs |= solve_runtime_costs(
            over_rounds(runtime_rounds),
            lambda trial: probe(simulated, "runtime", str(new_topology), costs | trial),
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
    return {name: float(value) for name, value in map(str.split, done.stdout.splitlines())}


def without_evictions(costs: Readings, simulate: Callable[[Readings], Readings]) -> Readings:
    """Corrects the cost of a cold stack.

    Its probe also pays for cache misses on the G itself, which the simulator already charges, so
    what the simulated probe adds is subtracted.
    """
    key = "memory.cold_stack"
    return {key: 2 * costs[key] - simulate(costs)[key]}


def solve_runtime_costs(measured: Readings, simulate: Callable[[Readings], Readings]) -> Readings:
    """The costs, of 1 ns or more, at which the simulated probes come closest to `measured`."""
    least = dict.fromkeys(SOLVED, 1.0)
    step = 100
    names = sorted(measured)

    def relative(readings: Readings) -> list[float]:
        return [readings[name] / measured[name] for name in names]

    floor = np.array(relative(simulate(least)))
    slopes = np.array([relative(simulate(least | {key: 1 + step})) for key in SOLVED]) - floor
    steps, _ = nnls(slopes.T, 1 - floor)
    return {key: 1 + step * float(count) for key, count in zip(SOLVED, steps, strict=True)}


def spell(key: str, value: float) -> str:
    """A reading as a setting. Noise can take a difference of two times below zero."""
    if key in _SIZES:
        return f"{max(round(value / 1024), 0)}KiB"
    if key in _SHARES:
        return f"{min(max(value, 0), 0.9):.3f}"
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
