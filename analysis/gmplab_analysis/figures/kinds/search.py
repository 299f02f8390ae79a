"""Every run of a search against the value that it tried, with the target and the answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from ...design.axes import Design
from ...measures import caveats
from ...measures.measure import Measure
from ...measures.naming import axis_name
from ...measures.readings import read
from ...records.results import Cell
from ...values import Json
from ..drawing import sizes, symbols
from ..drawing.panel import Frame, Mark, Panel
from ..drawing.scale import Scale

_TARGET = "target"


class SearchRuns(Panel):
    """Draws each run on its own. Only some seeds try a value, so their median would be biased."""

    @classmethod
    def choose_measure(cls, study: Design, asked: str | None, cells: Sequence[Cell]) -> Measure:
        assert study.search
        return Measure(study.search.measure)

    @cached_property
    def marks(self) -> list[Mark]:
        unstarted = [cell for cell in self.cells if not cell.probes]
        marks = [
            *(self._mark(replace(p, records=[run])) for p in self._probes for run in p.records),
            *(Mark(cell, self.series_of(cell), "", self.read(cell)) for cell in unstarted),
        ]
        return sorted(marks, key=lambda mark: self.rank(mark.series))

    def _mark(self, one_run: Cell) -> Mark:
        (run,) = one_run.records
        reading = read(one_run, self.measure)
        return Mark(one_run, self.series_of(one_run), run["probe"]["value"], reading)

    @cached_property
    def answers(self) -> list[Mark]:
        return [Mark(c, self.series_of(c), "", read(c, self._answer)) for c in self.cells]

    @cached_property
    def levels(self) -> dict[str, float]:
        assert self.study.search
        return {_TARGET: self.study.search.limit}

    def references(self) -> list[str]:
        return [_TARGET]

    def rows(self) -> Iterator[Json]:
        for mark in self.marks:
            run = mark.cell.records[0] if mark.cell.records else {}
            yield self.row(mark, seed=run.get("seed"), met=run.get("probe", {}).get("met"))
        yield from (self.row(mark) | {"quantity": str(self._answer)} for mark in self.answers)

    def method(self, panels: Sequence[Self]) -> str:
        found = [mark.reading.estimate for panel in panels for mark in panel.answers]
        counts = [estimate.runs for estimate in found if estimate]
        if not counts:
            return "A mark is one run."
        lines = f"An upright line is the {self._answer.label} that met the target"
        return f"A mark is one run. {lines}, as a median over {caveats.show_runs(counts, 'seed')}."

    @property
    def x_unit(self) -> str:
        return ""

    def x_number(self, mark: Mark) -> float | None:
        return float(mark.x) if mark.x != "" else None

    def x_scale(self) -> Scale:
        tried = [x for x in map(self.x_number, self.marks) if x is not None]
        return Scale.of(self.x_unit, tried, self.figure.log_x or False, self.x_bounds)

    def draw(self, frame: Frame) -> None:
        assert self.study.search
        axes, scale = frame.axes, frame.scale
        scale.apply(axes.yaxis, self.y_label, frame.tall + 0.1)
        label = self.figure.x_label or axis_name(self.study.search.vary)
        assert frame.x_scale
        frame.x_scale.apply(axes.xaxis, label, frame.inches - sizes.margin_left())
        for row, answer in enumerate(self.answers):
            look = frame.looks[answer.series]
            own = [mark for mark in self.marks if mark.series == answer.series and mark.x != ""]
            runs = [(m, float(m.x), scale(y.value)) for m in own if (y := m.reading.estimate)]
            axes.plot([x for _, x, _ in runs], [y for *_, y in runs], **look.points())
            doubted = [(x, y) for mark, x, y in runs if mark.reading.doubts]
            symbols.daggers(axes, doubted, look.colour, look.marker_size)
            failed = [float(mark.x) for mark in own if mark.reading.missing]
            symbols.crosses_on_x_axis(axes, failed, look.colour, row)
            # It is zero if no value met the target.
            if (highest := answer.reading.estimate) and highest.value:
                axes.axvline(highest.value, **look.line(marker="", lw=0.8, zorder=1.8))
        unstarted = [frame.looks[mark.series].colour for mark in self.marks if mark.x == ""]
        symbols.crosses_in_corner(axes, unstarted)
        axes.axhline(scale(self.levels[_TARGET]), **self.reference_style(_TARGET))
        axes.update_datalim([(1, scale(self.levels[_TARGET]))], updatex=False)

    @property
    def _probes(self) -> list[Cell]:
        return [probe for cell in self.cells for probe in cell.probes]

    @property
    def _answer(self) -> Measure:
        assert self.study.search
        return Measure(self.study.search.metric)
