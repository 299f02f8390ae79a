"""What every kind of figure provides for one pair of axes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Self

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ...design.axes import Design
from ...design.figure_specs import Figure
from ...errors import BadInputError
from ...measures import caveats
from ...measures.measure import Measure, amount_in, main_measure
from ...measures.naming import axis_name, place_name
from ...measures.readings import Reading, provenance, read, read_ratio
from ...records import grouping
from ...records.grouping import Place
from ...records.results import Cell
from ...values import Json, Value, show_label
from . import sizes, symbols
from .bounds import Bounds
from .looks import Look
from .scale import Scale

# Ends the name of a simulated series that stands beside native ones.
SIMULATED = " (simulated)"


@dataclass(frozen=True)
class Mark:
    """A point of the study as a figure shows it."""

    cell: Cell
    series: str
    x: Value
    reading: Reading


@dataclass(frozen=True)
class Frame:
    """What the page gives a panel to draw in."""

    axes: Axes
    # With the margins.
    inches: float
    # The height of the axes alone.
    tall: float
    looks: Mapping[str, Look]
    # The values that the measure's axis must suit: the panel's own, or those of all that share it.
    values: Sequence[float]
    scale: Scale
    # None unless the other axis has numbers.
    x_scale: Scale | None


class Panel(ABC):
    """The points at one place on the axes that the figure does not use, so nothing is pooled."""

    shares_y: ClassVar = False

    def __init__(
        self, study: Design, figure: Figure, measure: Measure, place: Place, cells: list[Cell]
    ) -> None:
        self.study = study
        self.figure = figure
        self.measure = measure
        self.place = place
        self.cells = cells
        # How many ratios the whole figure judges. `chart` sets it once all panels exist.
        self.among = 1

    @classmethod
    def complete(cls, study: Design, figure: Figure) -> Figure:
        """The figure, with a choice made for each axis that the study does not name."""
        series = grouping.series_of(study, figure, (figure.x, figure.rows))
        return figure.model_copy(update={"series": series})

    @classmethod
    def choose_measure(cls, study: Design, asked: str | None, cells: Sequence[Cell]) -> Measure:
        measure = Measure.parse(asked) if asked else main_measure(cells)
        measure.check(run for cell in cells for run in cell.ok)
        return measure

    def parts(self) -> Sequence[Self]:
        """Splits this panel, for the kinds that need several for one set of points."""
        return [self]

    # The numbers.

    @cached_property
    def marks(self) -> list[Mark]:
        """In the order of the study's axes, except where its [looks] give another."""
        marks = [
            Mark(cell, self.series_of(cell), self.x_of(cell), self.read(cell))
            for cell in self.cells
        ]
        return sorted(marks, key=lambda mark: (self.rank(mark.series), self.rank(mark.x)))

    def rank(self, label: Value) -> float:
        return self.study.specs.rank_of(show_label(label).removesuffix(SIMULATED))

    def read(self, cell: Cell) -> Reading:
        if not self.relative:
            return read(cell, self.measure, self.series_beside(cell))
        return read_ratio(cell, self.baseline_beside(cell), self.measure)

    def baseline_beside(self, cell: Cell) -> Cell | None:
        return self._baselines.get(self._beside(cell))

    def series_beside(self, cell: Cell) -> Sequence[Cell]:
        """The points of all series at its place, itself included."""
        return self._places[self._beside(cell)]

    @property
    def relative(self) -> bool:
        """Whether the marks are ratios to the baseline."""
        return self.figure.baseline is not None

    @cached_property
    def baseline(self) -> str:
        """The name of its series."""
        name = grouping.baseline_name(self.cells, self.figure.series, self.figure)
        named = (c for c in self.cells if grouping.series_name(c, self.figure.series) == name)
        return next(map(self.series_of, named), name)

    def series_of(self, cell: Cell) -> str:
        if self.figure.series is None:
            return self._only_series
        return show_label(self._label(cell, self.figure.series))

    def x_of(self, cell: Cell) -> Value:
        return self._label(cell, self.figure.x) if self.figure.x else ""

    def values(self) -> list[float]:
        """All that the measure's axis has to show."""
        estimates = [mark.reading.estimate for mark in self.marks]
        return [each.value for each in estimates if each] + list(self.levels.values())

    @cached_property
    def levels(self) -> dict[str, float]:
        levels = {}
        for name, written in self.figure.levels.items():
            if (level := amount_in(self.unit, written)) is not None:
                levels[name] = level
            elif len(self.figure.y) < 2:
                raise BadInputError(f"the level '{name}' does not have the unit of {self.quantity}")
        return levels

    @cached_property
    def y_bounds(self) -> Bounds:
        return Bounds.of(self.figure.y_limits, self.figure.y_ticks, self.unit)

    @cached_property
    def x_bounds(self) -> Bounds:
        if self.x_unit is None:
            return Bounds()
        return Bounds.of(self.figure.x_limits, self.figure.x_ticks, self.x_unit)

    def x_number(self, mark: Mark) -> float | None:
        """Where the mark lies along x, if that axis has numbers."""
        return None

    def beyond_limits(self, mark: Mark) -> bool:
        """Whether the limits that the study has set leave this point out of the picture."""
        if not (found := mark.reading.estimate):
            return False
        x = self.x_number(mark)
        return not self.y_bounds.holds(found.value) or not (x is None or self.x_bounds.holds(x))

    def coinciding(self) -> Iterator[tuple[str, str]]:
        """The pairs of series whose markers would hide each other."""
        return iter(())

    def rows(self) -> Iterator[Json]:
        """For the CSV file, in the records' own units."""
        return (self.row(mark) for mark in self.marks)

    def row(self, mark: Mark, **more: object) -> Json:
        return {
            **{f"axes.{axis}": label for axis, label in mark.cell.axes.items()},
            "series": mark.series,
            "x": mark.x,
            **mark.reading.columns(),
            "quantity": self.quantity,
            **more,
            **provenance(mark.cell, mark.reading),
        }

    # The words.

    @property
    def title(self) -> str:
        return place_name(self.study, self.place)

    @property
    def unit(self) -> str:
        return "" if self.relative else self.measure.unit

    @property
    def x_unit(self) -> str | None:
        """None unless that axis has numbers."""
        return None

    @property
    def quantity(self) -> str:
        return f"{self.measure}" + f" relative to {self.baseline}" * self.relative

    def label_of(self, label: Value) -> str:
        """What readers see of a series, or of a value of x."""
        name = show_label(label).removesuffix(SIMULATED)
        return self.study.specs.label_of(name) + show_label(label).removeprefix(name)

    @property
    def y_label(self) -> str:
        relative_to = f" relative to {self.label_of(self.baseline)}" if self.relative else ""
        return self.figure.y_label or self.measure.label + relative_to

    @property
    def x_label(self) -> str:
        if self.figure.x_label is not None:
            return self.figure.x_label
        return axis_name(self.figure.x or "")

    def name_of(self, mark: Mark) -> str:
        series = self.label_of(mark.series)
        return f"{series} at {self.label_of(mark.x)}" if mark.x != "" else series

    def method(self, panels: Sequence[Self]) -> str:
        """How the numbers of all these panels were made."""
        readings = (mark.reading for panel in panels for mark in panel.marks)
        return caveats.method(readings, intervals=True)

    # The drawing.

    @property
    def wide(self) -> bool:
        """Whether it needs the width of a page."""
        return False

    def height(self, inches: float) -> float:
        """The panel's height with its margins, when it is `inches` wide."""
        return sizes.plot_height() + sizes.margin_below()

    def legend(self, looks: Mapping[str, Look]) -> dict[str, Artist]:
        series = {
            self.label_of(mark.series): Line2D([], [], **looks[mark.series].line())
            for mark in self.marks
        }
        return {**series, **self.reference_legend()}

    def references(self) -> list[str]:
        """The names of the grey lines, in the order of their dashes."""
        return list(self.figure.levels)

    def reference_style(self, name: str) -> Json:
        return symbols.reference_line(self.references().index(name))

    def reference_legend(self) -> dict[str, Artist]:
        return {name: Line2D([], [], **self.reference_style(name)) for name in self.references()}

    def y_scale(self, values: Sequence[float]) -> Scale:
        """The scale that suits these values. The page may change its unit to the other panels'."""
        return Scale.of(self.unit, values, self.figure.log_y, self.y_bounds)

    def x_scale(self) -> Scale | None:
        return None

    @property
    def y_axis(self) -> Literal["x", "y"] | None:
        """The axis along which the measure was drawn. None if its limits cannot be shared."""
        return "y"

    @abstractmethod
    def draw(self, frame: Frame) -> None: ...

    def adjust_limits(self, frame: Frame) -> None:  # noqa: B027
        """May raise the measure's limit, once the axes have their size and their shared scale."""

    def finish(self, frame: Frame) -> None:  # noqa: B027
        """Adds what depends on the final size of the axes."""

    @cached_property
    def _baselines(self) -> dict[tuple[Value, ...], Cell]:
        return {self._beside(c): c for c in self.cells if self.series_of(c) == self.baseline}

    @cached_property
    def _places(self) -> dict[tuple[Value, ...], list[Cell]]:
        groups = grouping.group_along(self.cells, self.figure.series)
        return {self._beside(group[0]): group for _, group in groups}

    def _beside(self, cell: Cell) -> tuple[Value, ...]:
        return tuple(label for axis, label in cell.axes.items() if axis != self.figure.series)

    @cached_property
    def _only_series(self) -> str:
        policies = {cell.resolved["policy"] for cell in self.cells}
        return policies.pop() if len(policies) == 1 else "all"

    def _label(self, cell: Cell, axis: str) -> Value:
        """Beside native points, a label with only simulated ones says so."""
        label = cell.axes[axis]
        if self._native_labels and (axis, label) not in self._native_labels:
            return show_label(label) + SIMULATED
        return label

    @cached_property
    def _native_labels(self) -> set[tuple[str, Value]]:
        """Empty unless native and simulated points are mixed."""
        native = [cell for cell in self.cells if not cell.resolved["simulated"]]
        mixed = len(native) < len(self.cells)
        return {label for cell in native for label in cell.axes.items()} if mixed else set()
