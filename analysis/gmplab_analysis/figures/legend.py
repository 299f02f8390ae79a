"""A figure's one legend: how much room it takes, and where it goes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from ..design.figure_specs import LegendPlace
from .drawing import sizes, text

# In inches.
_HANDLE = 0.39
_GAP = 0.03
# A legend on the right takes no more than this share of the width.
_SHARE_ON_THE_RIGHT = 0.35


class Legend:
    def __init__(self, entries: Mapping[str, Artist], place: LegendPlace, width: float) -> None:
        """`width` is the figure's, in inches."""
        self._place, self._handle = place, _HANDLE * sizes.text_scale()
        self._room = width * _SHARE_ON_THE_RIGHT if place == "right" else width - 2 * _GAP
        self._keys = [] if place == "none" else list(entries.values())
        longest = max(self._room - self._handle, 0.5)
        self._names = [text.wrap(name, longest) for name in entries] if self._keys else []

    def room_at(self, side: LegendPlace) -> float:
        """The inches that the panels must leave free on that side."""
        if side != self._place or not self._keys:
            return 0
        if side == "right":
            return max(map(text.width, self._names)) + self._handle
        return self._shape()[1] * (sizes.line_height() + 0.015) + _GAP

    def add_to(self, figure: Figure, bottom: float, top: float) -> None:
        """`bottom` and `top` are the panels' edges, in inches from the foot of the figure."""
        if not self._keys:
            return
        width, keys, names = figure.get_figwidth(), self._keys, self._names
        inches: dict[str, Any] = {"bbox_transform": figure.dpi_scale_trans}
        if self._place in ("top", "bottom"):
            edge = top + self.room_at("top") if self._place == "top" else bottom
            inches |= {"bbox_to_anchor": (width / 2, edge - _GAP), "ncols": self._shape()[0]}
            figure.legend(keys, names, loc="upper center", **inches)
        elif self._place == "right":
            middle = (bottom + top + sizes.margin_below()) / 2
            inches["bbox_to_anchor"] = (width - _GAP, middle)
            figure.legend(keys, names, loc="center right", **inches)
        else:
            inside: dict[str, Any] = {"loc": self._place, "borderaxespad": 0.4}
            figure.axes[0].legend(keys, names, **inside)

    def _shape(self) -> tuple[int, int]:
        """The columns and the lines of the shortest legend that fits. It fills column by column."""
        for rows in range(1, len(self._names) + 1):
            columns = math.ceil(len(self._names) / rows)
            parts = np.array_split(np.array(self._names, dtype=object), columns)
            needed = sum(max(map(text.width, part)) + self._handle for part in parts)
            if columns == 1 or needed <= self._room + 0.1:
                return columns, max(sum(map(text.line_count, part)) for part in parts)
        return 1, 0
