"""Each series' colour, marker, dashes and hatch, which tell it from the others even in grey."""

import itertools
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb
from matplotlib.typing import ColorType

from ...design.figure_specs import LineKind, Marker, SeriesLook

# What a P can be doing, in the order in which a time split stacks them. Neighbours differ in
# lightness, so that the stack reads in grey.
STATE_COLOURS = {
    "running": "#0072B2",
    "scheduling": "#8FCBEE",
    "searching": "#E69F00",
    "lock_wait": "#B23A00",
    "blocked": "#DDA0C4",
    "collector": "#008660",
    "throttled": "#3A3A3A",
    "idle": "#EBEBEB",
}


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    dashes: tuple[float, ...]
    hatch: str
    # A hollow marker leaves room inside for those of this many other series at the same place.
    hollow: int = 0

    @property
    def marker_size(self) -> float:
        """In points."""
        if self.hollow:
            return 3 + 2.5 * self.hollow
        return 3.5 if self.marker in "os^vD" else 4.5

    def line(self, **changes: object) -> dict[str, Any]:
        own = {"color": self.colour, "marker": self.marker, "dashes": self.dashes}
        outline = {"mfc": "none", "mew": 0.8} if self.hollow else {}
        return {**own, "ms": self.marker_size, **outline, **changes}

    def points(self, **changes: object) -> dict[str, Any]:
        """Markers alone. Dashes would overrule a line style of "none"."""
        return self.line(lw=0, **changes)

    @property
    def bar(self) -> dict[str, Any]:
        """Its fill is a tint, on which a black interval shows."""
        tint = tuple(0.55 * part + 0.45 for part in to_rgb(self.colour))
        return {"fc": tint, "ec": self.colour, "lw": 0.6, "hatch": self.hatch}

    def changed_by(self, asked: SeriesLook) -> Self:
        return replace(
            self,
            colour=to_hex(asked.colour) if asked.colour else self.colour,
            marker=_MARKERS[asked.marker] if asked.marker else self.marker,
            dashes=_DASHES[asked.line] if asked.line else self.dashes,
        )


_MARKERS: dict[Marker, str] = {
    "circle": "o",
    "square": "s",
    "diamond": "D",
    "triangle": "^",
    "triangle-down": "v",
    "triangle-left": "<",
    "triangle-right": ">",
    "pentagon": "p",
    "hexagon": "h",
    "plus": "P",
    "star": "*",
}
_DASHES: dict[LineKind, tuple[float, ...]] = {
    "solid": (),
    "dashed": (4, 1.5),
    "dotted": (1, 1),
    "dash-dot": (5, 1.2, 1, 1.2),
}

