"""Hands a sweep's folder to analysis, which draws its figures and writes its report."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gmplab_analysis.errors import BadInputError, LabError
from gmplab_analysis.records.origins import flag_other_builds

from ..host.installation import NATIVE, SIMULATED, built_runner_folder
from ..runners.client import Runners
from ..store.reading import read_results
from ..study.restyling import restyled

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_folder(folder: Path, *, any_build: bool = False) -> list[Path]:
    """Returns the PNG files, and then the report.

    Runs that another build of the runner made are flagged, unless `any_build` is set.
    """
    from gmplab_analysis.report.plot import plot

    return plot(folder, read_results(folder, brief=True), {} if any_build else _present_builds())


def replot_folder(
    folder: Path, style: str | None, study: Path | None, *, any_build: bool
) -> list[Path]:
    """Like `plot_folder`, but with the figures that the study's file has now."""
    from gmplab_analysis.report.plot import plot

    found = read_results(folder, brief=True)
    if study and len(found) > 1:
        raise BadInputError(f"{folder} holds several sweeps; with --study, plot one of them")
    builds = {} if any_build else _present_builds()
    return plot(folder, [restyled(each, study) for each in found], builds, style)


def figure_of_folder(folder: Path, name: str, style: str | None, *, any_build: bool) -> "Figure":
    """One of the figures that `plot` draws, with the same flags. It writes no file."""
    from gmplab_analysis.report.plot import draw_figure

    found = [restyled(each) for each in read_results(folder, brief=True)]
    if not any_build:
        flag_other_builds([cell for each in found for cell in each.cells], _present_builds())
    return draw_figure(found, name, style)


def _present_builds() -> dict[bool, str]:
    """Each existing runner's build: the simulated one under True, the native one under False."""
    builds = {}
    for name in (NATIVE, SIMULATED):
        folder = built_runner_folder(name)
        # Results can be plotted on a host where no runner works.
        with suppress(LabError, OSError):
            builds[name == SIMULATED] = Runners([name], programs=folder).build(name)
    return builds
