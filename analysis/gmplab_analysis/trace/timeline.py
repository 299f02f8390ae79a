"""What each P and M did, and how many Gs waited, over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch
from numpy.typing import NDArray

from ..figures.drawing import sizes, text
from ..figures.drawing.looks import STATE_COLOURS, ink_on
from ..figures.drawing.style import PAGE_WIDTH
from ..measures.time_split import STATES
from ..units import unit_for
from .reading import Slice, Trace

# Beyond these, single things can no longer be told apart.
_MOST_BARS = 3000
_MOST_ARROWS = 80
_MOST_MS = 12
_MOST_NAMED_ROWS = 24
# A crowded row is drawn as this many columns, each the mean colour of so many instants.
_COLUMNS = 1600
_INSTANTS = 8

# In inches.
_ROW_HEIGHT = 0.21
_PLOT_WIDTH = PAGE_WIDTH - 0.6
_QUEUES_HEIGHT = 0.7
# As a share of a row.
_BAR = 0.72

_COLOURS = STATE_COLOURS | {"holding": "#A6A6A6", "call": STATE_COLOURS["blocked"]}
_COLOURS |= {"critical": "#000000"}
_CRITICAL_ROW = "critical path"
_NAMES = STATES | {"holding": "M holds a P", "call": STATES["blocked"], "critical": _CRITICAL_ROW}
_ARROWS = {"steal": "solid", "wake M": (0, (1, 1)), "handoff": (0, (4, 1.5))}
_QUEUES = {"P": ("at the Ps", ()), "shared": ("in shared queues", (3, 1.5))}


def draw_timeline(trace: Trace) -> Figure:
    rows = _rows(trace)
    unit, size = unit_for("time_ns", trace.end)
    crowded = sum(len(trace.slices[row]) for row in rows) > _MOST_BARS
    notes = [trace.caveat, "Colours are mixed where activities alternate quickly." * crowded]
    note = text.wrap(" ".join(notes), _PLOT_WIDTH)
    heights = [_ROW_HEIGHT * min(len(rows), _MOST_NAMED_ROWS), _QUEUES_HEIGHT]
    height = sum(heights) + 1.1 + text.line_count(note) * sizes.line_height()

    figure = Figure((PAGE_WIDTH, height), layout="constrained")
    tracks, queues = figure.subplots(2, sharex=True, height_ratios=heights)
    policies = ", ".join(f"{kind}={trace.about[kind]}" for kind in ("queue", "steal", "handoff"))
    figure.suptitle(text.wrap(f"{trace.origin}; {policies}", _PLOT_WIDTH, bold=True), weight="bold")
    if note:
        figure.supxlabel(note, color="0.3")

    (_draw_mixed if crowded else _draw_bars)(tracks, trace, rows, size)
    _underline_critical_turns(tracks, trace, rows, size)
    seen = {each.category for row in rows for each in trace.slices[row]} | {"idle"}
    legend: dict[str, Artist] = {
        _NAMES[category]: Patch(fc=colour)
        for category, colour in _COLOURS.items()
        if category in seen
    }
    legend |= _draw_arrows(tracks, trace, rows, size)
    place: dict[str, Any] = {
        "loc": "lower center",
        "bbox_to_anchor": (0.5, 1.02),
        "handlelength": 1.3,
    }
    tracks.legend(legend.values(), legend, ncols=min(len(legend), 7), **place)

    step = -(-len(rows) // _MOST_NAMED_ROWS)
    tracks.set_yticks(range(0, len(rows), step), rows[::step])
    tracks.set(ylim=(len(rows) - 0.5, -0.5), xlim=(trace.start / size, trace.end / size))
    tracks.grid(False)
    _draw_queues(queues, trace, size)
    queues.set_xlabel(f"Time ({unit})")
    return figure


def _rows(trace: Trace) -> list[str]:
    ps = [track for track in trace.slices if track.startswith("P ")]
    ms = [track for track, slices in trace.slices.items() if track.startswith("M ") and slices]
    critical = [_CRITICAL_ROW] if _CRITICAL_ROW in trace.slices else []
    return critical + (ps + ms if len(ms) <= _MOST_MS else ps)


def _underline_critical_turns(axes: Axes, trace: Trace, rows: Sequence[str], size: float) -> None:
    """Shows on which P the critical path ran. Where it has no line, its G waited."""
    stretches: dict[str, list[Slice]] = {}
    for stretch in trace.slices.get(_CRITICAL_ROW, ()):
        stretches.setdefault(f"G {stretch.g}", []).append(stretch)
    for place, row in enumerate(rows if stretches else ()):
        parts = [
            (max(turn.start, stretch.start) / size, min(turn.end, stretch.end) / size)
            for turn in trace.slices[row]
            for stretch in stretches.get(turn.name, ())
            if turn.category == "running" and turn.start < stretch.end and stretch.start < turn.end
        ]
        if parts:
            starts, ends = zip(*parts, strict=True)
            axes.hlines([place + _BAR / 2] * len(parts), starts, ends, "black", lw=1.6, zorder=3)


def _layers(slices: Sequence[Slice]) -> dict[str, list[Slice]]:
    """By category, from the bottom up: other activities interrupt a G's turn."""
    layers: dict[str, list[Slice]] = {category: [] for category in _COLOURS}
    for each in slices:
        layers[each.category].append(each)
    return {category: found for category, found in layers.items() if found}


