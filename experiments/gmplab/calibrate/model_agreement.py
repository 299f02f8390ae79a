"""Runs workloads natively and on a calibrated machine, so that their times can be compared."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.terminal import note
from gmplab_analysis.values import Json, Value

from ..host.disturbance import Disturbance
from ..host.installation import command_name
from ..host.turns import turn_on_host
from ..runners.client import Request, Runners
from .agreement_report import METRICS, ComparedPoint, report
from .machine_file import typical

PRESETS = ("gmp", "gm", "global", "numa")
_TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Case:
    """A workload at one size. It runs under each of its presets, and at each number of Ps."""

    name: str
    workload: str
    parameters: Mapping[str, Value]
    presets: Sequence[str] = PRESETS
    # The time that is judged.
    metric: str = "wall_ns"
    fewest_procs: int = 1
    policies: Mapping[str, Value] = field(default_factory=dict)

    def request(self, preset: str, machine: str, procs: int) -> Request:
        own = {f"workload.{key}": value for key, value in self.parameters.items()}
        return Request(self.workload, preset, machine, procs, {**self.policies, **own})


def _contend(operation: str, fewest_procs: int = 1) -> Case:
    """Its Gs never leave their Ps, so one preset is enough. Its wall time is set."""
    parameters = {"operation": operation, "duration": "10ms"}
    pinned = {"placement": "compact"}
    return Case(operation, "contend", parameters, ["gmp"], "op_ns", fewest_procs, pinned)


def _compute(name: str, kernel: str, tasks: int, size: int) -> Case:
    return Case(name, "compute", {"kernel": kernel, "tasks": tasks, "size": size}, ["gmp"])


# `spawn`, `yield` and `park` are left out: they are too like the probes that gave the costs.
_WORKLOADS: Mapping[str, Mapping[str, Value]] = {
    "fib": {"n": 23},
    "mutex": {"rounds": 10_000},
    "pingpong": {"rounds": 30_000},
    "pipeline": {"items": 2_000},
    "skynet": {"leaves": 100_000},
    "stencil": {"tiles": 64, "steps": 30},
    "syscalls": {"tasks": 200},
    "tree": {"depth": 15, "grain": "1us"},
    "uts": {"tree": "geometric", "shape": "fixed", "d": 7, "b": 4, "seed": 19},
    "requests": {"count": 2_000, "mean": "50us"},
}
MAIN_CASES = [Case(name, name, parameters) for name, parameters in _WORKLOADS.items()]

# Contention, and code that declares no cost. The sizes were set before any error was seen.
WIDER_CASES = [
    _contend("ticket-lock"),
    _contend("futex-lock"),
    # On one P the producer would never let the consumer run.
    _contend("ring", fewest_procs=2),
    _contend("false-sharing"),
    # Its wall time includes a warm-up.
    Case("channel", "channel", {"items": 50_000}, metric="op_ns"),
    _compute("sort", "sort", tasks=16, size=50_000),
    _compute("hash-map", "hash-map", tasks=32, size=20_000),
    _compute("heap", "heap", tasks=16, size=40_000),
    # A node has 64 bytes. The first chain fits a core's private cache, and the second does not.
    _compute("chase 128 KiB", "chase", tasks=512, size=2_048),
    _compute("chase 8 MiB", "chase", tasks=4, size=131_072),
    _compute("matrix", "matrix", tasks=64, size=10_000),
]


def check_calibration(file: Path, repeats: int) -> bool:
    if not file.is_file():
        raise BadInputError(
            f"there is no '{file}'; write it with: {command_name()} calibrate {file}"
        )
    runners = Runners()
    host, model = runners.resolve([Request("fib"), Request("fib", machine=str(file))])
    if model["procs"] < host["procs"]:
        raise BadInputError(
            f"'{file}' has {model['procs']} CPUs and this host has {host['procs']}; "
            f"calibrate again with: {command_name()} calibrate {file}"
        )
    procs = procs_up_to(host["procs"])
    with turn_on_host(alone=True):
        disturbance = Disturbance()
        main = measure(runners, MAIN_CASES, str(file), procs, repeats)
        wider = measure(runners, WIDER_CASES, str(file), procs, repeats)
        warning = disturbance.warning()
    met = report(main, wider)
    if warning:
        # It goes with the tables, so that a copy of them cannot lose it.
        print(f"warning: {warning}")
    return met


def procs_up_to(cpus: int) -> list[int]:
    return [2**power for power in range((cpus - 1).bit_length())] + [cpus]


def measure(
    runners: Runners, cases: Sequence[Case], machine: str, procs: Sequence[int], repeats: int
) -> list[ComparedPoint]:
    blocks = [(case, count) for case in cases for count in procs if count >= case.fewest_procs]
    runs: dict[tuple[str, str, int, str], list[Json]] = defaultdict(list)
    # Both machines get the same seeds, but a simulated run varies too little to need them all.
    for where, seeds in (("native", repeats), (machine, min(repeats, 3))):
        for seed in range(1, seeds + 1):
            order = _shuffled(blocks, seed)
            note(f"{where}: {len(order)} runs, round {seed} of {seeds}")
            for case, preset, count in order:
                request = case.request(preset, where, count)
                record = runners.run_or_raise(request, seed, _TIMEOUT_SECONDS)
                runs[case.name, preset, count, where].append(record["metrics"])

    def compared(case: Case, preset: str, count: int) -> ComparedPoint:
        point = (case.name, preset, count)
        native, simulated = runs[*point, "native"], runs[*point, machine]
        usual = _typical(native)
        noise = median(abs(run[case.metric] / usual[case.metric] - 1) for run in native)
        return ComparedPoint(*point, usual, _typical(simulated), noise, case.metric)

    return [compared(case, preset, count) for case, count in blocks for preset in case.presets]


def _shuffled(blocks: Sequence[tuple[Case, int]], seed: int) -> list[tuple[Case, str, int]]:
    """The presets of one point run back to back, so that a slow spell of the host hits them all."""
    sample = random.Random(seed).sample
    return [
        (case, preset, count)
        for case, count in sample(blocks, len(blocks))
        for preset in sample(case.presets, len(case.presets))
    ]


def _typical(runs: Sequence[Json]) -> dict[str, float]:
    names = [name for name in (*METRICS, "op_ns") if name in runs[0]]
    return {name: typical(run[name] for run in runs) for name in names}
