"""Repeats published experiments on simulated machines, and pairs the results with the real ones."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from statistics import median

from gmplab_analysis.output.terminal import note

from ..host.installation import SIMULATED
from ..host.turns import turn_on_host, usable_cpus
from ..runners.client import Runners
from .published import Experiment, Role

SEEDS = (1, 2, 3)
_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Point:
    threads: int
    real: float
    simulated: float

    @property
    def ratio(self) -> float:
        return self.simulated / self.real

    @property
    def error(self) -> float:
        """A factor of 1 or more, so that half and double are equally wrong."""
        return max(self.simulated, self.real) / min(self.simulated, self.real)


@dataclass(frozen=True)
class Curve:
    experiment: Experiment
    points: Sequence[Point]

    @property
    def unit(self) -> str:
        if self.experiment.role is not Role.SPEED_UP:
            return "ns for an operation"
        base = self.points[0].threads
        return f"speed-up over {base} {'thread' if base == 1 else 'threads'}"


def simulate(experiments: Sequence[Experiment]) -> list[Curve]:
    runners = Runners([SIMULATED])

    def median_ns(experiment: Experiment, threads: int) -> float:
        request = replace(experiment.request, procs=threads)
        with turn_on_host(alone=False):
            records = [runners.run_or_raise(request, seed, _TIMEOUT_SECONDS) for seed in SEEDS]
        return float(median(record["metrics"]["op_ns"] for record in records))

    curves = []
    with ThreadPoolExecutor(usable_cpus()) as pool:
        times = pool.map(
            lambda point: median_ns(*point),
            [(experiment, threads) for experiment in experiments for threads in experiment.real_ns],
        )
        for number, experiment in enumerate(experiments, 1):
            note(f"simulating {number} of {len(experiments)}: {experiment.name}")
            curves.append(curve_of(experiment, [next(times) for _ in experiment.real_ns]))
    return curves


def curve_of(experiment: Experiment, simulated_ns: Sequence[float]) -> Curve:
    points = [
        Point(threads, real, simulated)
        for (threads, real), simulated in zip(experiment.real_ns.items(), simulated_ns, strict=True)
    ]
    if experiment.role is Role.SPEED_UP:
        base = points[0]
        points = [
            Point(each.threads, base.real / each.real, base.simulated / each.simulated)
            for each in points
        ]
    return Curve(experiment, points)