def _draw_bars(axes: Axes, trace: Trace, rows: Sequence[str], size: float) -> None:
    span = trace.end - trace.start
    for place, row in enumerate(rows):
        band = (place - _BAR / 2, _BAR)
        if row.startswith("P "):
            axes.broken_barh([(trace.start / size, span / size)], band, fc=_COLOURS["idle"])
        for category, slices in _layers(trace.slices[row]).items():
            bars = [(each.start / size, (each.end - each.start) / size) for each in slices]
            axes.broken_barh(bars, band, fc=_COLOURS[category], lw=0)
            if category in ("running", "holding", "call", "critical"):
                _name_bars(axes, trace, row, place, slices, size)


def _name_bars(
    axes: Axes, trace: Trace, row: str, place: int, slices: Sequence[Slice], size: float
) -> None:
    inches = _PLOT_WIDTH / (trace.end - trace.start)
    for each in slices:
        # Sets it apart from a neighbour of the same colour.
        if (each.end - each.start) * inches > 0.02:
            axes.vlines(each.end / size, place - _BAR / 2, place + _BAR / 2, "white", lw=0.5)
        name = each.name.removeprefix("call of ")
        if (each.end - each.start) * inches > 0.1:
            start, end = _widest_bare_part(each, trace, row)
            if (end - start) * inches > text.width(name):
                ink, middle = ink_on(_COLOURS[each.category]), (start + end) / 2 / size
                axes.text(middle, place, name, ha="center", va="center_baseline", color=ink)


def _widest_bare_part(bar: Slice, trace: Trace, row: str) -> tuple[float, float]:
    inner = [s for s in trace.slices[row] if s != bar and bar.start <= s.start and s.end <= bar.end]
    starts = [max(time, trace.start) for time in (bar.start, *(each.end for each in inner))]
    ends = [min(time, trace.end) for time in (*(each.start for each in inner), bar.end)]
    return max(zip(starts, ends, strict=True), key=lambda part: part[1] - part[0])


def _draw_mixed(axes: Axes, trace: Trace, rows: Sequence[str], size: float) -> None:
    count = _COLUMNS * _INSTANTS
    # Jittered, since even steps would beat with a workload that repeats itself.
    steps = np.arange(count) + np.random.default_rng(0).random(count)
    instants = trace.start + steps / count * (trace.end - trace.start)
    image = np.stack([_colours_at(instants, row, trace.slices[row]) for row in rows])
    image = image.reshape(len(rows), _COLUMNS, _INSTANTS, 3).mean(axis=2)
    extent = (trace.start / size, trace.end / size, len(rows) - 0.5, -0.5)
    axes.imshow(image, extent=extent, aspect="auto", interpolation="none")
    if len(rows) <= _MOST_NAMED_ROWS:
        _name_bars(axes, trace, _CRITICAL_ROW, 0, trace.slices.get(_CRITICAL_ROW, ()), size)
        axes.hlines(np.arange(len(rows) + 1) - 0.5, *extent[:2], color="white", lw=3)


def _colours_at(
    instants: NDArray[np.float64], row: str, slices: Sequence[Slice]
) -> NDArray[np.float32]:
    colours = np.empty((len(instants), 3), np.float32)
    colours[:] = to_rgb(_COLOURS["idle"] if row.startswith("P ") else "white")
    for category, layer in _layers(slices).items():
        starts, ends = np.array([each[:2] for each in layer]).T
        latest = np.searchsorted(starts, instants, side="right") - 1
        colours[(latest >= 0) & (instants < ends[latest])] = to_rgb(_COLOURS[category])
    return colours


def _draw_arrows(axes: Axes, trace: Trace, rows: Sequence[str], size: float) -> dict[str, Artist]:
    """Returns their entries for the legend."""
    places = {row: place for place, row in enumerate(rows)}
    arrows = [
        a for a in trace.arrows if a.name in _ARROWS and {a.source, a.target} <= places.keys()
    ]
    keys: dict[str, Artist] = {}
    for arrow in arrows if len(arrows) <= _MOST_ARROWS else []:
        source, target = places[arrow.source], places[arrow.target]
        # It begins at the edge of its row, clear of the label there.
        tail = (arrow.start / size, source + _BAR / 2 * ((target > source) - (target < source)))
        head = (arrow.end / size, target)
        look: dict[str, Any] = {"color": "black", "lw": 0.7, "ls": _ARROWS[arrow.name]}
        shape: dict[str, Any] = {
            "arrowstyle": "-|>",
            "mutation_scale": 5,
            "shrinkA": 0,
            "shrinkB": 0,
            "zorder": 4,
        }
        axes.add_patch(FancyArrowPatch(tail, head, **look, **shape))
        keys[arrow.name] = Line2D([], [], **look)
    return keys


def _draw_queues(axes: Axes, trace: Trace, size: float) -> None:
    for kind, (label, dashes) in _QUEUES.items():
        times, total = queued(trace, kind)
        if total.any():
            axes.step(times / size, total, where="post", color="0.2", dashes=dashes, label=label)
    axes.set_ylabel("Queued Gs")
    axes.set_ylim(0, 1.1 * max(axes.dataLim.y1, 1))
    axes.locator_params("y", integer=True, nbins=4)
    if axes.lines:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2)


def queued(trace: Trace, kind: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The times at which the sum over all queues of a kind changes, and that sum."""
    changes = [np.array([[trace.start, 0], [trace.end, 0]])]
    for name, lengths in trace.lengths.items():
        if name.startswith(f"{kind} "):
            times, values = np.array(lengths).T
            changes.append(np.column_stack([times, np.diff(values, prepend=0)]))
    times, steps = np.concatenate(changes).T
    times, moment = np.unique(times, return_inverse=True)
    shown = (trace.start <= times) & (times <= trace.end)
    return times[shown], np.bincount(moment, steps).cumsum()[shown]
