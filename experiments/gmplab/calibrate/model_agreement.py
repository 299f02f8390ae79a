"""Runs workloads natively and on a calibrated machine, and says how far apart they are."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path
from statistics import median

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.terminal import note, print_table
from gmplab_analysis.units import show
from gmplab_analysis.values import Json, Value

from ..host.disturbance import Disturbance
from ..host.installation import command_name
from ..host.turns import turn_on_host
from ..runners.client import Request, Runners
from .machine_file import typical

PRESETS = ("gmp", "gm", "global", "numa")
LARGEST_MEDIAN_ERROR = 0.15
# Presets that are nearer than this natively are in no particular order.
CLEAR_RATIO = 1.2

# `spawn`, `yield` and `park` are left out: they are too like the probes that gave the costs.
WORKLOADS: Mapping[str, Mapping[str, Value]] = {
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
# Its arrivals set its wall time, so predicting that proves nothing. It is here for its tail.
PACED = ("requests",)
METRICS = ("wall_ns", "cpu_ns", "latency_p99_ns")
_TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class ComparedPoint:
    """One point, with the typical value of each metric on both machines."""

    workload: str
    policy: str
    procs: int
    native: Mapping[str, float]
    simulated: Mapping[str, float]
    # How far a native run's wall time typically is from the typical one, as a share of it.
    noise: float = 0

    def error(self, metric: str) -> float | None:
        if not self.native.get(metric) or metric not in self.simulated:
            return None
        return self.simulated[metric] / self.native[metric] - 1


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
    with turn_on_host(alone=True):
        disturbance = Disturbance()
        cases = measure(runners, str(file), procs_up_to(host["procs"]), repeats)
        warning = disturbance.warning()
    met = report(cases)
    if warning:
        note(f"warning: {warning}")
    return met


def procs_up_to(cpus: int) -> list[int]:
    return [2**power for power in range((cpus - 1).bit_length())] + [cpus]


def measure(
    runners: Runners, machine: str, procs: Sequence[int], repeats: int
) -> list[ComparedPoint]:
    points = list(product(WORKLOADS, PRESETS, procs))
    records: dict[tuple[str, str, int, str], list[Json]] = {}
    # Both machines get the same seeds, but a simulated run varies too little to need them all.
    for where, seeds in (("native", repeats), (machine, min(repeats, 3))):
        for seed in range(1, seeds + 1):
            note(f"{where}: {len(points)} runs, round {seed} of {seeds}")
            for workload, policy, count in _shuffled(procs, seed):
                settings = {f"workload.{key}": value for key, value in WORKLOADS[workload].items()}
                request = Request(workload, policy, where, count, settings)
                record = runners.run_or_raise(request, seed, _TIMEOUT_SECONDS)
                records.setdefault((workload, policy, count, where), []).append(record["metrics"])
    return [_case(point, records[*point, "native"], records[*point, machine]) for point in points]


def median_error(cases: Sequence[ComparedPoint], metric: str) -> float | None:
    counted = [case for case in cases if metric != "wall_ns" or case.workload not in PACED]
    errors = [abs(error) for case in counted if (error := case.error(metric)) is not None]
    return median(errors) if errors else None


def clear_pairs(cases: Sequence[ComparedPoint]) -> list[tuple[ComparedPoint, ComparedPoint]]:
    """Each faster and slower preset at one point, where natively they clearly differ."""
    return [
        (fast, slow)
        for fast, slow in permutations(cases, 2)
        if (fast.workload, fast.procs) == (slow.workload, slow.procs)
        and slow.native["wall_ns"] > CLEAR_RATIO * fast.native["wall_ns"]
    ]


def report(cases: Sequence[ComparedPoint]) -> bool:
    """Prints the tables, and returns whether both criteria are met."""
    groups = {policy: [case for case in cases if case.policy == policy] for policy in PRESETS}
    header = ["workload", "Ps"]
    for name in ("wall", "CPU", "p99"):
        header += [f"native {name}", f"simulated {name}", "error"]
    for policy, group in groups.items():
        print_table(policy, header, map(_row, group))

    groups |= {f"{count} P": [c for c in cases if c.procs == count] for count in _procs(cases)}
    print_table(
        f"Median size of the error (wall time leaves out {', '.join(PACED)})",
        ("", "wall", "CPU", "p99", "native noise in wall"),
        [
            (
                name,
                *(_percent(median_error(group, metric), "") for metric in METRICS),
                _percent(median(case.noise for case in group), ""),
            )
            for name, group in (groups | {"all": list(cases)}).items()
        ],
    )

    pairs = clear_pairs(cases)
    wrong = [(a, b) for a, b in pairs if b.simulated["wall_ns"] <= a.simulated["wall_ns"]]
    if wrong:
        print_table(
            "Presets in the wrong order",
            ("workload", "Ps", "wall time of", "native", "simulated"),
            [_ratio_row(fast, slow) for fast, slow in wrong],
        )
    error = median_error(cases, "wall_ns")
    accurate = error is not None and error <= LARGEST_MEDIAN_ERROR
    print(
        f"{_verdict(accurate)}: the median error in wall time is {_percent(error, '')}; "
        f"the limit is {LARGEST_MEDIAN_ERROR:.0%}."
    )
    print(
        f"{_verdict(not wrong)}: {len(pairs) - len(wrong)} of the {len(pairs)} pairs of presets "
        f"that differ natively by over {CLEAR_RATIO - 1:.0%} are simulated in the same order."
    )
    print(f"Nothing above {_procs(cases)[-1]} Ps has been checked against hardware.")
    return accurate and not wrong


def _shuffled(procs: Sequence[int], seed: int) -> list[tuple[str, str, int]]:
    """The presets of one point run back to back, so that a slow spell of the host hits them all."""
    sample = random.Random(seed).sample
    blocks = list(product(WORKLOADS, procs))
    return [
        (workload, policy, count)
        for workload, count in sample(blocks, len(blocks))
        for policy in sample(PRESETS, len(PRESETS))
    ]


def _case(
    point: tuple[str, str, int], native: Sequence[Json], simulated: Sequence[Json]
) -> ComparedPoint:
    usual = _typical(native)
    noise = median(abs(run["wall_ns"] / usual["wall_ns"] - 1) for run in native)
    return ComparedPoint(*point, usual, _typical(simulated), noise)


def _typical(runs: Sequence[Json]) -> dict[str, float]:
    return {name: typical(run[name] for run in runs) for name in METRICS if name in runs[0]}


def _procs(cases: Sequence[ComparedPoint]) -> list[int]:
    return sorted({case.procs for case in cases})


def _row(case: ComparedPoint) -> list[str]:
    row = [case.workload, str(case.procs)]
    for metric in METRICS:
        sides = (case.native, case.simulated)
        row += [show(metric, side[metric]) if metric in side else "" for side in sides]
        row.append(_percent(case.error(metric), "+"))
    return row


def _ratio_row(fast: ComparedPoint, slow: ComparedPoint) -> list[str]:
    return [
        fast.workload,
        str(fast.procs),
        f"{slow.policy} / {fast.policy}",
        f"{slow.native['wall_ns'] / fast.native['wall_ns']:.2f}",
        f"{slow.simulated['wall_ns'] / fast.simulated['wall_ns']:.2f}",
    ]


def _percent(share: float | None, sign: str) -> str:
    return "" if share is None else f"{share:{sign}.1%}"


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"
