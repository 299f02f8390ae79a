"""`gmplab.load`, `gmplab.results` and `gmplab.figure`, which read a store and run nothing."""

from __future__ import annotations

import io
from functools import partial
from typing import TYPE_CHECKING

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.records.frame import to_frame

from ..store.reading import read_records, read_results
from ..sweep.plotting import figure_of_folder
from .arguments import FileName, path_of, text_of
from .errors import with_plain_errors
from .sweep_results import Results

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

_DOTS_AN_INCH_IN_A_NOTEBOOK = 150


@with_plain_errors
def load(folder: FileName, *, all_runs: bool = False) -> pandas.DataFrame:
    """The runs of the sweep in `folder`, one a row, with the columns of `gmplab export`.

    `all_runs` adds those that an earlier version of the study asked for and this one does not.
    """
    return to_frame(read_records(path_of("folder", folder), all_runs=all_runs, brief=True))


@with_plain_errors
def results(folder: FileName) -> Results:
    """What the sweep in `folder` has measured so far, as `gmplab.sweep` returns it."""
    path = path_of("folder", folder)
    found = read_results(path, brief=True)
    if found[1:]:
        choices = ", ".join(str(path / each.name) for each in found)
        raise BadInputError(f"{path} holds several sweeps; name one of {choices}")
    return Results(found[0], store=path.absolute() / found[0].name)


@with_plain_errors
def figure(
    folder: FileName, name: str, *, style: FileName | None = None, any_build: bool = False
) -> Figure:
    """The figure that `gmplab plot` would write as figures/NAME.pdf, to change further and save."""
    drawn = figure_of_folder(
        path_of("folder", folder),
        text_of("name", name),
        None if style is None else str(path_of("style", style)),
        any_build=any_build,
    )
    # Jupyter shows a Figure by itself only once pyplot has been used, which this one does not need.
    vars(drawn)["_repr_png_"] = partial(_as_png, drawn)
    return drawn


def _as_png(drawn: Figure) -> bytes:
    drawn.savefig(picture := io.BytesIO(), format="png", dpi=_DOTS_AN_INCH_IN_A_NOTEBOOK)
    return picture.getvalue()
