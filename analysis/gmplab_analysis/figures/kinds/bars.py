"""A bar for each point, in groups along an axis. They lie down if their text needs the room."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from matplotlib.artist import Artist
from matplotlib.patches import Patch
from matplotlib.text import Annotation

from ...design.axes import Design
from ...design.figure_specs import Figure
from ...measures.formatting import brief
from ...measures.naming import axis_name
from ...measures.readings import Reading
from ...records.grouping import positions
from ...values import Json
from ..drawing import sizes, symbols, text
from ..drawing.looks import Look
from ..drawing.panel import Frame, Mark, Panel
from ..drawing.scale import Scale

_BARS_IN_A_COLUMN = 14
# More bars than this stay upright without their numbers, since lying they would fill a page.
_MOST_BARS_LAID_DOWN = 24
# The share of a group's room that its bars fill.
_FILLED = 0.84
# Of lying bars: their thickness in inches, and the share of the width that their names may take.
_THICKNESS = 0.135
_NAME_SHARE = 0.42
# In points, to a label: from the end of an interval, and past a cross.
_LABEL_OFFSET = 2
_CROSS_OFFSET = 11


@dataclass(frozen=True)
class Bar:
    mark: Mark
    # In groups from the first, or if it lies in bars from the top.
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
        return self.label_of(mark.x if self.figure.x else mark.series)

    def look_of(self, mark: Mark, looks: Mapping[str, Look]) -> Look:
        return looks[mark.series]

    def fill_of(self, mark: Mark, looks: Mapping[str, Look]) -> Json:
        return self.look_of(mark, looks).bar

    def number(self, reading: Reading, scale: Scale) -> str:
        assert reading.estimate
        return brief(scale(reading.estimate.value))

    def origin(self, scale: Scale) -> float:
        """Where the bars start."""
        return 0

    def y_scale(self, values: Sequence[float]) -> Scale:
        # The length of a bar means nothing on a logarithmic axis, so only a study can ask for that.
        return Scale.of(self.unit, values, self.figure.log_y or False, self.y_bounds)

    @property
    def y_axis(self) -> Literal["x", "y"]:
        return "x" if self._lying else "y"

    @property
    def wide(self) -> bool:
        return not self.figure.horizontal and len(self.drawn) > _BARS_IN_A_COLUMN

    def lies(self, inches: float) -> bool:
        if self.figure.horizontal is not None:
            return self.figure.horizontal
        if not text.fits_under(self._groups, self._room_of_group(inches)):
            return True
        # A number that stands on end is hard to read.
        crowded = not self._numbers_fit_upright(inches, self.y_scale(self.values()))
        return crowded and self.figure.numbers and len(self.drawn) <= _MOST_BARS_LAID_DOWN

    def height(self, inches: float) -> float:
        if not self.lies(inches):
            return super().height(inches)
        label = text.wrap(self.y_label + " (unit)", self._lying_room(inches))
        below = sizes.margin_below() + (text.line_count(label) - 1) * sizes.line_height()
        return sum(self._lying_depths(inches)) * _THICKNESS * sizes.text_scale() + below

    def legend(self, looks: Mapping[str, Look]) -> dict[str, Artist]:
        named = self.drawn if self.figure.x else []
        patches = {self.label_of(mark.series): Patch(**looks[mark.series].bar) for mark in named}
        return patches | self.reference_legend()

    def draw(self, frame: Frame) -> None:
        axes, scale = frame.axes, frame.scale
        self._lying = lying = self.lies(frame.inches)
        self._lay_out(frame, scale)
        origin = self.origin(scale)
        for bar in self._bars(frame.inches):
            reading, at = bar.mark.reading, bar.position
            if not (found := reading.estimate):
                edge = axes.get_yaxis_transform() if lying else axes.get_xaxis_transform()
                symbols.crosses(axes, [self._point(at, 0.025)], "black", edge)
                continue
            fill = self.fill_of(bar.mark, frame.looks)
            length = scale(found.value) - origin
            (axes.barh if lying else axes.bar)(
                at, length, 1 if lying else self._step, origin, **fill
            )
            span = scale(found.low), scale(found.high)
            (axes.hlines if lying else axes.vlines)(at, *span, "black", lw=0.8, zorder=3)
        for name, level in self.levels.items():
            self.rule(frame, scale(level), **self.reference_style(name))
        if scale.logarithmic and not origin:
            # Such an axis has no zero, and the shortest bar must still show.
            axes.update_datalim([self._point(0, scale(min(frame.values)) / 2)])
        axes.use_sticky_edges = not origin
        axes.autoscale_view()
        self._leave_room_for_labels(frame, self._lying_room(frame.inches) if lying else frame.tall)

    def adjust_limits(self, frame: Frame) -> None:
        box = frame.axes.bbox
        pixels = box.width if self._lying else box.height
        self._leave_room_for_labels(frame, pixels / frame.axes.figure.dpi)

    def finish(self, frame: Frame) -> None:
        """Each bar gets its number if there is room, and its dagger or the cause of its absence."""
        axes, scale, numbered = frame.axes, frame.scale, self._numbered(frame)
        floor, ceiling = axes.get_xlim() if self._lying else axes.get_ylim()
        for bar in self._bars(frame.inches):
            reading, found = bar.mark.reading, bar.mark.reading.estimate
            if not found:
                cause = self._label_at(frame, bar, floor, reading.missing, _CROSS_OFFSET)
                cause.set_rotation(0 if self._lying else 90)
                text.place_clear(cause, [cause.xyann], axes.bbox.padded(5), [])
            elif words := self._words_of(reading, scale, numbered=numbered):
                end = min(max(scale(found.high), self.origin(scale), floor), ceiling)
                label = self._label_at(frame, bar, end, words, _LABEL_OFFSET)
                if not self.y_bounds.holds(found.high) and end == ceiling:
                    # The study's limit cuts the bar, so the label goes inside it.
                    label.xyann = self._point(0, -_LABEL_OFFSET)
                    label.set(**{"ha": "right"} if self._lying else {"va": "top"}, zorder=3.5)

    def _words_of(self, reading: Reading, scale: Scale, *, numbered: bool = True) -> str:
        return self.number(reading, scale) * numbered + symbols.DAGGER * bool(reading.doubts)

    def _label_at(self, frame: Frame, bar: Bar, end: float, words: str, offset: int) -> Annotation:
        return frame.axes.annotate(
            words,
            self._point(bar.position, end),
            self._point(0, offset),
            textcoords="offset points",
            ha="left" if self._lying else "center",
            va="center_baseline" if self._lying else "bottom",
            # It hides a line that would strike it through, but is too tight to hide a neighbour.
            bbox={"fc": "white", "lw": 0, "pad": -1},
            zorder=2.5,
            annotation_clip=False,
        )

    def rule(self, frame: Frame, value: float, **style: Any) -> None:
        """A line across all the bars."""
        (frame.axes.axvline if self._lying else frame.axes.axhline)(value, **style)
        frame.axes.update_datalim([self._point(0, value)])

    def _lay_out(self, frame: Frame, scale: Scale) -> None:
        axes = frame.axes
        if self._lying:
            scale.apply(axes.xaxis, self.y_label, self._lying_room(frame.inches))
            axes.set_yticks(self._lying_middles(frame.inches), self._lying_names(frame.inches))
            axes.set_ylim(sum(self._lying_depths(frame.inches)), 0)
            axes.set_ylabel(text.wrap(self._group_label, frame.tall))
            axes.grid(False, axis="y")
            axes.grid(True, axis="x")
        else:
            scale.apply(axes.yaxis, self.y_label, frame.tall + 0.1)
            text.name_ticks(axes, self._groups, self._room_of_group(frame.inches))
            axes.set_xlim(-0.5, max(len(self._groups), 1) - 0.5)
            axes.set_xlabel(text.wrap(self._group_label, frame.inches - sizes.margin_left()))
        axes.tick_params(axis="y" if self._lying else "x", length=0)

    def _leave_room_for_labels(self, frame: Frame, length: float) -> None:
        """`length` is that of the measure's axis, in inches."""
        axes, scale = frame.axes, frame.scale
        ends = [scale(found.high) for mark in self.drawn if (found := mark.reading.estimate)]
        if not ends:
            return
        needed = (self._label_width(scale) if self._lying else sizes.line_height()) + 0.05
        axis = axes.xaxis if self._lying else axes.yaxis
        forward = axis.get_transform()
        low, high, end = forward.transform(
            [*axis.get_view_interval(), max(*ends, self.origin(scale))]
        )
        high = max(high, end + (end - low) * needed / max(length - needed, needed))
        limits = forward.inverted().transform([low, high])
        (axes.set_xlim if self._lying else axes.set_ylim)(*limits)

    def _numbered(self, frame: Frame) -> bool:
        if not self._lying:
            return self.figure.numbers and self._numbers_fit_upright(frame.inches, frame.scale)
        # A height that the study gives can squeeze the bars.
        thickness = frame.tall / sum(self._lying_depths(frame.inches))
        return self.figure.numbers and thickness >= 0.75 * sizes.line_height()

    def _numbers_fit_upright(self, inches: float, scale: Scale) -> bool:
        room = (inches - sizes.margin_left()) / max(len(self._groups), 1)
        room *= self._step if len(self._members) > 1 else 1
        return room >= self._label_width(scale) + text.GAP / 2

    def _label_width(self, scale: Scale) -> float:
        readings = (mark.reading for mark in self.drawn if mark.reading.estimate)
        return max((text.width(self._words_of(each, scale)) for each in readings), default=0)

    def _point(self, position: float, value: float) -> tuple[float, float]:
        return (value, position) if self._lying else (position, value)

    @property
    def _group_label(self) -> str:
        """Names speak for themselves, and numbers do not."""
        if self.figure.x_label is not None or not positions(self._groups):
            return self.figure.x_label or ""
        return self.x_label or axis_name(self.figure.series or "")

    @cached_property
    def _groups(self) -> list[str]:
        ranked = sorted(self.drawn, key=lambda mark: self.rank(mark.x))
        return list(dict.fromkeys(map(self.group_of, ranked)))

    def _marks_in(self, group: str) -> list[Mark]:
        return [mark for mark in self.drawn if self.group_of(mark) == group]

    @cached_property
    def _members(self) -> list[str]:
        """The series within a group."""
        return list(dict.fromkeys(m.series for m in self.drawn if self.figure.x)) or [""]

    @property
    def _step(self) -> float:
        """The width of an upright bar, in groups."""
        return _FILLED / len(self._members) if len(self._members) > 1 else 0.7

    def _bars(self, inches: float) -> list[Bar]:
        """Upright, a series has the same place in each group. Lying, the groups are closed up."""
        if self._lying:
            groups = zip(
                map(self._marks_in, self._groups), self._lying_middles(inches), strict=True
            )
            return [
                Bar(mark, middle + place - (len(marks) - 1) / 2)
                for marks, middle in groups
                for place, mark in enumerate(marks)
            ]
        middle = (len(self._members) - 1) / 2
        offsets = {name: (place - middle) * self._step for place, name in enumerate(self._members)}
        return [
            Bar(mark, self._groups.index(self.group_of(mark)) + offsets.get(mark.series, 0))
            for mark in self.drawn
        ]

    def _room_of_group(self, inches: float) -> float:
        return (inches - sizes.margin_left() - 0.1) / max(len(self._groups), 1) - text.GAP

    def _lying_depths(self, inches: float) -> list[float]:
        """The room that each group takes, in bars: for those or for its name, and for a gap."""
        gap = 0.7 if len(self._members) > 1 else 0.3
        named = zip(self._groups, self._lying_names(inches), strict=True)
        return [max(len(self._marks_in(x)), text.line_count(name)) + gap for x, name in named]

    def _lying_middles(self, inches: float) -> list[float]:
        depths = self._lying_depths(inches)
        return [end - depth / 2 for end, depth in zip(accumulate(depths), depths, strict=True)]

    def _lying_names(self, inches: float) -> list[str]:
        return [text.wrap(name, _NAME_SHARE * inches) for name in self._groups]

    def _lying_room(self, inches: float) -> float:
        return inches - max(map(text.width, self._lying_names(inches)), default=0) - 0.3
