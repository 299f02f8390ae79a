import json
from pathlib import Path
from typing import Annotated

from typer import Option

from ..runners.client import Request
from ..runners.single_run import require_success, run_once
from .options import AsJson, Machine, Plugins, Procs, Seed, Settings, Workload, parse_settings


def run(
    workload: Workload,
    policy: Annotated[str, Option(metavar="PRESET", help="The scheduler.")] = "gmp",
    procs: Procs = None,
    machine: Machine = "native",
    seed: Seed = 1,
    settings: Settings = None,
    plugins: Plugins = None,
    trace: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a trace of the run, for Perfetto or `plot`."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a workload once."""
    if trace:
        settings = [*(settings or []), f"trace.file={trace.absolute()}"]
    request = Request(workload, policy, machine, procs or 0, parse_settings(settings))
    record, notes = run_once(request, seed, plugins or [])
    if as_json:
        print(json.dumps(record))
    elif record["status"] == "ok":
        from ..runners.listing import print_record

        print_record(record, notes)
    require_success(record)
