"""`benchmark-sweep`: the costs of sweeping itself, on the disk of the current folder."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

from gmplab_analysis.errors import LabError
from gmplab_analysis.output.files import Outputs
from gmplab_analysis.output.terminal import note
from gmplab_analysis.values import Json

from ..host.disturbance import Disturbance
from ..runners.client import Request, Runners
from ..store.database import FILE_NAME
from ..store.store import write_store
from ..study.file import read_study
from ..study.model import Study
from .engine import Options, prepare, run_study, schedules_for
from .site import ThisHost, on_this_host
from .task import perform

_ROUNDS = 3
_PRESETS = ["gmp", "gm", "global", "numa"]
_PROCS = [1, 2, 4, 8, 16]
_LOADS = 10

_LARGE = """
workload = "requests"
machine = "xeon-2s"
repeats = {repeats}
set."workload.count" = 2000
[axes]
policy = {presets}
procs = {procs}
"workload.load" = {{ from = 0.05, to = 0.95, count = {loads} }}
"workload.mean" = {{ from = "1us", to = "{means}us", step = "1us" }}

[[figure]]
name = "latency"
x = "workload.load"
where = {{ "workload.mean" = "1us" }}

[[figure]]
name = "service"
x = "workload.mean"
where = {{ "workload.load" = 0.05 }}
"""


def run_benchmark(records: int, repeats: int, runs: int, kept: Path | None) -> None:
    runners = Runners()
    # The commands below are timed, and need not each find out that nothing is to be built.
    os.environ["GMPLAB_RUNNERS"] = str(runners.programs)
    disturbance = Disturbance()
    with TemporaryDirectory(dir=".", prefix="benchmark-") as name:
        folder = Path(name)
        for machine in ("native", "xeon-2s"):
            _measure_overhead(Request("fib", "gmp", machine, 1, {"workload.n": 2}), runs, folder)
        _measure_refusal(folder)
        _measure_large_store(runners, records, repeats, kept or folder)
    if warning := disturbance.warning():
        print(f"Warning: {warning}")


def _measure_overhead(request: Request, runs: int, folder: Path) -> None:
    """Times a sweep against starting the bare runner, in turns. Planning counts as overhead."""
    study = _study(
        folder / "small.toml",
        f'workload = "fib"\nmachine = "{request.machine}"\nprocs = 1\nrepeats = {runs}\n'
        'set."workload.n" = 2',
    )
    program = Runners([request.runner]).programs / request.runner
    text = json.dumps(request.to_json()).encode()

    def bare() -> None:
        for _ in range(runs):
            subprocess.run([program], input=text, capture_output=True, check=True)

    def swept() -> None:
        run_study(study, Path(mkdtemp(dir=folder)), Options(jobs=1))

    rounds = [(_seconds(bare) / runs, _seconds(swept) / runs) for _ in range(_ROUNDS)]
    alone, added = median(a for a, _ in rounds), median(b - a for a, b in rounds)
    print(f"A sweep adds {added * 1e3:.1f} ms to a run of {alone * 1e3:.1f} ms ({request.machine})")


def _measure_refusal(folder: Path) -> None:
    text = 'workload = "fib"\naxes."workload.n" = { from = 1, to = 200001, step = 1 }'
    _write(folder / "huge.toml", text)
    seconds, _ = _command("sweep", folder / "huge.toml", "--out", folder / "huge", status=2)
    print(f"A study of 1,000,005 runs is refused in {seconds:.2f} s")


def _measure_large_store(runners: Runners, records: int, repeats: int, folder: Path) -> None:
    per_mean = repeats * len(_PRESETS) * len(_PROCS) * _LOADS
    means = max(records // per_mean, 1)
    text = _LARGE.format(repeats=repeats, presets=_PRESETS, procs=_PROCS, loads=_LOADS, means=means)
    stored = means * per_mean
    path, out = folder / f"{stored}-by-{repeats}.toml", folder / f"{stored}-by-{repeats}"
    if not out.exists():
        note("Filling a store")
        _fill(_study(path, text), runners, out)
    size = (out / FILE_NAME).stat().st_size
    print(f"A store of {stored:,} records of {stored // repeats:,} points has {size >> 20:,} MiB")
    seconds, printed = _command("sweep", path, "--out", out)
    if f"{stored} ok (0 new)" not in printed:
        raise LabError(f"the store was not complete: {printed}")
    print(f"It resumes in {seconds:.1f} s", flush=True)
    print(f"It plots in {_command('plot', out)[0]:.1f} s")


def _fill(study: Study, runners: Runners, folder: Path) -> None:
    """Fills a store with copies of a few real records, since making every run would take hours."""
    site, installed = ThisHost(runners, 1), on_this_host(runners)
    real: dict[tuple[int, int], Json] = {}
    with write_store(folder) as store:
        planned = prepare(study, site)
        store.begin(study, planned.points, [])
        (schedule,) = schedules_for(planned, store, Options())
        tasks = schedule.known_tasks(())
        schedule.save()
        for task in tasks:
            if (kind := (task.point.request.procs, task.seed)) not in real:
                real[kind] = perform(task, installed)
        store.add(
            (
                task.block,
                task.point,
                real[task.point.request.procs, task.seed] | task.point.resolved,
            )
            for task in tasks
        )


def _study(path: Path, text: str) -> Study:
    _write(path, text)
    return read_study(path)


def _write(path: Path, text: str) -> None:
    with Outputs(path.parent, "benchmark-sweep") as outputs:
        outputs.write(path.name, text)


def _seconds(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def _command(*arguments: str | Path, status: int = 0) -> tuple[float, str]:
    """The time of a whole command, Python's start included, and what it printed."""
    began = time.monotonic()
    command = [sys.executable, "-m", "gmplab", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != status:
        raise LabError(f"{arguments[0]} ended with status {done.returncode}: {done.stderr}")
    return time.monotonic() - began, done.stdout
