"""What each step of an ablation does: a panel for each way in which the steps were taken."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from ...design.axes import ABLATION, Case, Design, Mode
from ...design.figure_specs import Figure
from ...values import Value
from ..drawing.looks import Look
from ..drawing.panel import Mark
from ..drawing.scale import Scale
from .ratios import Ratios

_TITLES: dict[Mode, str] = {
    "add": "Each step added to {}",
    "cumulative": "Steps added to {} in turn",
    "leave-out": "Each step left out of {}",
}
_STEP_COLOUR = "#808080"


class AblationBars(Ratios):
    """A step's bar is its ratio to the preset that it changes. The other preset comes last."""

    shares_y = True
    _mode: Mode = "add"

    @classmethod
    def complete(cls, study: Design, figure: Figure) -> Figure:
        return figure.model_copy(update={"series": ABLATION, "horizontal": True})

    def parts(self) -> Sequence[Self]:
        assert self.study.ablation
        return [self._part(mode) for mode in dict.fromkeys(self.study.ablation.modes)]

    def _part(self, mode: Mode) -> Self:
        start, *_, end = self.study.labels(ABLATION)
        near, far = (end, start) if mode == "leave-out" else (start, end)
        labels = [near, *(name for name, case in self._cases.items() if case.role == mode), far]
        cells = [cell for label in labels for cell in self.cells if cell.axes[ABLATION] == label]
        figure = self.figure.model_copy(update={"baseline": near})
        part = type(self)(self.study, figure, self.measure, self.place, cells or self.cells)
        part._mode = mode
        return part

    @property
    def title(self) -> str:
        own = _TITLES[self._mode].format(self.label_of(self.baseline))
        return "; ".join(filter(None, [own, super().title]))

    def group_of(self, mark: Mark) -> str:
        case = self._case_of(mark)
        sign = "\N{MINUS SIGN}" if case.role == "leave-out" else "+"
        label = self.label_of(mark.series)
        return f"{sign}\xa0{case.step}" if case.step and label == mark.series else label

    def look_of(self, mark: Mark, looks: Mapping[str, Look]) -> Look:
        look = looks[mark.series]
        return replace(look, colour=_STEP_COLOUR, hatch="") if self._case_of(mark).step else look

    def y_scale(self, values: Sequence[float]) -> Scale:
        # A step that halves a time and one that doubles it get bars of one length.
        return Scale.of("", values, self.figure.log_y is not False, self.y_bounds)

    def _case_of(self, mark: Mark) -> Case:
        return self._cases[mark.cell.axes[ABLATION]]

    @cached_property
    def _cases(self) -> dict[Value, Case]:
        return {case.label: case for case in self.study.axes[ABLATION]}
