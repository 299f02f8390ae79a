"""Chooses and groups a study's points by their places on its axes."""

import math
from collections.abc import Iterable, Sequence

from ..design.axes import ABLATION, Design
from ..design.figure_specs import MOST_SERIES, Spec
from ..errors import BadInputError
from ..units import parse_duration, parse_size
from ..values import Value, show_label
from .results import Cell

Place = dict[str, Value]
Group = tuple[Place, list[Cell]]


def group_by(cells: Iterable[Cell], axes: Sequence[str]) -> list[Group]:
    """The cells that share their place on `axes`, in the study's order."""
    groups: dict[tuple[Value, ...], list[Cell]] = {}
    for cell in cells:
        groups.setdefault(tuple(cell.axes[axis] for axis in axes), []).append(cell)
    return [(dict(zip(axes, place, strict=True)), group) for place, group in groups.items()]


def group_along(cells: Sequence[Cell], *axes: str | None) -> list[Group]:
    """The cells that differ only on `axes`."""
    return group_by(cells, [axis for axis in cells[0].axes if axis not in axes]) if cells else []


def select(cells: Iterable[Cell], spec: Spec) -> list[Cell]:
    where = spec.where.items()
    chosen = [cell for cell in cells if all(cell.axes[axis] in kept for axis, kept in where)]
    if not chosen:
        raise BadInputError("the study excludes every point that 'where' keeps")
    return chosen


def fixed_place(spec: Spec) -> Place:
    """The axes of which `where` keeps one value."""
    return {axis: kept[0] for axis, kept in spec.where.items() if len(kept) == 1}


def baseline_name(cells: Sequence[Cell], axis: str | None, spec: Spec) -> str:
    """The series that the figure or table names, or else its first."""
    named = (cell for cell in cells if axis and cell.axes[axis] == spec.baseline)
    found = cells[0] if spec.baseline is None else next(named, None)
    return series_name(found, axis) if found else show_label(spec.baseline)


def labels(cells: Iterable[Cell], axis: str) -> list[Value]:
    return list(dict.fromkeys(cell.axes[axis] for cell in cells))


def series_name(cell: Cell, axis: str | None) -> str:
    return show_label(cell.axes[axis]) if axis else str(cell.resolved["policy"])


def series_axis(study: Design, besides: Iterable[str | None] = ()) -> str | None:
    """The axis to compare along: the study's own, else the first that is free and suits."""
    own = [axis for axis in study.axes if _sets(study, axis, "policy")]
    own = [study.series, *own] if study.series else own
    others = [axis for axis in study.axes if not _sets(study, axis, "workload")]
    free = [axis for axis in own + others if axis not in besides]
    suited = [axis for axis in free if 1 < len(study.axes[axis]) <= MOST_SERIES]
    # An ablation has no meaning but along its steps, however many they are.
    suited = [ABLATION] if study.ablation and ABLATION in free[:1] else suited
    return next(
        iter(suited + [axis for axis in own if axis in free and len(study.axes[axis]) == 1]), None
    )


def series_of(study: Design, spec: Spec, besides: Iterable[str | None]) -> str | None:
    """The series that a figure or table names, or else the one that it implies."""
    if spec.series:
        return spec.series
    taken = [*besides, *fixed_place(spec)]
    usual = series_axis(study, taken)
    if spec.baseline is None:
        return usual
    axes = [axis for axis in (usual, *study.axes) if axis and axis not in taken]
    return next((axis for axis in axes if spec.baseline in study.labels(axis)), usual)


def workload_axes(study: Design) -> list[str]:
    """The axes that change the workload or one of its parameters, and not the preset."""
    return [
        axis
        for axis, cases in study.axes.items()
        if any(key.partition(".")[0] == "workload" for case in cases for key in case.sets)
        and not _sets(study, axis, "policy")
    ]


def _sets(study: Design, axis: str, key: str) -> bool:
    return any(key in case.sets for case in study.axes[axis])


def positions(labels: Sequence[Value]) -> tuple[list[float], str] | None:
    """Where labels lie on a number line, and the suffix of their unit. None if they are names."""
    for parse, suffix in ((_number, ""), (parse_duration, "_ns"), (parse_size, "_bytes")):
        # Zero alone needs no unit.
        numbers = [0.0 if str(label) == "0" else parse(str(label)) for label in labels]
        if None not in numbers:
            return [number or 0.0 for number in numbers], suffix
    return None


def _number(text: str) -> float | None:
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None
