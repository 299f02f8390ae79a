"""What all kinds draw alike. A flagged point has a dagger, and a missing one a cross."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.markers import CARETDOWN, CARETUP
from matplotlib.path import Path
from matplotlib.transforms import Transform, offset_copy

DAGGER = "†"
CROSS = "×"

_DAGGER_SHAPE = Path([(0, -1), (0, 1), (-0.45, 0.4), (0.45, 0.4)], [Path.MOVETO, Path.LINETO] * 2)
# In points.
_DAGGER_SIZE = 5

# Theory and targets, one after the other.
_REFERENCE_DASHES = ((), (1, 1.5), (5, 2), (5, 1.5, 1, 1.5))


def reference_line(place: int) -> dict[str, Any]:
    dashes = _REFERENCE_DASHES[place % len(_REFERENCE_DASHES)]
    return {"color": "0.35", "lw": 0.7, "dashes": dashes, "zorder": 1.5}


def daggers(
    axes: Axes,
    points: Sequence[tuple[float, float]],
    colour: str = "black",
    marker_size: float = 3.5,
) -> None:
    """Each stands above and to the right of its point's marker, clear of it and of its interval."""
    if not points:
        return
    assert axes.figure.figure
    right, up = (0.4 * marker_size + 2.2, 0.4 * marker_size + 2.8) if marker_size else (0, 0)
    beside = offset_copy(axes.transData, axes.figure.figure, right, up, units="points")
    style: dict[str, Any] = {"marker": _DAGGER_SHAPE, "ms": _DAGGER_SIZE, "mec": colour, "mew": 0.6}
    style |= {"ls": "none", "zorder": 4, "clip_on": False, "in_layout": False}
    axes.plot(*zip(*points, strict=True), transform=beside, gid="daggers", **style)


def arrow_at_edge(axes: Axes, x: float, colour: str, *, above: bool) -> None:
    """Stands for a point that lies beyond a limit which the study has set."""
    style: dict[str, Any] = {"color": colour, "ms": 5, "zorder": 4, "clip_on": False, "mew": 0}
    # matplotlib's carets, whose tip is at the point.
    style["marker"] = CARETUP if above else CARETDOWN
    axes.plot(x, int(above), transform=axes.get_xaxis_transform(), gid="beyond", **style)


def drop_those_outside(axes: Axes) -> None:
    """Symbols are not clipped, so those of points beyond the axes' limits have to go."""
    frame = axes.bbox.padded(axes.figure.dpi * 8 / 72)
    for line in axes.lines:
        if line.get_gid() in ("daggers", "crosses", "beyond"):
            points = np.asarray(line.get_xydata())
            inside = [frame.contains(*at) for at in line.get_transform().transform(points)]
            line.set_data(*points[inside].T)


def crosses(
    axes: Axes, points: Sequence[tuple[float, float]], colour: str, transform: Transform
) -> None:
    if points:
        style: dict[str, Any] = {"color": colour, "ms": 5, "zorder": 4, "clip_on": False}
        style["in_layout"] = False
        axes.plot(*zip(*points, strict=True), "x", transform=transform, gid="crosses", **style)


def crosses_on_x_axis(axes: Axes, xs: Sequence[float], colour: str, row: int) -> None:
    """Each series has its row, so that no cross hides another."""
    assert axes.figure.figure
    lifted = offset_copy(axes.get_xaxis_transform(), axes.figure.figure, y=5 * row, units="points")
    crosses(axes, [(x, 0) for x in xs], colour, lifted)
    axes.update_datalim([(x, 1) for x in xs], updatey=False)


def crosses_in_corner(axes: Axes, colours: Sequence[str]) -> None:
    """For points that have no place on either axis."""
    for place, colour in enumerate(colours):
        crosses(axes, [((place + 1) / max(20, len(colours) + 1), 0)], colour, axes.transAxes)
