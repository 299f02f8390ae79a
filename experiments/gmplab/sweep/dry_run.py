"""`sweep --dry-run`: the points, and how long their runs would take. Nothing is written."""

import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from gmplab_analysis.output.terminal import note
from gmplab_analysis.values import show_label

from ..store.database import FILE_NAME
from ..store.store import read_store, write_store
from ..study.model import Study
from .engine import Options, SweepPlan, open_site, prepare, refuse_to_mix, schedules_for
from .measure_check import MeasureCheck
from .progress import clock
from .schedule import Schedule
from .site import Site
from .task import Task

# Where no run has been timed yet, a few are tried, and their records thrown away.
_MOST_SAMPLES = 10
_SAMPLING_SECONDS = 5.0


def print_plan(study: Study, folder: Path | None, options: Options) -> None:
    with ExitStack() as stack:
        if folder and (folder / FILE_NAME).exists():
            opened = read_store(folder)
        else:
            opened = write_store(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        with opened as store:
            site = stack.enter_context(open_site(study, options, store))
            planned = prepare(study, site, store)
            schedules = schedules_for(planned, store, options)
            rounds = [schedule.known_tasks(site.native_hosts()) for schedule in schedules]
            for schedule, tasks in zip(schedules, rounds, strict=True):
                if tasks:
                    refuse_to_mix(store, site, schedule, options)
        _print_points(planned, Counter(task.point.id for tasks in rounds for task in tasks))
        measures = MeasureCheck(planned.study, planned.points)
        for schedule, tasks in zip(schedules, rounds, strict=True):
            print(_estimate(schedule, tasks, site, measures))
    if study.precision:
        print(f"A point whose interval is then too wide goes on, up to {len(study.seeds)} repeats.")


def _print_points(planned: SweepPlan, seeds_left: Counter[str]) -> None:
    """Not with Rich, which takes minutes over a table this long."""
    rows = [[*planned.study.axes, "seeds to run"]]
    for point in planned.points:
        rows.append([*map(show_label, point.axes.values()), str(seeds_left[point.id])])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(f"\nPoints: {len(planned.points):,}", flush=True)


def _estimate(schedule: Schedule, tasks: Sequence[Task], site: Site, measures: MeasureCheck) -> str:
    kind = schedule.kind.capitalize()
    if not tasks:
        return f"{kind} runs: none left"
    timed = defaultdict(list)
    for point, run in schedule.runs():
        timed[point].append(run.seconds)
    if timed:
        means = {point: fmean(seconds) for point, seconds in timed.items()}
        usual = fmean(means.values())
        each = fmean(means.get(task.point.id, usual) for task in tasks)
        bound, basis = "about", "the runs in the folder"
    else:
        samples, cut_short = _sample(tasks, site, measures)
        each = fmean(samples or [0])
        bound, basis = "at least" if cut_short else "about", f"{len(samples)} tried just now"
    runs, width = schedule.runs_left(), site.width(simulated=schedule.simulated)
    width = min(width, len(tasks) if schedule.simulated else len({task.block for task in tasks}))
    total = clock(each * runs / max(width, 1))
    return f"{kind} runs: {runs:,}, {width} at a time, in {bound} {total}, going by {basis}"


def _sample(tasks: Sequence[Task], site: Site, measures: MeasureCheck) -> tuple[list[float], bool]:
    """Times a few tasks. Returns their seconds, and whether the last was stopped early."""
    note("Timing a few runs, which are not kept")
    deadline = time.monotonic() + _SAMPLING_SECONDS
    samples = []
    for task in random.Random(0).sample(tasks, min(len(tasks), _MOST_SAMPLES)):
        if (left := deadline - time.monotonic()) <= 0:
            break
        limits = replace(task.limits, seconds=min(task.limits.seconds or left, left))
        for _, record in site.execute([replace(task, limits=limits, retries=0)]):
            measures.see(task.point, record)
            samples.append(record["environment"]["elapsed_s"])
            if record["status"] == "timeout" and limits != task.limits:
                return samples, True
    return samples, False
