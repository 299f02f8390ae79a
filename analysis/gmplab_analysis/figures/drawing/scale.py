"""A numeric axis: its unit, whether it is logarithmic, and its ticks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullFormatter, NullLocator

from ...measures.measure import show_unit
from .bounds import Bounds
from .sizes import text_scale
from .text import wrap

# Values that span more than this factor get a logarithmic axis, unless the study says otherwise.
_LOG_SPAN = 30
_NO_BOUNDS = Bounds()


@dataclass(frozen=True)
class Scale:
    unit: str
    size: float
    logarithmic: bool
    bounds: Bounds = _NO_BOUNDS

    @classmethod
    def of(
        cls,
        unit: str,
        values: Sequence[float],
        logarithmic: bool | None,
        bounds: Bounds = _NO_BOUNDS,
    ) -> Self:
        """It is never logarithmic with a zero, which it would hide, or with only one value."""
        values = bounds.shown(values)
        if not values or min(values) <= 0 or math.isclose(min(values), max(values)):
            logarithmic = False
        elif logarithmic is None:
            logarithmic = unit != "_share" and max(values) / min(values) > _LOG_SPAN
        typical = math.sqrt(min(values) * max(values)) if logarithmic else max(values, default=0)
        return cls(*show_unit(unit, typical), logarithmic, bounds)

    def __call__(self, value: float) -> float:
        return value / self.size

    def name(self, label: str) -> str:
        return f"{label} ({self.unit})" if self.unit else label

    def apply(self, axis: Axis, label: str, room: float) -> None:
        """`room` is the axis's length in inches."""
        upright = axis is axis.axes.yaxis
        if self.logarithmic:
            (axis.axes.set_yscale if upright else axis.axes.set_xscale)("log")
        step = text_scale() * (0.22 if upright else 0.4)
        self.set_ticks(axis, max(3, min(6 if upright else 7, int(room / step))))
        axis.set_label_text(wrap(self.name(label), room))

    def set_ticks(self, axis: Axis, most: int) -> None:
        # The default ticks change with the panel's size, after their room has been measured.
        axis.set_major_locator(_RoundLogLocator(most) if self.logarithmic else _round_steps(most))
        axis.set_major_formatter(_TickFormatter())
        axis.set_minor_formatter(NullFormatter())

    def impose_bounds(self, axis: Axis) -> None:
        """Gives the axis the study's ticks and limits, once all is drawn."""
        if self.bounds.ticks:
            axis.set_ticks([*map(self, self.bounds.ticks)])
            axis.set_major_formatter(_TickFormatter())
            axis.set_minor_locator(NullLocator())
        if self.bounds.low is None and self.bounds.high is None:
            return
        low, high = axis.get_view_interval()
        low = low if self.bounds.low is None else self(self.bounds.low)
        high = high if self.bounds.high is None else self(self.bounds.high)
        # One limit alone may lie beyond all the data.
        if low >= high and self.bounds.high is None:
            high = low + (abs(low) or 1)
        elif low >= high:
            low = high - (abs(high) or 1) / 2
        (axis.axes.set_ylim if axis is axis.axes.yaxis else axis.axes.set_xlim)(low, high)


class _TickFormatter(Formatter):
    def __call__(self, value: float, pos: int | None = None) -> str:
        assert self.axis
        return tick(value, self.axis.get_view_interval()[1])


def tick(value: float, highest: float) -> str:
    if abs(value) >= 1000 and highest >= 10_000:
        power = min(int(math.log10(abs(value))) // 3, 4)
        return f"{value / 1000**power:.6g}{' kMGT'[power]}"
    return f"{value:.6g}".replace("e-0", "e-")


def _round_steps(most: int) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10])


class _RoundLogLocator(LogLocator):
    """Powers of ten, with round numbers between them where there would be too few."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        subs = (1, 2, 5) if 3 * math.log10(vmax / vmin) <= self._most + 2 else (1,)
        ticks = LogLocator(subs=subs, numticks=12).tick_values(vmin, vmax)
        if vmax < 10 * vmin and sum(vmin <= each <= vmax for each in ticks) < 3:
            return [each for each in _round_steps(self._most).tick_values(vmin, vmax) if each > 0]
        return ticks
