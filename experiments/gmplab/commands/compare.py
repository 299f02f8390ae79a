from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from ..runners.client import Request
from .options import (
    AsJson,
    Jobs,
    Machine,
    Plugins,
    Procs,
    Seed,
    Sensitivity,
    Settings,
    Workload,
    parse_settings,
)

if TYPE_CHECKING:
    from gmplab_analysis.records.results import Results

    from ..study.model import Study


def compare(
    workload: Workload,
    policy: Annotated[
        str, Option(metavar="PRESET,...", help="The first is the baseline.")
    ] = "gmp,gm,global,numa",
    procs: Procs = None,
    machine: Machine = "native",
    seed: Seed = 1,
    settings: Settings = None,
    plugins: Plugins = None,
    repeats: Annotated[int, Option(min=1, max=10_000, metavar="N", help="Runs of each.")] = 7,
    measure: Annotated[
        str | None,
        Option(metavar="NAME", help="A metric or a counter. Default: p99 latency, or wall time."),
    ] = None,
    timeout: Annotated[str, Option(metavar="DURATION", help="For each run.")] = "5min",
    jobs: Jobs = None,
    sensitivity: Sensitivity = False,
    out: Annotated[
        Path, Option(metavar="DIR", help="Where the figure of --sensitivity goes.")
    ] = Path("results/sensitivity"),
    all_settings: Annotated[
        bool,
        Option(
            "--all-settings", help="List the parameters that differ, and not only the policies."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run a workload under several presets; show the ratios."""
    from gmplab_analysis.tables.printing import print_comparison

    from ..sweep.compare import measure_without_store, study_of_presets

    request = Request(workload, "", machine, procs or 0, parse_settings(settings))
    presets = [name.strip() for name in policy.split(",")]
    seeds = range(seed, seed + repeats)
    study = study_of_presets(request, presets, seeds, timeout, plugins or [])
    if sensitivity:
        results = _with_sensitivity(
            study, measure, jobs, out, as_json=as_json, all_settings=all_settings
        )
    else:
        results = measure_without_store(study, jobs)
        print_comparison(results, measure, as_json=as_json, all_settings=all_settings)
    raise typer.Exit(1 if any(cell.failures for cell in results.cells) else 0)


def _with_sensitivity(
    study: "Study",
    measure: str | None,
    jobs: int | None,
    out: Path,
    *,
    as_json: bool,
    all_settings: bool,
) -> "Results":
    from gmplab_analysis.design.figure_specs import Table
    from gmplab_analysis.sensitivity.report import as_rows
    from gmplab_analysis.tables.printing import print_comparison

    from ..sweep.compare import measure_without_store
    from ..sweep.sensitivity import measure_sensitivity, prepare_outputs

    outputs = prepare_outputs(study, out)
    results = measure_without_store(study, jobs)
    if not as_json:
        print_comparison(results, measure, as_json=False, all_settings=all_settings)
    tables = [Table(name="compare", y=[measure] if measure else [])]
    found = measure_sensitivity(
        study, results, tables, lambda variant, _: measure_without_store(variant, jobs), outputs
    )
    if as_json:
        rows = list(as_rows(found.ranges))
        print_comparison(results, measure, as_json=True, more={"sensitivity": rows})
    else:
        print()
        found.print()
    return results
