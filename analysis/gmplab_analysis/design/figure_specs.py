"""The part of a study file that says what to draw and tabulate.

docs/guides/figures.md describes it. `x`, `rows`, `series`, `across` and the keys of `where` name
axes; `y` and `cost` name what the runs measure.
"""

import math
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ..units import parse_duration, parse_size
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


class Spec(Section):
    """What figures and tables have in common."""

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
    levels: dict[str, Any] = Field(default_factory=dict)
    overlay: Annotated[list[Overlay], BeforeValidator(as_list)] = Field(default_factory=list)


class Table(Spec):
    across: str | None = None
    ratios: bool = True
    intervals: bool = True


class FiguresAndTables(Section):
    """A study's [[figure]] and [[table]] sections."""

    figure: list[Figure] = Field(default_factory=list)
    table: list[Table] = Field(default_factory=list)


def parse_level(level: object) -> tuple[float, str] | None:
    """A number, a duration or a size, with the suffix of the measures that have its unit."""
    if isinstance(level, str):
        readings = ((parse_duration(level), "_ns"), (parse_size(level), "_bytes"))
        return next(((number, unit) for number, unit in readings if number is not None), None)
    if isinstance(level, bool) or not isinstance(level, int | float):
        return None
    return (level, "") if math.isfinite(level) else None
