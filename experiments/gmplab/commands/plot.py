from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.units import parse_duration


def plot(
    path: Annotated[
        Path, Argument(metavar="DIR|TRACE", help="A sweep's folder, or the file of `run --trace`.")
    ],
    start: Annotated[
        str | None, Option("--from", metavar="TIME", help="Of a trace: where to begin, as in 2ms.")
    ] = None,
    end: Annotated[
        str | None, Option("--to", metavar="TIME", help="Of a trace: where to end.")
    ] = None,
    any_build: Annotated[
        bool, Option("--any-build", help="Do not flag the runs of an earlier build of the runner.")
    ] = False,
    style: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="acm, usenix, ieee, slides, default, or a matplotlib style file."
            " Default: the study's.",
        ),
    ] = None,
    study: Annotated[
        Path | None,
        Option(metavar="FILE", help="The study to take figures from. Default: the one swept."),
    ] = None,
) -> None:
    """Draw a sweep's figures and write its report, or draw a trace."""
    if path.is_file() or (path.suffix == ".json" and not path.is_dir()):
        from gmplab_analysis.trace import plot_trace

        if style or study:
            raise BadInputError(f"--style and --study are for a sweep's folder, and not for {path}")
        print(*plot_trace(path, _time("--from", start), _time("--to", end)), sep="\n")
    elif start or end:
        raise BadInputError(f"--from and --to are for a trace, and {path} is not a file")
    else:
        from ..sweep.plotting import replot_folder

        print(*replot_folder(path, style, study, any_build=any_build), sep="\n")


def _time(option: str, text: str | None) -> float | None:
    if text is None:
        return None
    time = 0 if text == "0" else parse_duration(text)
    if time is None:
        raise BadInputError(f"{option} takes a time with its unit, such as 250us, not '{text}'")
    return time
