"""Bars against a baseline, which is the line at 1."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Self

from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from ...measures.formatting import brief_ratio, differs, explain_undecided
from ...measures.readings import Reading
from ...values import Json
from ..drawing.looks import Look
from ..drawing.panel import Frame, Mark
from ..drawing.scale import Scale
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

    def fill_of(self, mark: Mark, looks: Mapping[str, Look]) -> Json:
        """A bar may have no room for its number, so it shows the verdict itself too."""
        fill = super().fill_of(mark, looks)
        return fill if differs(mark.reading, self.among) else fill | {"fc": "white"}

    def method(self, panels: Sequence[Self]) -> str:
        ratios = (mark.reading for panel in panels for mark in panel.drawn)
        return super().method(panels) + explain_undecided(
            ratios, self.among, "in brackets or with a white bar"
        )

    def origin(self, scale: Scale) -> float:
        # A logarithmic axis has no zero to start from, and a ratio's natural origin is 1.
        return 1 if scale.logarithmic else 0

    def y_scale(self, values: Sequence[float]) -> Scale:
        return Scale.of("", values, self.figure.log_y, self.y_bounds)

    def legend(self, looks: Mapping[str, Look]) -> dict[str, Artist]:
        line = Line2D([], [], color=self._colour(looks))
        return {self.label_of(self.baseline): line, **super().legend(looks)}

    def draw(self, frame: Frame) -> None:
        super().draw(frame)
        self.rule(frame, 1, color=self._colour(frame.looks), zorder=1.5)

    def _colour(self, looks: Mapping[str, Look]) -> str:
        return looks[self.baseline].colour if self.baseline in looks else "black"
