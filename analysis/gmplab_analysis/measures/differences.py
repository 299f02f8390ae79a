"""What else differs between the series of a comparison, and which of it confounds them."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..design.axes import ABLATION, Design
from ..output.text_table import TextTable, abridge
from ..records.grouping import group_along, series_name
from ..records.results import Cell
from ..values import Json, Value, show_label

# Settings that change timings through the operating system rather than through the scheduler.
_CONFOUNDERS = {
    "placement": "pinning",
    "cpus": "the set of CPUs",
    "timers.resolution": "timer resolution",
    "machine.timer_slack": "timer slack",
    "stack.guard": "the kind of stack guard",
}


def differing_settings(cells: Sequence[Cell]) -> dict[str, list[Value | None]]:
    """Each setting that is not the same for all, with None where it does not apply."""
    settings = [_settings(cell) for cell in cells]
    return {key: [each.get(key) for each in settings] for key in sorted(_differing(settings))}


def differing_keys(cells: Sequence[Cell], axis: str | None) -> list[str]:
    """The settings that differ along `axis`, at any place on the other axes."""
    groups = (group for _, group in group_along(cells, axis) if len(group) > 1)
    return sorted({key for group in groups for key in _differing([*map(_settings, group)])})


def differences_in_brief(study: Design, cells: Sequence[Cell], axis: str | None) -> str:
    """A caption's list of the differing settings that the study itself gives to the series.

    It omits what follows from the name of a preset or of an ablation's step, and parameters that
    differ with their policy.
    """
    if axis is None or axis == ABLATION:
        return ""
    own = study.keys_set_along(axis)
    keys = [key for key in differing_keys(cells, axis) if key in own]
    for kind in {key.partition(".")[0] for key in keys if "." in key}.intersection(keys):
        by_policy = defaultdict(list)
        for cell in cells:
            by_policy[_settings(cell).get(kind)].append(cell)
        tuned = {key for alike in by_policy.values() for key in differing_keys(alike, axis)}
        keys = [key for key in keys if key in tuned or not key.startswith(f"{kind}.")]
    return f"Settings that differ: {abridge(keys, 12)}." if set(keys) - {axis} else ""


def telling_keys(cells: Sequence[Cell]) -> list[str]:
    """The policies that differ, and for a series with the first one's policies its parameters."""
    first, *others = map(_settings, cells)
    found: set[str] = set()
    for other in others:
        keys = _differing([first, other])
        found |= {key for key in keys if "." not in key} or keys
    return sorted(found)


def settings_table(
    cells: Sequence[Cell], axis: str, keys: Sequence[str] | None = None
) -> TextTable:
    """A row for each of `keys`, or by default for every setting that differs."""
    series: dict[str, list[Json]] = {}
    for cell in cells:
        series.setdefault(series_name(cell, axis), []).append(_settings(cell))
    rows = [
        [key, *(_show(each.get(key) for each in settings) for settings in series.values())]
        for key in (differing_keys(cells, axis) if keys is None else keys)
    ]
    return TextTable("Settings that differ", ["setting", *series], rows)


def common_settings_table(cells: Sequence[Cell]) -> TextTable:
    settings = [_settings(cell) for cell in cells]
    fullest = max(settings, key=len)
    rows = [
        [key, show_label(fullest[key])] for key in sorted(fullest.keys() - _differing(settings))
    ]
    return TextTable("Settings of all points", ["setting", "value"], rows)


def confounders(cells: Sequence[Cell], axis: str | None) -> dict[str, str]:
    """The confounding settings that differ along `axis`, each with its name in words.

    The setting that the axis itself varies is not one.
    """
    found: set[str] = set()
    for _, group in group_along(cells, axis):
        for key in _CONFOUNDERS:
            if len({cell.resolved["settings"].get(key) for cell in group} - {None}) > 1:
                found.add(key)
    return {key: words for key, words in _CONFOUNDERS.items() if key in found and key != axis}


def _settings(cell: Cell) -> Json:
    fields = {key: cell.resolved.get(key) for key in ("workload", "machine", "procs")}
    if command := cell.resolved.get("command"):
        fields["command"] = shlex.join(command)
    return fields | dict(cell.resolved["settings"])


def _differing(settings: Sequence[Json]) -> set[str]:
    """The keys whose values differ. That an outside command lacks a setting is no difference."""
    first = min(settings, key=lambda each: "command" in each).items()
    found: set[str] = set()
    for other in settings:
        odd = other.items() - first if "command" in other else other.items() ^ first
        found.update(key for key, _ in odd)
    return found


def _show(values: Iterable[Value | None]) -> str:
    return abridge(["-" if value is None else show_label(value) for value in dict.fromkeys(values)])
