from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gmplab_analysis.errors import BadInputError, LabError

from ..host.installation import command_name, find_study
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
    from ..study.toml_file import read_source
    from ..study.values import seconds_of
    from ..sweep.dry_run import print_plan
    from ..sweep.engine import Options, run_study, study_to_sweep

    options = Options(
        jobs=jobs,
        retry=retry,
        retry_disturbed=retry_disturbed,
        allow_mixed=allow_mixed,
        cluster=cluster,
        wait_seconds=seconds_of("--wait", wait),
    )
    study = study_to_sweep(read_source(find_study(file), "study"), quick=quick)
    if dry_run:
        print_plan(study, out, options)
        return
    if out is None:
        raise BadInputError("say where the results go, with --out DIR")

    finish = _sensitivity_step(study, out, options) if sensitivity else None
    done = run_study(study, out, options)
    print(f"{out}: {done.tally()}. For figures: {command_name()} plot {out}")
    for remark in done.remarks(study):
        print(remark)
    if done.failed:
        raise LabError(done.failure())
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
