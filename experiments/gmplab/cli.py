"""The command line. Each command imports what it needs, so that `run` starts quickly."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .checkout import command_name, shipped_studies
from .errors import BadInputError, LabError, unknown
from .runners import Request, Runners

app = typer.Typer(
    help="Compare schedulers on real and simulated cores.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Workload = Annotated[str, Argument(metavar="WORKLOAD", help="One that `list` shows.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A sweep's folder.")]
Procs = Annotated[
    int | None,
    Option(min=1, max=2**31 - 1, metavar="N", help="The number of Ps. Default: one for each CPU."),
]
Machine = Annotated[
    str,
    Option(
        metavar="M",
        help="native, or one to simulate: a built-in name, a machine file, an hwloc XML file"
        " or an hwloc synthetic string.",
    ),
]
Seed = Annotated[int, Option(min=0, max=2**62, metavar="S", help="Of all that is random.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A policy or a parameter. Can be repeated."),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Jobs = Annotated[
    int | None,
    Option(min=1, max=4096, metavar="N", help="Simulated runs at once. Default: one for each CPU."),
]


@app.command()
def demo(out: Annotated[Path, Option(metavar="DIR")] = Path("results/demo")) -> None:
    """Compare four schedulers, natively and simulated."""
    from .demo import run_demo

    raise typer.Exit(0 if run_demo(out) else 1)


@app.command("list")
def list_(
    topic: Annotated[str | None, Argument(metavar="[TOPIC]", help="A section or a name.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the workloads, presets, policies and more."""
    from .listing import catalogue, print_catalogue, select

    chosen = select(catalogue(Runners()), topic)
    if as_json:
        print(json.dumps(chosen))
    else:
        print_catalogue(chosen, detailed=topic is not None)


@app.command()
def run(
    workload: Workload,
    policy: Annotated[str, Option(metavar="PRESET", help="The scheduler.")] = "gmp",
    procs: Procs = None,
    machine: Machine = "native",
    seed: Seed = 1,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Run a workload once."""
    request = Request(workload, policy, machine, procs or 0, _parse_settings(settings))
    record = Runners([request.runner]).run(request, seed)
    if as_json:
        print(json.dumps(record))
    elif record["status"] == "ok":
        from .listing import print_record

        print_record(record)
    if record["status"] != "ok":
        raise LabError(f"{record['status']}: {record.get('error', '')}")


@app.command()
def compare(
    workload: Workload,
    policy: Annotated[
        str, Option(metavar="PRESET,...", help="The first is the baseline.")
    ] = "gmp,gm,global,numa",
    procs: Procs = None,
    machine: Machine = "native",
    seed: Seed = 1,
    settings: Settings = None,
    repeats: Annotated[int, Option(min=1, max=10_000, metavar="N", help="Runs of each.")] = 7,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="A metric or a counter. Default: p99 latency, or wall time."),
    ] = None,
    timeout: Annotated[str, Option(metavar="DURATION", help="For each run.")] = "5min",
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Run a workload under several presets; show the ratios."""
    from .compare import measure_presets, print_comparison

    request = Request(workload, "", machine, procs or 0, _parse_settings(settings))
    presets = [name.strip() for name in policy.split(",")]
    results = measure_presets(request, presets, range(seed, seed + repeats), timeout, jobs)
    print_comparison(results, metric, as_json=as_json)
    raise typer.Exit(1 if any(cell.failures for cell in results.cells) else 0)


@app.command()
def sweep(
    file: Annotated[
        Path, Argument(metavar="STUDY", help="A TOML file, or a shipped study's name.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where the results go.")],
    jobs: Jobs = None,
    retry: Annotated[bool, Option("--retry", help="Repeat the runs that failed.")] = False,
    allow_mixed: Annotated[
        bool, Option("--allow-mixed", help="Add to the runs of another build or host.")
    ] = False,
) -> None:
    """Run every point of a study. The same command resumes it."""
    from .plan import plan, runners_needed
    from .store import write_store
    from .study import read_study
    from .sweep import sweep

    path = file if file.is_file() else shipped_studies().get(str(file), file)
    if not path.exists() and path.name == path.stem == str(file):
        raise BadInputError(unknown("study", file, shipped_studies()))
    study = read_study(path)
    runners = Runners(runners_needed(study), path.parent)
    points = plan(study, runners)
    with write_store(out) as store:
        done = sweep(study, points, runners, store, jobs=jobs, retry=retry, allow_mixed=allow_mixed)
    statuses = ", ".join(f"{count} {status}" for status, count in done.statuses.most_common())
    print(f"{out}: {statuses} ({done.new} new). For figures: {command_name()} plot {out}")
    if done.unplanned:
        print(f"{done.unplanned} runs of an earlier study are kept there; `export --all` has them.")
    if done.failed:
        raise LabError(f"{done.failed} runs failed; --retry repeats them")


@app.command()
def plot(folder: Folder) -> None:
    """Draw a sweep's figures and write its report."""
    from gmplab_analysis.plot import plot

    print(*plot(folder), sep="\n")


@app.command()
def export(
    folder: Folder,
    form: Annotated[str, Option("--format", metavar="csv|jsonl")] = "csv",
    all_runs: Annotated[
        bool, Option("--all", help="Include the runs of earlier versions of the study.")
    ] = False,
) -> None:
    """Print a sweep's records."""
    from .export import export_csv, export_jsonl
    from .results import read_records

    writers = {"csv": export_csv, "jsonl": export_jsonl}
    if form not in writers:
        raise BadInputError(unknown("format", form, writers))
    writers[form](sys.stdout, read_records(folder, all_runs=all_runs))


@app.command()
def calibrate(
    file: Annotated[Path, Argument(metavar="[FILE]", help="The machine file.")] = Path(
        "results/host.toml"
    ),
    check: Annotated[
        bool, Option("--check", help="Compare the file's predictions with native runs.")
    ] = False,
    speed: Annotated[
        bool, Option("--speed", help="Measure how fast this host runs the simulator.")
    ] = False,
    repeats: Annotated[int, Option(min=1, max=1000, metavar="N", help="Of each measurement.")] = 9,
) -> None:
    """Measure this host's costs, and write a machine file that simulates it."""
    if check and speed:
        raise BadInputError("give either --check or --speed")
    if speed:
        from .simulator_speed import measure_speed

        measure_speed(repeats)
    elif check:
        from .calibration_check import check_calibration

        raise typer.Exit(0 if check_calibration(file, repeats) else 1)
    else:
        from .calibrate import calibrate_host

        calibrate_host(file, repeats)


@app.command()
def test() -> None:
    """Build everything, and run the C++ and the Python tests."""
    # ./lab answers this command itself. It is here for the help, and for an installed package.
    raise BadInputError("the tests are in a checkout: run ./lab test there")


def _parse_settings(assignments: list[str] | None) -> dict[str, str]:
    settings: dict[str, str] = {}
    for assignment in assignments or []:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise BadInputError(
                f"--set takes KEY=VALUE, as in steal.amount=one, not '{assignment}'"
            )
        if settings.setdefault(key, value) != value:
            raise BadInputError(f"--set gives {key} twice: '{settings[key]}' and '{value}'")
    return settings


def main() -> None:
    try:
        app(prog_name=command_name())
    except (LabError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, LabError) else 1)
