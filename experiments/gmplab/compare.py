"""`compare`: a small study, made from the command line and shown as a table."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .plan import plan
from .results import Results, collect
from .runners import Request, Runners, Value
from .store import write_store
from .study import Case, Given, Study, timeout_seconds
from .sweep import sweep
from .terminal import print_table


def measure_presets(
    request: Request, presets: Sequence[str], seeds: range, timeout: str, jobs: int | None
) -> Results:
    """Runs `request` under each preset. One that is named twice is measured against itself."""
    runners = Runners([request.runner])
    runners.resolve([replace(request, policy=preset) for preset in presets])
    fixed: dict[str, Value] = {**request.settings, "procs": request.procs}
    fixed |= {"workload": request.workload, "machine": request.machine}
    cases = []
    for place, preset in enumerate(presets):
        copy = presets[: place + 1].count(preset)
        cases.append(Case(preset if copy == 1 else f"{preset} ({copy})", {"policy": Given(preset)}))
    study = Study(
        fixed={key: Given(value) for key, value in fixed.items()},
        axes={"policy": cases},
        seeds=seeds,
        timeout_seconds=timeout_seconds(timeout),
    )
    with tempfile.TemporaryDirectory() as folder, write_store(Path(folder)) as store:
        sweep(study, plan(study, runners), runners, store, jobs=jobs)
        return collect(store, study)


def print_comparison(results: Results, metric: str | None, *, as_json: bool) -> None:
    from gmplab_analysis import comparison
    from gmplab_analysis.measure import Measure

    cells = results.cells
    measure = Measure(metric) if metric else comparison.main_measure(cells)
    measure.check(results.records)
    if as_json:
        print(json.dumps(comparison.to_json(cells, "policy", measure)))
        return
    ratios = comparison.compare(cells, "policy", measure)
    what = cells[0].resolved["workload"]
    title = f"{what}, {len(results.study.seeds)} runs each. {ratios.title}"
    print_table(title, ratios.header, ratios.rows)
    settings = comparison.settings_table(cells, "policy")
    if settings.rows:
        print_table(settings.title, settings.header, settings.rows)
    else:
        print("No setting differs.")
    for warning in comparison.warnings(cells, "policy"):
        print(warning)
