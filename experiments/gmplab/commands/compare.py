from typing import Annotated

import typer
from typer import Option

from ..runners.client import Request
from .options import AsJson, Jobs, Machine, Plugins, Procs, Seed, Settings, Workload, parse_settings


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
    as_json: AsJson = False,
) -> None:
    """Run a workload under several presets; show the ratios."""
    from gmplab_analysis.tables.printing import print_comparison

    from ..sweep.compare import measure_presets

    request = Request(workload, "", machine, procs or 0, parse_settings(settings))
    presets = [name.strip() for name in policy.split(",")]
    seeds = range(seed, seed + repeats)
    results = measure_presets(request, presets, seeds, timeout, jobs, plugins or [])
    print_comparison(results, measure, as_json=as_json)
    raise typer.Exit(1 if any(cell.failures for cell in results.cells) else 0)
