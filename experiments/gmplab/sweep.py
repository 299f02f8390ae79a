"""Runs what a study still lacks: each run in a fresh process, in seeded shuffled blocks."""

import os
import random
import socket
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool

from .errors import BadInputError, LabError
from .plan import Point
from .progress import progress
from .runners import NATIVE, Json, Runners
from .store import Store
from .study import Study

Run = tuple[Point, int]


@dataclass(frozen=True)
class Outcome:
    statuses: Counter[str]
    new: int
    unplanned: int

    @property
    def failed(self) -> int:
        return self.statuses.total() - self.statuses["ok"]


def shuffled_blocks(points: Sequence[Point], seeds: range) -> Iterator[Run]:
    """Each seed runs every point once, so that drift in the host falls on all of them alike."""
    for seed in seeds:
        for point in random.Random(seed).sample(points, len(points)):
            yield point, seed


def sweep(
    study: Study,
    points: Sequence[Point],
    runners: Runners,
    store: Store,
    *,
    jobs: int | None = None,
    retry: bool = False,
    allow_mixed: bool = False,
) -> Outcome:
    """Simulated runs go `jobs` at a time, by default one on each core. Native ones go alone."""
    done = {run for run, status in store.statuses().items() if status == "ok" or not retry}
    runs = list(shuffled_blocks(points, study.seeds))
    pending: dict[str, list[Run]] = {}
    for point, seed in runs:
        if (point.id, seed) not in done:
            pending.setdefault(point.request.runner, []).append((point, seed))

    builds = {name: str(runners.catalogue(name)["build"]) for name in sorted(pending)}
    if not allow_mixed:
        for name, build in builds.items():
            _refuse_mixing(store, name, build)
    store.begin(study, points)

    for name, build in builds.items():
        width = 1 if name == NATIVE else jobs or len(os.sched_getaffinity(0))
        with progress("native" if name == NATIVE else "simulated", len(pending[name])) as advance:
            for point, record in _execute(pending[name], runners, study.timeout_seconds, width):
                if record.get("environment", {}).get("build", build) != build:
                    raise LabError(f"{name} was rebuilt during the sweep, which has stopped")
                store.add(point, build, record)
                advance(point, record)

    statuses = store.statuses()
    return Outcome(
        statuses=Counter(statuses[point.id, seed] for point, seed in runs),
        new=sum(map(len, pending.values())),
        unplanned=len(statuses) - len(runs),
    )


def _refuse_mixing(store: Store, runner: str, build: str) -> None:
    for old_build, old_host in store.origins(simulated=runner != NATIVE):
        if old_build != build:
            difference = f"runs of build {old_build}, and {runner} is now build {build}"
        elif runner == NATIVE and old_host != socket.gethostname():
            difference = f"native runs from {old_host}, and this host is {socket.gethostname()}"
        else:
            continue
        raise BadInputError(
            f"the folder holds {difference}. Sweep into another folder, or add --allow-mixed,"
            " which the figures will then report"
        )


def _execute(
    runs: Sequence[Run], runners: Runners, timeout: float, width: int
) -> Iterator[tuple[Point, Json]]:
    if width == 1:
        # In this thread, so that committing and drawing happen between runs and never beside one.
        for point, seed in runs:
            yield point, runners.run(point.request, seed, timeout)
        return

    def attempt(run: Run) -> tuple[Point, Json] | None:
        try:
            return run[0], runners.run(run[0].request, run[1], timeout)
        except KeyboardInterrupt:
            return None  # A pool hands on every exception but this one.

    with ThreadPool(width) as pool:
        for finished in pool.imap_unordered(attempt, runs):
            if finished is None:
                raise KeyboardInterrupt
            yield finished
