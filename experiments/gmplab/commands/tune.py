from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from gmplab_analysis.errors import BadInputError, unknown

from ..host.installation import shipped_studies
from .options import AsJson, Jobs, Out, Retry


def tune(
    file: Annotated[
        Path, Argument(metavar="TUNING", help="A TOML file, or a shipped tuning's name.")
    ],
    out: Out = None,
    trials: Annotated[
        int | None, Option(min=1, max=2000, metavar="N", help="In place of the file's number.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the space and the number of runs, and run nothing.")
    ] = False,
    jobs: Jobs = None,
    retry: Retry = False,
    as_json: AsJson = False,
) -> None:
    """Search for a better preset, and test it. The same command resumes."""
    from ..tuning.dry_run import print_spaces
    from ..tuning.file import read_tuning
    from ..tuning.setup import set_up

    tuning = read_tuning(_find(file), trials=trials)
    if dry_run:
        print_spaces(set_up(tuning))
        return
    if out is None:
        raise BadInputError("say where the results go, with --out DIR")
    if not find_spec("optuna"):
        raise BadInputError("tune needs Optuna; install it with: pip install 'gmplab[tune]'")

    from ..sweep.engine import Options
    from ..tuning.run import run_tuning
    from ..tuning.summary import summarise

    tuned = run_tuning(set_up(tuning), out, Options(jobs=jobs, retry=retry))
    raise Exit(0 if summarise(tuned, out, as_json=as_json) else 1)


def shipped_tunings() -> dict[str, Path]:
    folder = next(iter(shipped_studies().values())).parent / "tunings"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def _find(file: Path) -> Path:
    if file.is_file() or file.suffix or len(file.parts) > 1:
        return file
    shipped = shipped_tunings()
    if str(file) not in shipped:
        raise BadInputError(unknown("tuning", file, shipped))
    return shipped[str(file)]
