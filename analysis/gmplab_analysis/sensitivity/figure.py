"""One panel for each ratio, with a bar for each group of costs: the longest matters most."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..figures.drawing import style, text
from ..figures.drawing.looks import Look
from .ranges import FACTORS, Range

_MOST_PANELS = 6
_COLUMNS = 2
# In inches.
_PANEL_HEIGHT = 1.9
_HEIGHT_OF_WORDS = 0.7

_LOOKS = dict(
    zip(
        FACTORS,
        (Look("#0072B2", "o", (), ""), Look("#D55E00", "s", (), "")),
        strict=True,
    )
)


def draw(ranges: Sequence[Range], origin: str) -> Figure:
    """Shows the ratios whose verdicts flip, and then those that move most."""
    shown = sorted(ranges, key=_interest, reverse=True)[:_MOST_PANELS]
    columns = min(len(shown), _COLUMNS)
    rows = math.ceil(len(shown) / columns)
    width = style.PAGE_WIDTH if columns > 1 else style.COLUMN_WIDTH
    figure = Figure((width, rows * _PANEL_HEIGHT + _HEIGHT_OF_WORDS), layout="constrained")
    for number, each in enumerate(shown, 1):
        _draw_panel(figure.add_subplot(rows, columns, number), each, width / columns)
    marks = [Line2D([], [], **look.points(label=f"costs × {x:g}")) for x, look in _LOOKS.items()]
    figure.legend(handles=marks, loc="outside upper center", ncols=len(marks), borderpad=0.3)
    notes = f"{origin}. The solid line is the ratio at the costs as given."
    if len(shown) < len(ranges):
        notes += f" These are the {len(shown)} least robust of {len(ranges)} ratios."
    figure.supxlabel(text.wrap(notes, width - 0.2), x=0.01, ha="left", color="0.3")
    return figure


def _interest(each: Range) -> tuple[bool, float]:
    return bool(each.flips), each.swing(each.groups_by_effect[0])


def _draw_panel(axes: Axes, each: Range, inches: float) -> None:
    groups = each.groups_by_effect
    for shift in each.shifts:
        if shift.value is not None:
            row = groups.index(shift.group)
            axes.plot([each.own.value, shift.value], [row, row], color="0.75", lw=3, zorder=1)
            axes.plot([shift.value], [row], **_LOOKS[shift.factor].points())
    axes.axvline(each.own.value, color="black", lw=0.8)
    low, high = axes.get_xlim()
    if low < 1 < high:
        axes.axvline(1, color="0.4", lw=0.8, dashes=(2, 2))
    axes.set_yticks(range(len(groups)), groups)
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.set_title(text.wrap(each.own.name, inches - 0.9))
    axes.set_xlabel("ratio")
