"""One panel for each experiment, with the real curve and the simulated one."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gmplab_analysis.figures.drawing import style, text
from gmplab_analysis.figures.drawing.looks import Look
from gmplab_analysis.output.files import Outputs

from .curves import SEEDS, Curve
from .published import THREADS, Role
from .report import ROLE_LABELS, as_csv

_STEM = "validate"
FILES = (*style.file_names(_STEM), f"{_STEM}.csv")

_COLUMNS = 3
# In inches.
_PANEL_HEIGHT = 2
_HEIGHT_OF_WORDS = 0.9

_REAL = Look("black", "o", (), "")
_SIMULATED = Look("#D55E00", "s", (4, 1.5), "", hollow=1)


def write_figure(curves: Sequence[Curve], outputs: Outputs) -> Path:
    """Writes `FILES`, and returns the path of the PNG."""
    with outputs, style.applied():
        outputs.write(f"{_STEM}.csv", as_csv(curves))
        return style.save(_compose(curves), outputs, _STEM)


def _compose(curves: Sequence[Curve]) -> Figure:
    rows = math.ceil(len(curves) / _COLUMNS)
    size = (style.PAGE_WIDTH, rows * _PANEL_HEIGHT + _HEIGHT_OF_WORDS)
    figure = Figure(size, layout="constrained")
    figure.suptitle("Real machines and their simulated models", weight="bold")
    for number, curve in enumerate(curves, 1):
        _draw(figure.add_subplot(rows, _COLUMNS, number), curve)
    figure.axes[0].legend(loc="lower right", borderaxespad=0.5)
    credits = "; ".join(dict.fromkeys(curve.experiment.credit for curve in curves))
    notes = f"Simulated: medians of {len(SEEDS)} seeds. Real: measured by {credits}."
    figure.supxlabel(text.wrap(notes, style.PAGE_WIDTH - 0.2), x=0.01, ha="left", color="0.3")
    return figure


def _draw(axes: Axes, curve: Curve) -> None:
    experiment, points = curve.experiment, curve.points
    places = [point.at for point in points]
    axes.plot(places, [point.real for point in points], **_REAL.line(label="real"))
    axes.plot(places, [point.simulated for point in points], **_SIMULATED.line(label="simulated"))
    axes.set_title(f"{experiment.name}\n({ROLE_LABELS[experiment.role]})")
    axes.set(xlabel=f"{experiment.axis} on {experiment.request.machine}", ylabel=curve.unit)
    if experiment.axis == THREADS:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        powers = range(int(math.log2(places[0])), math.ceil(math.log2(places[-1])) + 1)
        axes.set_xticks([2**power for power in powers])
    if experiment.role is Role.SPEED_UP:
        # A perfect speed-up is then a straight line.
        axes.set_yscale("log", base=2)
        axes.yaxis.set_major_formatter("{x:g}")
    else:
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
