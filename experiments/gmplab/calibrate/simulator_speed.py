"""A benchmark of the simulator itself: how many short tasks it runs in a second of host time."""

import time
from statistics import median

from gmplab_analysis.output.terminal import note

from ..host.disturbance import Disturbance
from ..host.installation import SIMULATED
from ..host.turns import turn_on_host
from ..runners.client import Request, Runners

_RUN = Request("tree", "gmp", "xeon-2s", 64, {"workload.depth": 20, "workload.grain": "1us"})


def measure_speed(repeats: int) -> None:
    """Times whole processes, so their start and their record count too."""
    runners = Runners([SIMULATED])
    with turn_on_host(alone=True):
        disturbance = Disturbance()
        rates = []
        for seed in range(1, repeats + 1):
            note(f"run {seed} of {repeats}; keep the host idle")
            began = time.perf_counter()
            record = runners.run_or_raise(_RUN, seed)
            seconds = time.perf_counter() - began
            rates.append(record["metrics"]["ops"] / seconds)
        warning = disturbance.warning()
    print(
        f"{median(rates):,.0f} simulated tasks of 1 µs in a second of host time "
        f"({min(rates):,.0f} to {max(rates):,.0f}): "
        f"{_RUN.workload} under {_RUN.policy} with {_RUN.procs} Ps on {_RUN.machine}"
    )
    if warning:
        note(f"warning: {warning}")
