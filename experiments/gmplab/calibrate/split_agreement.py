"""`benchmark-split`: checks the time split against the work requested and the CPU time used."""

from collections import defaultdict
from itertools import product
from statistics import median

from gmplab_analysis.output.terminal import print_table
from gmplab_analysis.values import Json

from ..host.turns import turn_on_host
from ..runners.client import Request, Runners

_PRESETS = ("gmp", "gm", "global", "numa")
# Trees of about a tenth of a second's work. The first is one G: it shows what the host itself adds.
_DEPTHS = {"100ms": 0, "100us": 10, "10us": 13, "1us": 16}


def print_agreement(machine: str, procs: int, repeats: int) -> None:
    requests = {
        (grain, preset): Request(
            "tree", preset, machine, procs, {"workload.grain": grain, "workload.depth": depth}
        )
        for (grain, depth), preset in product(_DEPTHS.items(), _PRESETS)
    }
    runners = Runners({request.runner for request in requests.values()})
    ratios = defaultdict(list)
    for seed, (cell, request) in product(range(1, repeats + 1), requests.items()):
        with turn_on_host(alone=machine == "native"):
            ratios[cell].append(_ratios(record := runners.run_or_raise(request, seed)))

    def show(grain: str, preset: str) -> str:
        return ", ".join(f"{median(each):.2f}" for each in zip(*ratios[grain, preset], strict=True))

    where = f"simulated {machine}" if record["simulated"] else "native"
    print_table(
        f"running / work, busy / CPU time: tree, {where}, procs {record['procs']},"
        f" medians of {repeats}",
        ["grain", *_PRESETS],
        [[grain, *(show(grain, preset) for preset in _PRESETS)] for grain in _DEPTHS],
    )


def _ratios(record: Json) -> tuple[float, float]:
    metrics = record["metrics"]
    busy = record["procs"] * metrics["wall_ns"] - metrics["time_idle_ns"]
    return metrics["time_running_ns"] / metrics["work_ns"], busy / metrics["cpu_ns"]
