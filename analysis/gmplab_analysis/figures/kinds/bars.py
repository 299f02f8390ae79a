"""A bar for each point, in groups along an axis. They lie down if their names need the room."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from matplotlib.artist import Artist
from matplotlib.patches import Patch

from ...design.axes import Design
from ...design.figure_specs import Figure
from ...measures.formatting import brief
from ...measures.readings import Reading
from ...records.grouping import positions
from ...values import show_label
from ..drawing import symbols, text
from ..drawing.panel import MARGIN_BELOW, MARGIN_LEFT, PLOT_HEIGHT, Frame, Mark, Panel
from ..drawing.scale import Scale
from ..drawing.style import LINE_HEIGHT, Look

_BARS_IN_A_COLUMN = 14
# The share of a group's room that its bars fill.
_FILLED = 0.84
# Of lying bars: their thickness in inches, and the share of the width that their names may take.
_THICKNESS = 0.15
_NAME_SHARE = 0.42
# In points, to a label: from the end of an interval, past a ring, and past a cross.
_LABEL_OFFSET = 2
_RING_OFFSET = 5
_CROSS_OFFSET = 11


@dataclass(frozen=True)
class Bar:
    mark: Mark
    # In groups, from the first.
    position: float


class Bars(Panel):
    # Whether they are drawn lying. Known once the panel has a width.
    _lying = False

    @classmethod
    def complete(cls, study: Design, figure: Figure) -> Figure:
        """With no other series, names along x are the series, and so keep their colours."""
        figure = super().complete(study, figure)
        if figure.series or not figure.x:
            return figure
        if figure.kind == "bars" and positions(study.labels(figure.x)):
            return figure
        return figure.model_copy(update={"x": None, "series": figure.x})

    @cached_property
    def drawn(self) -> list[Mark]:
        return self.marks

    def group_of(self, mark: Mark) -> str:
        return show_label(mark.x) if self.figure.x else mark.series

    def look_of(self, mark: Mark, looks: Mapping[str, Look]) -> Look:
        return looks[mark.series]

    def number(self, reading: Reading, scale: Scale) -> str:
        assert reading.estimate
        return brief(scale(reading.estimate.value))

    def origin(self, scale: Scale) -> float:
        """Where the bars start."""
        return 0

    def y_scale(self, frame: Frame) -> Scale:
        # The length of a bar means nothing on a logarithmic axis, so only a study can ask for that.
        return Scale.of(self.unit, frame.values, self.figure.log_y or False)

    @property
    def y_axis(self) -> Literal["x", "y"]:
        return "x" if self._lying else "y"

    @property
    def wide(self) -> bool:
        return not self.figure.horizontal and len(self.drawn) > _BARS_IN_A_COLUMN

    def lies(self, inches: float) -> bool:
        if self.figure.horizontal is not None:
            return self.figure.horizontal
        return not text.fits_under(self._groups, self._room_of_group(inches))

    def height(self, inches: float) -> float:
        if not self.lies(inches):
            return super().height(inches)
        lines = max(map(text.line_count, self._lying_names(inches)), default=1)
        group = max(len(self._members) * _THICKNESS / _FILLED, lines * LINE_HEIGHT + 0.04)
        label = text.wrap(self.y_label + " (unit)", self._lying_room(inches))
        return len(self._groups) * group + MARGIN_BELOW + (text.line_count(label) - 1) * LINE_HEIGHT

    def legend(self, looks: Mapping[str, Look]) -> dict[str, Artist]:
        named = self.drawn if self.figure.x else []
        return {m.series: Patch(**looks[m.series].bar) for m in named} | self.reference_legend()

    def draw(self, frame: Frame) -> None:
        axes, scale = frame.axes, self.y_scale(frame)
        self._lying = lying = self.lies(frame.inches)
        self._lay_out(frame, scale)
        origin = self.origin(scale)
        for bar in self._bars:
            reading, at = bar.mark.reading, bar.position
            if not (found := reading.estimate):
                edge = axes.get_yaxis_transform() if lying else axes.get_xaxis_transform()
                symbols.crosses(axes, [self._point(at, 0.025)], "black", edge)
                continue
            look = self.look_of(bar.mark, frame.looks)
            length = scale(found.value) - origin
            (axes.barh if lying else axes.bar)(at, length, self._step, origin, **look.bar)
            span = scale(found.low), scale(found.high)
            (axes.hlines if lying else axes.vlines)(at, *span, "black", lw=0.8, zorder=3)
            symbols.rings(axes, [self._point(at, scale(found.value))] if reading.doubts else [])
        for name, level in self.levels.items():
            self.rule(frame, scale(level), **self.reference_style(name))
        if scale.logarithmic and not origin:
            # Such an axis has no zero, and the shortest bar must still show.
            axes.update_datalim([self._point(0, scale(min(frame.values)) / 2)])
        axes.use_sticky_edges = not origin
        axes.autoscale_view()
        self._leave_room_for_labels(frame, self._lying_room(frame.inches) if lying else PLOT_HEIGHT)

    def adjust_limits(self, frame: Frame) -> None:
        box = frame.axes.bbox
        pixels = box.width if self._lying else box.height
        self._leave_room_for_labels(frame, pixels / frame.axes.figure.dpi)

    def finish(self, frame: Frame) -> None:
        """Each bar gets its number, or its cause if it is missing, unless they would all touch."""
        scale, turned = self.y_scale(frame), self._labels_turned(frame)
        if turned is None:
            return
        axes = frame.axes
        floor = (axes.get_xlim() if self._lying else axes.get_ylim())[0]
        for bar in self._bars:
            reading, found = bar.mark.reading, bar.mark.reading.estimate
            end = max(scale(found.high), self.origin(scale)) if found else floor
            offset = _RING_OFFSET if reading.doubts else _LABEL_OFFSET
            label = axes.annotate(
                self.number(reading, scale) if found else reading.missing,
                self._point(bar.position, end),
                self._point(0, offset if found else _CROSS_OFFSET),
                textcoords="offset points",
                ha="left" if self._lying else "center",
                va="center_baseline" if self._lying else "bottom",
                rotation=90 if turned or not (found or self._lying) else 0,
                # It hides a line that would strike it through.
                bbox={"fc": "white", "lw": 0, "pad": 0},
                zorder=2.5,
                annotation_clip=False,
            )
            if not found:
                text.place_clear(label, [label.xyann], axes.bbox.padded(5), [])

    def rule(self, frame: Frame, value: float, **style: Any) -> None:
        """A line across all the bars."""
        (frame.axes.axvline if self._lying else frame.axes.axhline)(value, **style)
        frame.axes.update_datalim([self._point(0, value)])

    def _lay_out(self, frame: Frame, scale: Scale) -> None:
        axes, places = frame.axes, range(len(self._groups))
        last = max(len(places), 1) - 0.5
        if self._lying:
            scale.apply(axes.xaxis, self.y_label, self._lying_room(frame.inches))
            axes.set_yticks(places, self._lying_names(frame.inches))
            axes.set_ylim(last, -0.5)
            axes.set_ylabel(text.wrap(self._group_label, self.height(frame.inches) - MARGIN_BELOW))
            axes.grid(False, axis="y")
            axes.grid(True, axis="x")
        else:
            scale.apply(axes.yaxis, self.y_label, PLOT_HEIGHT + 0.1)
            text.name_ticks(axes, self._groups, self._room_of_group(frame.inches))
            axes.set_xlim(-0.5, last)
            axes.set_xlabel(text.wrap(self._group_label, frame.inches - MARGIN_LEFT))
        axes.tick_params(axis="y" if self._lying else "x", length=0)

    def _leave_room_for_labels(self, frame: Frame, length: float) -> None:
        """`length` is that of the measure's axis, in inches."""
        turned, axes, scale = self._labels_turned(frame), frame.axes, self.y_scale(frame)
        ends = [scale(found.high) for mark in self.drawn if (found := mark.reading.estimate)]
        if turned is None or not ends:
            return
        needed = (self._label_width(frame) if turned or self._lying else LINE_HEIGHT) + 0.09
        axis = axes.xaxis if self._lying else axes.yaxis
        forward = axis.get_transform()
        low, high, end = forward.transform(
            [*axis.get_view_interval(), max(*ends, self.origin(scale))]
        )
        high = max(high, end + (end - low) * needed / max(length - needed, needed))
        limits = forward.inverted().transform([low, high])
        (axes.set_xlim if self._lying else axes.set_ylim)(*limits)

    def _labels_turned(self, frame: Frame) -> bool | None:
        """Whether the numbers must stand on end. None if even that leaves them no room."""
        room = (frame.inches - MARGIN_LEFT) / max(len(self._groups), 1)
        room *= self._step if len(self._members) > 1 else 1
        if self._lying or room >= self._label_width(frame) + text.GAP:
            return False
        return True if room >= 0.125 else None

    def _label_width(self, frame: Frame) -> float:
        scale, readings = self.y_scale(frame), (mark.reading for mark in self.drawn)
        return max((text.width(self.number(x, scale)) for x in readings if x.estimate), default=0)

    def _point(self, position: float, value: float) -> tuple[float, float]:
        return (value, position) if self._lying else (position, value)

    @property
    def _group_label(self) -> str:
        """Names speak for themselves, and numbers do not."""
        if self.figure.x_label is not None or not positions(self._groups):
            return self.figure.x_label or ""
        return self.x_label or self.figure.series or ""

    @cached_property
    def _groups(self) -> list[str]:
        return list(dict.fromkeys(map(self.group_of, self.drawn)))

    @cached_property
    def _members(self) -> list[str]:
        """The series within a group."""
        return list(dict.fromkeys(m.series for m in self.drawn if self.figure.x)) or [""]

    @property
    def _step(self) -> float:
        return _FILLED / len(self._members) if len(self._members) > 1 or self._lying else 0.7

    @property
    def _bars(self) -> list[Bar]:
        middle = (len(self._members) - 1) / 2
        offsets = {name: (place - middle) * self._step for place, name in enumerate(self._members)}
        return [
            Bar(mark, self._groups.index(self.group_of(mark)) + offsets.get(mark.series, 0))
            for mark in self.drawn
        ]

    def _room_of_group(self, inches: float) -> float:
        return (inches - MARGIN_LEFT - 0.1) / max(len(self._groups), 1) - text.GAP

    def _lying_names(self, inches: float) -> list[str]:
        return [text.wrap(name, _NAME_SHARE * inches) for name in self._groups]

    def _lying_room(self, inches: float) -> float:
        return inches - max(map(text.width, self._lying_names(inches)), default=0) - 0.3
