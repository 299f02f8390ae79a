"""Fits text to the room that it has, by measuring it."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Annotation
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from .style import in_force

# In inches, between neighbouring labels.
GAP = 0.05


def width(text: str, *, bold: bool = False) -> float:
    """In inches, of the longest line."""
    return _width(text, in_force().fonts, in_force().points, bold)


@cache
def _width(text: str, fonts: tuple[str, ...], points: float, bold: bool) -> float:
    font = FontProperties(family=list(fonts), size=points, weight="bold" if bold else "normal")
    lines = text.split("\n")
    return max(text_to_path.get_text_width_height_descent(x, font, False)[0] for x in lines) / 72


def wrap(text: str, inches: float, *, bold: bool = False) -> str:
    """Breaks lines between words, and within a word that is wider than a line."""
    lines: list[str] = []
    for word in re.findall(r"[\S\N{NO-BREAK SPACE}]+", text):
        if lines and width(f"{lines[-1]} {word}", bold=bold) <= inches:
            lines[-1] += f" {word}"
        elif width(word, bold=bold) <= inches:
            lines.append(word)
        else:
            lines.append(word[0])
            for letter in word[1:]:
                if width(lines[-1] + letter, bold=bold) > inches:
                    lines.append("")
                lines[-1] += letter
    return "\n".join(lines)


def line_count(text: str) -> int:
    return len(text.splitlines())


def fits_under(names: Sequence[str], inches: float) -> bool:
    """Whether each name fits that width on two lines, with no word broken."""
    words = all(width(word) <= inches for name in names for word in name.split())
    return words and all(line_count(wrap(name, inches)) <= 2 for name in names)


def thin_ticks(axes: Axes) -> None:
    """Leaves out tick labels at an even step, until the rest stand clear of each other."""
    for axis, along, gap in ((axes.xaxis, 0, GAP), (axes.yaxis, 1, 0)):
        low, high = sorted(axis.get_view_interval())
        labels = [t.label1 for t in axis.get_major_ticks(len(axis.get_ticklocs()))]
        axis.get_majorticklabels()  # Brings the ticks up to date.
        labels = [x for x in labels if x.get_text() and low <= x.get_position()[along] <= high]
        spans = [label.get_window_extent().get_points()[:, along] for label in labels]
        pixels = gap * axes.figure.dpi
        for step in range(1, len(labels) + 1):
            kept = sorted(spans[::step], key=min)
            if all(after[0] - before[1] >= pixels for before, after in pairwise(kept)):
                for place, label in enumerate(labels):
                    label.set_visible(place % step == 0)
                break


def place_clear(
    label: Annotation, offsets: Sequence[tuple[float, float]], within: Bbox, taken: list[Bbox]
) -> None:
    """Moves a label to the first offset at which it touches nothing, or else hides it."""
    for offset in offsets:
        label.xyann = offset
        box = label.get_window_extent()
        inside = within.contains(box.x0, box.y0) and within.contains(box.x1, box.y1)
        if inside and not box.count_overlaps(taken):
            taken.append(box.padded(2))
            return
    label.set_visible(False)


def name_ticks(axes: Axes, names: Sequence[str], inches: float) -> None:
    """Puts a name under each of 0, 1, 2, ... They are turned if they do not fit `inches` each."""
    if fits_under(names, inches):
        axes.set_xticks(range(len(names)), [wrap(name, inches) for name in names])
    else:
        axes.set_xticks(range(len(names)), [wrap(name, 0.8) for name in names], rotation=90)