# The first six colours are Okabe and Ito's and most others are Tol's, which stay apart for
# colour-blind readers.
_PRESETS = {
    "gmp": Look("#0072B2", "o", (), ""),
    "gm": Look("#D55E00", "s", (4, 1.5), "/////"),
    "global": Look("#E69F00", "^", (1, 1), ".....", hollow=1),
    "numa": Look("#009E73", "D", (5, 1.2, 1, 1.2), "\\" * 5, hollow=1),
    "partitioned": Look("#CC79A7", "v", (2.5, 2.5), "xxxxx"),
    "textbook": Look("#56B4E9", "s", (7, 1.5), "-----", hollow=1),
    "forkjoin": Look("#8C510A", "^", (3, 1, 1, 1, 1, 1), "|||||"),
    "tokio-like": Look("#999933", "o", (1, 2.5), "+++++", hollow=1),
    "shinjuku-like": Look("#882255", "D", (6, 3), "oooo"),
    "fast": Look("#444444", "*", (9, 1.2, 2, 1.2), "xxx"),
    "caladan-like": Look("#332288", "h", (2, 1), "///"),
    "persephone-like": Look("#EE3377", "p", (5, 1, 2.5, 1), "...", hollow=1),
    "eevdf": Look("#44AA99", "v", (8, 2.5), "\\" * 3, hollow=1),
    "beam-like": Look("#BB2222", "<", (1, 1, 1, 3), "---"),
    "cilk": Look("#AA4499", ">", (3, 3, 1, 3), "|||", hollow=1),
    "bwos": Look("#117733", "d", (6, 1, 1, 1, 1, 1), "+++"),
    "hybrid-aware": Look("#FF8866", "P", (3.5, 0.8), "ooo"),
}
# Each has a hue of its own.
_OTHER_COLOURS = (
    "#7B52C7",
    "#EE6677",
    "#228833",
    "#CCA300",
    "#22B5D8",
    "#994F00",
    "#222222",
)
# Colours that are nearer than this by `_distance` are taken for each other on a thin line.
_LEAST_DISTANCE = 0.6
_OTHER_MARKERS = ("P", "<", "X", ">", "p", "d", "h", "8")
_OTHER_DASHES = (
    (3, 1),
    (6, 1),
    (1.5, 1.5),
    (4, 1, 1.5, 1),
    (8, 2),
    (2, 1, 2, 3),
    (1, 1, 1, 3),
    (6, 1, 1, 1, 1, 1),
    (2, 0.7),
)
_OTHER_HATCHES = ("////", "....", "\\" * 4, "xxxx", "----", "||||", "++++", "oo", "////////", "OO")


def looks(series: Iterable[str], presets: Mapping[str, str] | None = None) -> dict[str, Look]:
    """A preset's look is fixed. `presets` has the preset of each series that is one renamed.

    Any other look follows from its name, and so is the same in every figure, unless its colour is
    too like that of a preset or of a name earlier in the alphabet. It then takes the next.
    """
    names = list(dict.fromkeys(series))
    chosen = {name: _PRESETS[name] for name in names if name in _PRESETS}
    for name, preset in (presets or {}).items():
        if preset in _PRESETS and _PRESETS[preset] not in chosen.values():
            chosen.setdefault(name, _PRESETS[preset])
    for name in sorted(set(names) - chosen.keys()):
        chosen[name] = _free_look(name, list(chosen.values()))
    return {name: chosen[name] for name in names}


def _free_look(name: str, taken: Sequence[Look]) -> Look:
    count, first = len(_OTHER_COLOURS), zlib.crc32(name.encode())
    # Each colour is used once before any comes back.
    rounds = (
        [_other(start + (first + step) % count) for step in range(count)]
        for start in itertools.count(step=count)
    )
    free = next(found for each in rounds if (found := [x for x in each if x not in taken]))

    def clearance(look: Look) -> float:
        return min([_LEAST_DISTANCE, *(_distance(look.colour, each.colour) for each in taken)])

    return max(free, key=clearance)


def _distance(one: str, other: str) -> float:
    """From 0 to 3. The eye tells greens apart best, and reds least well."""
    differences = np.subtract(to_rgb(one), to_rgb(other))
    return float(np.sqrt(np.dot(differences**2, (2, 4, 3))))


def graded_looks(series: Sequence[str]) -> dict[str, Look]:
    """For the values of a number, in rising order: from dark to light."""
    shades = colormaps["viridis"](np.linspace(0, 0.85, len(series)))
    return {
        name: replace(_other(slot), colour=to_hex(shade))
        for slot, (name, shade) in enumerate(zip(series, shades, strict=True))
    }


def _other(slot: int) -> Look:
    """The lists have unlike lengths, so that a colour comes back with another marker."""
    return Look(
        _OTHER_COLOURS[slot % len(_OTHER_COLOURS)],
        _OTHER_MARKERS[slot % len(_OTHER_MARKERS)],
        _OTHER_DASHES[slot % len(_OTHER_DASHES)],
        _OTHER_HATCHES[slot % len(_OTHER_HATCHES)],
    )


def ink_on(colour: ColorType) -> str:
    """Black or white, whichever reads better."""
    return "black" if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) > 0.48 else "white"
