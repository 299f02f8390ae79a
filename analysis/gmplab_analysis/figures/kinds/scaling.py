"""Speed-up against the number of Ps, with the ideal."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ...design.axes import Design
from ...design.figure_specs import Figure
from ...errors import BadInputError
from ...measures import caveats
from ...measures.differences import differing_settings
from ...measures.measure import Measure
from ...measures.naming import axis_name
from ...measures.readings import UNPAIRED, Reading, read
from ...records import grouping
from ...records.results import Cell
from ...statistics import Estimate, quotient
from ...units import show
from ..drawing.overlay import Curve
from .lines import Lines

_OTHER_WORK = "not the workload of the baseline"


class Scaling(Lines):
    """All speed-ups are over one baseline time, or a series that is slow on 1 P would gain."""

    @classmethod
    def complete(cls, study: Design, figure: Figure) -> Figure:
        """Each size of a workload gets a panel, and so a time of its own to divide."""
        x = figure.x or "procs"
        sizes = grouping.workload_axes(study) if figure.baseline is None else []
        series = grouping.series_of(study, figure, (x, *sizes))
        return figure.model_copy(update={"x": x, "series": series})

    @classmethod
    def choose_measure(cls, study: Design, asked: str | None, cells: Sequence[Cell]) -> Measure:
        measure = super().choose_measure(study, asked or "wall_ns", cells)
        if measure.unit != "_ns":
            raise BadInputError(f"a speed-up divides times, and {measure} is not one; use lines")
        return measure

    def x_of(self, cell: Cell) -> int:
        return int(cell.resolved["procs"])

    def read(self, cell: Cell) -> Reading:
        own, divided = read(cell, self.measure, [cell, self._base or cell]), self._base_for(cell)
        time, base = own.estimate, divided.estimate
        if time is None:
            return own
        if base is None:
            return Reading(None, own.doubts, f"baseline: {divided.missing}")
        if min(time.low, base.low) <= 0:
            return Reading(None, own.doubts, "a time of zero")
        speed_up = (
            Estimate(1.0, 1.0, 1.0, time.runs) if cell is self._base else quotient(base, time)
        )
        reading = Reading(speed_up, own.doubts | divided.doubts | self._other_work(cell))
        return reading.with_objections(own.objections | divided.objections)

    @property
    def relative(self) -> bool:
        return False

    @property
    def unit(self) -> str:
        return ""

    @property
    def quantity(self) -> str:
        return self._speed_up_over(self.baseline)

    @property
    def y_label(self) -> str:
        return self.figure.y_label or self._speed_up_over(self.label_of(self.baseline))

    def _speed_up_over(self, baseline: str) -> str:
        of = "" if self.measure == Measure("wall_ns") else f" in {self.measure.label}"
        return f"speed-up{of} over {baseline} on {caveats.show_procs(self._fewest)}"

    @property
    def x_label(self) -> str:
        return axis_name("procs") if self.figure.x_label is None else self.figure.x_label

    @cached_property
    def theory(self) -> dict[str, Curve]:
        return {"ideal": lambda procs: procs / self._fewest} | self._limit_of_program()

    def _limit_of_program(self) -> dict[str, Curve]:
        """For a trace or a graph: no run is shorter than its span, or than its work on each P."""
        runs = [run["metrics"] for cell in self.cells for run in cell.ok[:1]]
        limits = {(metrics.get("work_ns"), metrics.get("span_ns")) for metrics in runs}
        base = self._base and read(self._base, self.measure).estimate
        if len(limits) != 1 or not base or self.measure != Measure("wall_ns"):
            return {}
        ((work, span),) = limits
        if not work or not span:
            return {}
        name = f"limit: work {show('work_ns', work)}, span {show('span_ns', span)}"
        return {name: lambda procs: base.value / max(span, work / procs)}

    def in_theory(self, x: float) -> bool:
        return True

    def values(self) -> list[float]:
        return super().values() + [self.x_of(cell) / self._fewest for cell in self.cells]

    @cached_property
    def _fewest(self) -> int:
        return min(map(self.x_of, [self._base] if self._base else self.cells))

    def _base_for(self, cell: Cell) -> Reading:
        """The baseline's time for `cell`. Of a repeated seed, only the run in its block counts."""
        if not (base := self._base):
            return Reading(None, missing="not run")
        if cell.resolved["simulated"] or base.resolved["simulated"]:
            return read(base, self.measure)
        blocks = {run["block"] for run in cell.records}
        seeds = {run["seed"] for run in base.records if run["block"] in blocks}
        runs = [run for run in base.records if run["block"] in blocks or run["seed"] not in seeds]
        found = read(replace(base, records=runs), self.measure)
        return found if seeds else replace(found, doubts=found.doubts | {UNPAIRED})

    def _other_work(self, cell: Cell) -> set[str]:
        """Flags a workload that is not the baseline's, unless the times are per operation."""
        assert self._base
        keys = differing_settings([self._base, cell])
        differs = any(key.partition(".")[0] == "workload" for key in keys)
        return {_OTHER_WORK} if differs and not self.measure.per else set()

    @cached_property
    def _base(self) -> Cell | None:
        """The baseline at its fewest Ps."""
        of_baseline = (cell for cell in self.cells if self.series_of(cell) == self.baseline)
        return min(of_baseline, key=self.x_of, default=None)
