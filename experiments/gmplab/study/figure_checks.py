"""Checks a study's [[figure]], [[table]] and [[ratio]] against its axes, before anything runs."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

from gmplab_analysis.design.figure_specs import (
    AUTO,
    MOST_GROUPS,
    MOST_SERIES,
    Figure,
    FiguresAndTables,
    Kind,
    NamedRatio,
    Spec,
    Table,
    parse_length,
    parse_level,
)
from gmplab_analysis.design.source import Source, flatten
from gmplab_analysis.errors import unknown
from gmplab_analysis.values import Value, as_list

from .ratio_checks import complete_ratios

# The values of each of the study's axes.
Labels = Mapping[str, Sequence[Value]]
# The key at fault, and what is wrong with it.
Problem = tuple[str, str]

_KEYS_OF_ANY_KIND = (
    "name kind title series where columns notes x_label y_label caption width height"
)
_X_AXIS = "x_limits x_ticks"
_Y_AXIS = "y_limits y_ticks"
_KEYS_OF_KIND: dict[Kind, str] = {
    "lines": f"x y baseline log_x log_y share_y levels overlay legend {_X_AXIS} {_Y_AXIS}",
    "scaling": f"x y baseline log_x log_y share_y levels legend {_X_AXIS} {_Y_AXIS}",
    "bars": f"x y log_y share_y levels horizontal numbers legend {_Y_AXIS}",
    "ratios": f"x y baseline log_y share_y levels horizontal numbers legend {_Y_AXIS}",
    "cdf": f"y log_x log_y share_y legend {_X_AXIS} {_Y_AXIS}",
    "heatmap": "x rows y baseline log_y share_y numbers",
    "pareto": f"x y cost log_x log_y share_y levels legend {_X_AXIS} {_Y_AXIS}",
    "split": "x baseline numbers legend",
    "ablation": f"y log_y share_y levels numbers legend {_Y_AXIS}",
    "search": f"log_x log_y share_y legend {_X_AXIS} {_Y_AXIS}",
}
# In inches, of a figure's width and height.
_LEAST_SIZE = 1
_MOST_SIZE = 20
_NEEDED_AXES = {"lines": ("x",), "heatmap": ("x", "rows")}
_AXIS_KEYS = ("x", "rows", "across", "series")

E = TypeVar("E", Figure, Table, NamedRatio)


def check_specs(
    source: Source,
    written: FiguresAndTables,
    axes: Labels,
    sections: Collection[str],
    series: str | None,
) -> FiguresAndTables:
    """`sections` are the file's top-level keys, and `series` is the axis that it compares along.

    In the result, each `where` holds lists, and each ratio has its series and its baseline.
    """
    for place, figure in enumerate(written.figure):
        if (kind := figure.kind) in ("ablation", "search") and kind not in sections:
            raise source.error(("figure", place, "kind"), f"the study has no [{kind}] to draw")
    ratios = list(_check(source, "ratio", written.ratio, axes))
    return FiguresAndTables(
        style=written.style,
        looks=written.looks,
        ratio=complete_ratios(source, ratios, axes, series),
        figure=list(_check(source, "figure", written.figure, axes)),
        table=list(_check(source, "table", written.table, axes)),
    )


def _check(source: Source, what: str, specs: list[E], axes: Labels) -> Iterator[E]:
    names: set[str] = set()
    for place, written in enumerate(specs):
        where = {axis: as_list(labels) for axis, _, labels in flatten(written.where, ())}
        spec = written.model_copy(update={"where": where})
        for key, problem in _problems(spec, what, axes, names):
            raise source.error((what, place, key), problem)
        names.add(spec.name.lower())
        yield spec


def _problems(spec: Spec, what: str, axes: Labels, names: set[str]) -> Iterator[Problem]:
    """Only the first problem is reported, so each check may assume that the earlier ones passed."""
    if what != "ratio" and not re.fullmatch(r"\w[\w-]{0,59}", spec.name):
        yield "name", f"a {what}'s name is its file's: use up to 60 letters, digits, - and _"
    if spec.name.lower() in names:
        yield "name", f"two {what}s are named '{spec.name}'"
    for measure in spec.y:
        yield from _measure_problems("y", measure)
    yield from _axis_problems(spec, axes)
    shown = {axis: spec.where.get(axis, labels) for axis, labels in axes.items()}
    yield from _baseline_problems(spec, shown)
    if isinstance(spec, Figure):
        yield from _figure_problems(spec, shown)
        yield from _size_problems(spec)
        yield from _bound_problems(spec)
    if isinstance(spec, Table):
        for measure in spec.labels:
            if measure not in spec.y:
                yield "labels", unknown("measure of this table's y", measure, spec.y)
        if len(set(spec.labels.values())) < len(spec.labels):
            yield "labels", "two measures have the same label"


def _size_problems(figure: Figure) -> Iterator[Problem]:
    for key, size, names in (
        ("width", figure.width, ("column", "page")),
        ("height", figure.height, ()),
    ):
        if (
            size is not None
            and size not in names
            and not _LEAST_SIZE <= (parse_length(size) or 0) <= _MOST_SIZE
        ):
            named = "".join(f"'{name}', " for name in names)
            allowed = f"{named}a number of inches from {_LEAST_SIZE} to {_MOST_SIZE}"
            yield key, f"{key} is {size!r}; write {allowed}, or a length such as '8cm'"


def _bound_problems(figure: Figure) -> Iterator[Problem]:
    """Whether they have the unit of their axis shows only once there are records."""
    for key in f"{_X_AXIS} {_Y_AXIS}".split():
        written, are_limits = getattr(figure, key), key.endswith("limits")
        if are_limits and key in figure.model_fields_set and len(written) != 2:
            yield key, f'{key} takes the low and the high end, as in [0, "100us"] or [1, "{AUTO}"]'
        amounts = []
        for each in written:
            if level := parse_level(each):
                amounts.append(level)
            elif not (are_limits and each == AUTO):
                yield key, f"{key} has {each!r}; write a number, '10us', '1MiB' or '5%'"
        if len({unit for amount, unit in amounts if amount}) > 1:
            yield key, f"{key} mixes units; give each of its values one, unless it is 0"
        if any(one[0] >= after[0] for one, after in pairwise(amounts)):
            yield key, f"{key} must rise from each value to the next"
        if getattr(figure, f"log_{key[0]}") and any(amount <= 0 for amount, _ in amounts):
            yield key, f"{key} must be above 0 on a logarithmic axis"


def _measure_problems(key: str, measure: str) -> Iterator[Problem]:
    if not re.fullmatch(r"[^/]*[^/\s][^/]*(/[^/]*[^/\s][^/]*)?", measure[:200]):
        yield key, f"{key} is {measure!r}; write a measure, or a quotient like 'wall_ns / ops'"


def _roles(spec: Spec) -> dict[str, str]:
    """The axis that each key names."""
    return {key: axis for key in _AXIS_KEYS if (axis := getattr(spec, key, None)) is not None}


def _axis_problems(spec: Spec, axes: Labels) -> Iterator[Problem]:
    taken: dict[str, str] = {}
    for key, axis in _roles(spec).items():
        if axis not in axes:
            yield key, unknown("axis", axis, axes)
        if taken.setdefault(axis, key) != key:
            yield key, f"{taken[axis]} and {key} must be different axes"
    for axis, labels in spec.where.items():
        if axis not in axes:
            yield "where", unknown("axis", axis, axes)
        if not labels:
            yield "where", f"where keeps no value of {axis}"
        for label in labels:
            if label not in axes[axis]:
                yield "where", unknown(f"value of {axis}", label, axes[axis])


def _baseline_problems(spec: Spec, shown: Labels) -> Iterator[Problem]:
    if spec.baseline is None:
        return
    free = [axis for axis in shown if axis not in _roles(spec).values()]
    candidates = [spec.series] if spec.series else free
    labels = [label for axis in candidates for label in shown[axis]]
    if spec.baseline not in labels:
        yield "baseline", unknown("baseline", spec.baseline, labels)


def _figure_problems(figure: Figure, shown: Labels) -> Iterator[Problem]:
    kind = figure.kind
    allowed = f"{_KEYS_OF_ANY_KIND} {_KEYS_OF_KIND[kind]}".split()
    for key in sorted(figure.model_fields_set.difference(allowed)):
        others = [other for other, keys in _KEYS_OF_KIND.items() if key in keys.split()]
        yield key, f"the kind '{kind}' takes no '{key}'; these do: {', '.join(others)}"
    for key in _NEEDED_AXES.get(kind, ()):
        if getattr(figure, key) is None:
            yield "kind", f"the kind '{kind}' needs an axis as its '{key}'"
    if kind == "scaling" and figure.x is None and "procs" not in shown:
        yield "kind", "a scaling figure needs procs under [axes], or an 'x' that sets procs"
    if kind == "scaling" and figure.series == "procs":
        yield "series", "a scaling figure has procs as its x, so it cannot be the series"
    if kind == "ablation" and figure.series is not None:
        yield "series", "an ablation figure has the steps as its series"
    if figure.overlay and (figure.x != "workload.load" or figure.baseline is not None):
        yield "overlay", "a queueing overlay is for lines against workload.load, with no baseline"
    yield from _measure_problems("cost", figure.cost)
    for name, level in figure.levels.items():
        if parse_level(level) is None:
            yield "levels", f"the level '{name}' is {level!r}; write a number, '10us' or '1MiB'"
    limits = [("series", figure.series, MOST_SERIES)]
    if kind in ("bars", "ratios", "split"):
        limits.append(("x", figure.x, MOST_GROUPS))
    for key, axis, most in limits:
        if axis is not None and len(shown[axis]) > most:
            count = f"{axis} has {len(shown[axis])} values, and {most} fit as this {key}"
            yield key, f"{count}; keep some with 'where', or draw a heatmap"
