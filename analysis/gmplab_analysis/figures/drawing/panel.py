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
from ...design.figure_specs import Figure, parse_level
from ...errors import BadInputError
from ...measures import caveats
from ...measures.measure import Measure, main_measure
from ...measures.readings import Reading, provenance, read, read_ratio
from ...records import grouping
from ...records.grouping import Place
from ...records.results import Cell
from ...values import Json, Value, show_label
from . import symbols
from .scale import Scale
from .style import Look

# In inches: the axes alone, and what their ticks and labels add below and to the left.
PLOT_HEIGHT = 1.75
MARGIN_BELOW = 0.45
MARGIN_LEFT = 0.6

_AXIS_NAMES = {"procs": "number of Ps", "workload.load": "load (share of all Ps)"}
_VAGUE = ("none", "never", "always", "off", "on")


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
    looks: Mapping[str, Look]
    # The values that the measure's axis must suit: the panel's own, or those of all that share it.
    values: Sequence[float]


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
        return [
            Mark(cell, self.series_of(cell), self.x_of(cell), self.read(cell))
            for cell in self.cells
        ]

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
            level = parse_level(written)
            assert level
            if level[1] == self.unit:
                levels[name] = level[0]
            elif len(self.figure.y) < 2:
                raise BadInputError(f"the level '{name}' does not have the unit of {self.quantity}")
        return levels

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
        return place_name(self.place)

    @property
    def unit(self) -> str:
        return "" if self.relative else self.measure.unit

    @property
    def quantity(self) -> str:
        return f"{self.measure}{self._relative_to}"

    @property
    def y_label(self) -> str:
        return self.figure.y_label or f"{self.measure.label}{self._relative_to}"

    @property
    def x_label(self) -> str:
        if self.figure.x_label is not None:
            return self.figure.x_label
        return axis_name(self.figure.x or "")

    def name_of(self, mark: Mark) -> str:
        return f"{mark.series} at {show_label(mark.x)}" if mark.x != "" else mark.series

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
        return PLOT_HEIGHT + MARGIN_BELOW

    def legend(self, looks: Mapping[str, Look]) -> dict[str, Artist]:
        series = {mark.series: Line2D([], [], **looks[mark.series].line()) for mark in self.marks}
        return {**series, **self.reference_legend()}

    def references(self) -> list[str]:
        """The names of the grey lines, in the order of their dashes."""
        return list(self.figure.levels)

    def reference_style(self, name: str) -> Json:
        return symbols.reference_line(self.references().index(name))

    def reference_legend(self) -> dict[str, Artist]:
        return {name: Line2D([], [], **self.reference_style(name)) for name in self.references()}

    def y_scale(self, frame: Frame) -> Scale:
        return Scale.of(self.unit, frame.values, self.figure.log_y)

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

    @property
    def _relative_to(self) -> str:
        return f" relative to {self.baseline}" if self.relative else ""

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
            return f"{show_label(label)} (simulated)"
        return label

    @cached_property
    def _native_labels(self) -> set[tuple[str, Value]]:
        """Empty unless native and simulated points are mixed."""
        native = [cell for cell in self.cells if not cell.resolved["simulated"]]
        mixed = len(native) < len(self.cells)
        return {label for cell in native for label in cell.axes.items()} if mixed else set()


def axis_name(axis: str) -> str:
    return _AXIS_NAMES.get(axis, axis)


def place_name(place: Place) -> str:
    """A place in words. A number or a parameter's value gets its axis's name in front."""

    def name(axis: str, label: Value) -> str:
        if axis == "procs" and isinstance(label, int):
            return caveats.show_procs(label)
        speaks = isinstance(label, str) and "." not in axis and not grouping.positions([label])
        if speaks and label not in _VAGUE:
            return str(label)
        return f"{axis.removeprefix('workload.')} = {show_label(label)}"

    return ", ".join(name(axis, label) for axis, label in place.items())
