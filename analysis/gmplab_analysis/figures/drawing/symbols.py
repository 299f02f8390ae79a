"""What all kinds draw alike. A doubted point has a ring, and a missing one a cross."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.transforms import Transform, offset_copy

RING = "○"
CROSS = "×"
# In points.
RING_SIZE = 7.5

# Theory and targets, one after the other.
_REFERENCE_DASHES = ((), (1, 1.5), (5, 2), (5, 1.5, 1, 1.5))


def reference_line(place: int) -> dict[str, Any]:
    dashes = _REFERENCE_DASHES[place % len(_REFERENCE_DASHES)]
    return {"color": "0.35", "lw": 0.7, "dashes": dashes, "zorder": 1.5}


def rings(
    axes: Axes,
    points: Sequence[tuple[float, float]],
    colour: str = "black",
    size: float = RING_SIZE,
) -> None:
    if points:
        style: dict[str, Any] = {"ms": size, "mfc": "none", "mec": colour, "mew": size / 12.5}
        axes.plot(*zip(*points, strict=True), "o", zorder=4, clip_on=False, gid="rings", **style)


def crosses(
    axes: Axes, points: Sequence[tuple[float, float]], colour: str, transform: Transform
) -> None:
    if points:
        style: dict[str, Any] = {"color": colour, "ms": 5, "zorder": 4, "clip_on": False}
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
