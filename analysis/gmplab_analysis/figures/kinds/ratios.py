"""Bars against a baseline, which is the line at 1."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Self

from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from ...measures.formatting import brief_ratio, explain_brackets
from ...measures.readings import Reading
from ...values import Json
from ..drawing.panel import Frame, Mark
from ..drawing.scale import Scale
from ..drawing.style import Look
from .bars import Bars


class Ratios(Bars):
    @property
    def relative(self) -> bool:
        return True

    @cached_property
    def drawn(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.series != self.baseline] or self.marks

    def values(self) -> list[float]:
        return [*super().values(), 1]

    def rows(self) -> Iterator[Json]:
        for mark in self.marks:
            outcome = (
                "baseline" if mark.series == self.baseline else mark.reading.verdict(self.among)
            )
            yield self.row(mark, verdict=outcome)

    def number(self, reading: Reading, scale: Scale) -> str:
        return brief_ratio(reading, self.among)

    def method(self, panels: Sequence[Self]) -> str:
        ratios = (mark.reading for panel in panels for mark in panel.drawn)
        return super().method(panels) + explain_brackets(ratios, self.among)

    def origin(self, scale: Scale) -> float:
        # A logarithmic axis has no zero to start from, and a ratio's natural origin is 1.
        return 1 if scale.logarithmic else 0

    def y_scale(self, frame: Frame) -> Scale:
        return Scale.of("", frame.values, self.figure.log_y)

    def legend(self, looks: Mapping[str, Look]) -> dict[str, Artist]:
        return {self.baseline: Line2D([], [], color=self._colour(looks)), **super().legend(looks)}

    def draw(self, frame: Frame) -> None:
        super().draw(frame)
        self.rule(frame, 1, color=self._colour(frame.looks), zorder=1.5)

    def _colour(self, looks: Mapping[str, Look]) -> str:
        return looks[self.baseline].colour if self.baseline in looks else "black"
