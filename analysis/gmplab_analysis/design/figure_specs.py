"""The part of a study file that says what to draw and tabulate.

docs/guides/figures.md describes it. `x`, `rows`, `series`, `across` and the keys of `where` name
axes; `y` and `cost` name what the runs measure.
"""

import math
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from ..units import parse_duration, parse_quantity, parse_size
from ..values import as_list
from .source import Section

# Past these, a legend or a row of bars fills the page.
MOST_SERIES = 20
MOST_GROUPS = 50

Kind = Literal[
    "lines",
    "scaling",
    "bars",
    "ratios",
    "cdf",
    "heatmap",
    "pareto",
    "split",
    "ablation",
    "search",
]
Overlay = Literal["queueing", "M/M/c", "M/M/1", "two-choices"]
StyleName = Literal["default", "acm", "usenix", "ieee", "slides"]
LegendPlace = Literal[
    "top",
    "bottom",
    "right",
    "none",
    "best",
    "upper left",
    "upper right",
    "lower left",
    "lower right",
]
Marker = Literal[
    "circle",
    "square",
    "diamond",
    "triangle",
    "triangle-down",
    "triangle-left",
    "triangle-right",
    "pentagon",
    "hexagon",
    "plus",
    "star",
]
LineKind = Literal["solid", "dashed", "dotted", "dash-dot"]

# A named ratio has a macro for each of these, after its name.
MACRO_SUFFIXES = (
    "",
    "Low",
    "High",
    "Percent",
    "Verdict",
    "Value",
    "BaselineValue",
    "Series",
    "Baseline",
    "Origin",
)

# In place of one of an axis's limits, this leaves it to the data.
AUTO = "auto"
_INCHES = {"in": 1, "cm": 1 / 2.54, "mm": 1 / 25.4, "pt": 1 / 72.27}


class Spec(Section):
    """What figures, tables and named ratios have in common."""

    name: str
    title: str | None = None
    y: Annotated[list[str], BeforeValidator(as_list)] = Field(default_factory=list)
    series: str | None = None
    baseline: Any = None
    where: dict[str, Any] = Field(default_factory=dict)


class Figure(Spec):
    kind: Kind = "lines"
    x: str | None = None
    rows: str | None = None
    cost: str = "cpu_ns / wall_ns"
    x_label: str | None = None
    y_label: str | None = None
    log_x: bool | None = None
    log_y: bool | None = None
    share_y: bool | None = None
    horizontal: bool | None = None
    columns: Annotated[int, Field(ge=1, le=4)] | None = None
    notes: bool = True
    numbers: bool = True
    caption: str | None = None
    width: Any = None
    height: Any = None
    x_limits: list[Any] = Field(default_factory=list)
    y_limits: list[Any] = Field(default_factory=list)
    x_ticks: list[Any] = Field(default_factory=list)
    y_ticks: list[Any] = Field(default_factory=list)
    legend: LegendPlace = "top"
    levels: dict[str, Any] = Field(default_factory=dict)
    overlay: Annotated[list[Overlay], BeforeValidator(as_list)] = Field(default_factory=list)


class Table(Spec):
    across: str | None = None
    ratios: bool = True
    intervals: bool = True
    # The heading of each measure that is not to have its usual one.
    labels: dict[str, str] = Field(default_factory=dict)


class NamedRatio(Spec):
    """One series over its baseline at one place, for a paper's text. Its name is its macro's."""

    of: Any


class SeriesLook(Section):
    """How a value of an axis is shown, in all of a study's figures and tables."""

    label: str | None = None
    order: int | None = None
    colour: Annotated[str | None, Field(validation_alias=AliasChoices("colour", "color"))] = None
    marker: Marker | None = None
    line: LineKind | None = None


class FiguresAndTables(Section):
    """The keys of a study that only `plot` reads."""

    style: StyleName = "default"
    looks: dict[str, SeriesLook] = Field(default_factory=dict)
    figure: list[Figure] = Field(default_factory=list)
    table: list[Table] = Field(default_factory=list)
    ratio: list[NamedRatio] = Field(default_factory=list)

    def label_of(self, name: str) -> str:
        """What readers see in place of an axis's value."""
        label = self.looks[name].label if name in self.looks else None
        return name if label is None else label

    def rank_of(self, name: str) -> float:
        """The key for a stable sort that puts values with an `order` first, in that order."""
        order = self.looks[name].order if name in self.looks else None
        return math.inf if order is None else order


def parse_length(length: object) -> float | None:
    """In inches, from a number of them or from text such as "8cm"."""
    if isinstance(length, str):
        return parse_quantity(length, _INCHES)
    return None if isinstance(length, bool) or not isinstance(length, int | float) else length


def parse_level(level: object) -> tuple[float, str] | None:
    """A number, duration, size or percentage, with the suffix of the measures of its unit."""
    if isinstance(level, str):
        readings = (
            (parse_duration(level), "_ns"),
            (parse_size(level), "_bytes"),
            (parse_quantity(level, {"%": 0.01}), ""),
        )
        return next(((number, unit) for number, unit in readings if number is not None), None)
    if isinstance(level, bool) or not isinstance(level, int | float):
        return None
    return (level, "") if math.isfinite(level) else None
