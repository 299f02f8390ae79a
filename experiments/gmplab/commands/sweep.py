from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gmplab_analysis.errors import BadInputError, LabError, unknown

from ..host.installation import command_name, shipped_studies
from .options import Jobs, Out, Retry, Sensitivity

if TYPE_CHECKING:
    from ..study.model import Study
    from ..sweep.engine import Options


def sweep(
    file: Annotated[
        Path, Argument(metavar="STUDY", help="A TOML file, or a shipped study's name.")
    ],
    out: Out = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the points and a time estimate, and keep nothing.")
    ] = False,
    quick: Annotated[bool, Option("--quick", help="Apply the study's [quick] table.")] = False,
    jobs: Jobs = None,
    retry: Retry = False,
    retry_disturbed: Annotated[
        bool, Option("--retry-disturbed", help="Repeat the runs with the flag foreign_load.")
    ] = False,
    allow_mixed: Annotated[
        bool, Option("--allow-mixed", help="Add to the runs of another build or kind of host.")
    ] = False,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
    wait: Annotated[
        str, Option(metavar="DURATION", help="How long the cluster may be without a worker.")
    ] = "10min",
    sensitivity: Sensitivity = False,
) -> None:
    """Run every point of a study. The same command resumes it."""
    from ..study.file import read_study
    from ..study.values import seconds_of
    from ..sweep.dry_run import print_plan
    from ..sweep.engine import Options, run_study

    if cluster is not None and jobs:
        raise BadInputError("--jobs is for this host; a worker runs as many as it has threads")
    options = Options(
        jobs=jobs,
        retry=retry,
        retry_disturbed=retry_disturbed,
        allow_mixed=allow_mixed,
        cluster=cluster,
        wait_seconds=seconds_of("--wait", wait),
    )
    study = read_study(_find(file), quick=quick)
    if quick and not study.quick:
        raise study.source.error((), "--quick needs a [quick] table, and this study has none")
    if dry_run:
        print_plan(study, out, options)
        return
    if out is None:
        raise BadInputError("say where the results go, with --out DIR")

    finish = _sensitivity_step(study, out, options) if sensitivity else None
    done = run_study(study, out, options)
    statuses = ", ".join(f"{count} {status}" for status, count in done.statuses.most_common())
    print(f"{out}: {statuses} ({done.new} new). For figures: {command_name()} plot {out}")
    if done.unplanned:
        print(f"Earlier runs that are kept but not used: {done.unplanned}; see `export --all`")
    if done.too_wide:
        most = len(study.seeds)
        print(f"Points whose interval is still too wide after {most} repeats: {done.too_wide}")
    if done.disturbed:
        print(f"Runs that other programs disturbed: {done.disturbed}; see --retry-disturbed")
    if done.failed:
        raise LabError(f"{done.failed} of {done.statuses.total()} runs failed; see --retry")
    if finish:
        finish()


def _sensitivity_step(study: "Study", out: Path, options: "Options") -> Callable[[], None]:
    """Checks at once that it can be done, and returns what is to follow the sweep."""
    from gmplab_analysis.design.figure_specs import Table

    from ..store.reading import read_results
    from ..sweep.engine import run_and_collect
    from ..sweep.sensitivity import measure_sensitivity, prepare_outputs

    folder = out / "sensitivity"
    outputs = prepare_outputs(study, folder)
    tables = [table for table in study.specs.table if table.ratios] or [Table(name="main")]

    def finish() -> None:
        (results,) = read_results(out)
        measure_sensitivity(
            study,
            results,
            tables,
            lambda variant, name: run_and_collect(variant, folder / name, options),
            outputs,
        ).print()

    return finish


def _find(file: Path) -> Path:
    path = file if file.is_file() else shipped_studies().get(str(file), file)
    if not path.exists() and path.name == path.stem == str(file):
        raise BadInputError(unknown("study", file, shipped_studies()))
    return path
