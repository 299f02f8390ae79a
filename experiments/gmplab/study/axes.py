"""What a study varies: lists, ranges, axes that move together, and the points left out."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gmplab_analysis.design.axes import Case
from gmplab_analysis.design.source import Source, flatten
from gmplab_analysis.design.toml_lines import KeyPath
from gmplab_analysis.errors import unknown
from gmplab_analysis.values import Value, as_list

from .ranges import Range, is_range, read_range
from .values import MISPLACED, OWN_KEYS, read_values

Axes = dict[str, list[Case]]


@dataclass(frozen=True)
class WrittenAxis:
    """An axis whose size is known, and whose values have not been looked at."""

    path: KeyPath
    values: Sequence[Any] | Range

    @property
    def size(self) -> int:
        return self.values.size if isinstance(self.values, Range) else len(self.values)


def written_axes(source: Source, table: Mapping[str, Any], at: KeyPath) -> dict[str, WrittenAxis]:
    axes = {}
    for axis, path, values in flatten(table, at, keep=is_range):
        if axis in axes:
            raise source.error(path, f"the axis {axis} is given twice")
        if isinstance(values, dict) and values:
            axes[axis] = WrittenAxis(path, read_range(source, path, values))
        elif isinstance(values, list) and values:
            axes[axis] = WrittenAxis(path, values)
        elif axis in OWN_KEYS:
            raise source.error(path, f"{axis} is {values!r}; {MISPLACED}")
        else:
            raise source.error(
                path,
                f"the axis {axis} needs a list of values in brackets,"
                " or a range such as { from = 1, to = 8, step = 1 }",
            )
    return axes


def count_points(written: Mapping[str, WrittenAxis], together: Sequence[Sequence[str]]) -> int:
    """Counts the points without making them. The count is at least the longest axis's length."""
    followers = {axis for group in together for axis in group[1:]}
    points = math.prod(each.size for axis, each in written.items() if axis not in followers)
    return max([points, *(each.size for each in written.values())])


def read_axes(source: Source, written: Mapping[str, WrittenAxis]) -> Axes:
    return {
        axis: [_read_case(source, axis, (*each.path, n), one) for n, one in enumerate(each.values)]
        for axis, each in written.items()
    }


def _read_case(source: Source, axis: str, path: KeyPath, value: object) -> Case:
    if not isinstance(value, dict):
        sets = read_values(source, [(axis, path, value)])
        return Case(sets[axis].value, sets)
    sets = read_values(source, flatten(value, path))
    if "name" not in sets:
        raise source.error(path, f"each table on the axis {axis} needs a 'name'")
    return Case(sets.pop("name").value, sets)


def refuse_overlaps(source: Source, axes: Axes, fixed: Collection[str]) -> None:
    taken = set(fixed)
    for cases in axes.values():
        for case in cases:
            for key in sorted(taken.intersection(case.sets)):
                message = f"{key} is given twice; fix it or vary it, in one place"
                raise source.error(case.sets[key].path, message)
        taken.update(key for case in cases for key in case.sets)


def join_axes(source: Source, axes: Axes, together: Sequence[Sequence[str]]) -> Axes:
    """Each group becomes one axis, which has the name and the labels of its first."""
    joined = dict(axes)
    free = list(axes)
    for place, group in enumerate(together):
        path = ("together", place)
        for axis in group:
            if axis not in free:
                named_twice = f"together names {axis} twice"
                raise source.error(
                    path, named_twice if axis in axes else unknown("axis", axis, axes)
                )
            free.remove(axis)
        if len(group) < 2:
            raise source.error(path, "each group of together needs two axes or more")
        if len({len(axes[axis]) for axis in group}) > 1:
            sizes = ", ".join(f"{axis} has {len(axes[axis])}" for axis in group)
            raise source.error(path, f"axes that move together need as many values each; {sizes}")
        for follower in group[1:]:
            joined[group[0]] = [
                replace(case, sets={**case.sets, **other.sets})
                for case, other in zip(joined[group[0]], joined.pop(follower), strict=True)
            ]
    return joined


def refuse_repeats(source: Source, axes: Axes, written: Mapping[str, WrittenAxis]) -> None:
    """Refuses a label that occurs twice. Call it after `join_axes`, as followers may repeat."""
    for axis, cases in axes.items():
        labels: set[Value] = set()
        for place, case in enumerate(cases):
            if case.label in labels:
                path = (*written[axis].path, place)
                raise source.error(path, f"the axis {axis} has {case.label!r} twice")
            labels.add(case.label)


def read_exclusions(
    source: Source, tables: Sequence[Mapping[str, Any]], labels: Mapping[str, Sequence[Value]]
) -> list[dict[str, list[Value]]]:
    exclusions = []
    for place, table in enumerate(tables):
        if not table:
            raise source.error(("exclude", place), "this exclusion names no axis")
        exclusion = {}
        for axis, path, value in flatten(table, ("exclude", place)):
            if axis not in labels:
                raise source.error(path, unknown("axis", axis, labels))
            exclusion[axis] = as_list(value)
            for label in exclusion[axis]:
                if label not in labels[axis]:
                    raise source.error(path, unknown(f"value of {axis}", label, labels[axis]))
        exclusions.append(exclusion)
    return exclusions


def default_series(axes: Axes) -> str | None:
    """The axis that sets the policy, or else the first that stays with one workload."""

    def sets(axis: str, key: str) -> bool:
        return any(key in case.sets for case in axes[axis])

    free = [axis for axis in axes if not sets(axis, "workload")]
    return next((axis for axis in free if sets(axis, "policy")), free[0] if free else None)
