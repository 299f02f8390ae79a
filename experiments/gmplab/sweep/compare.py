"""`compare`: a small study, made from the command line."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from gmplab_analysis.design.axes import Case, Given
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.records.results import Results
from gmplab_analysis.values import Value

from ..host.processes import Limits
from ..runners.client import Request
from ..study.model import FIELDS, Study
from ..study.values import ONE_TRACE, seconds_of
from .engine import Options, run_and_collect


def study_of_presets(
    request: Request,
    presets: Sequence[str],
    seeds: range,
    timeout: str,
    plugins: Sequence[Path] = (),
) -> Study:
    """`request` under each preset. One that is named twice is measured against itself."""
    for key in filter(FIELDS.__contains__, request.settings):
        raise BadInputError(f"unknown setting '{key}'; it has an argument of its own")
    if "trace.file" in request.settings:
        raise BadInputError(ONE_TRACE)
    fixed: dict[str, Value] = {**request.settings, "procs": request.procs}
    fixed |= {"workload": request.workload, "machine": request.machine}
    cases = []
    for place, preset in enumerate(presets):
        copy = presets[: place + 1].count(preset)
        cases.append(Case(preset if copy == 1 else f"{preset} ({copy})", {"policy": Given(preset)}))
    return Study(
        fixed={key: Given(value) for key, value in fixed.items()},
        axes={"policy": cases},
        series="policy",
        seeds=seeds,
        limits=Limits(seconds_of("timeout", timeout)),
        plugins=plugins,
    )


def measure_without_store(study: Study, jobs: int | None) -> Results:
    with tempfile.TemporaryDirectory() as folder:
        return run_and_collect(study, Path(folder), Options(jobs))
