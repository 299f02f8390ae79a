"""Keeps the runs of different builds apart, and marks those that today's code did not make."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..values import Json
from .results import Cell

AXIS = "build of the runner"
OTHER_BUILD = "other_build"


def flag_other_builds(cells: Sequence[Cell], present: Mapping[bool, str]) -> bool:
    """Returns whether there was any. `present` has the builds by whether they are simulated."""
    found = False
    for cell in cells:
        if build := present.get(cell.resolved["simulated"]):
            for run in _runs(cell):
                if _build(run) not in (build, ""):
                    run["flags"] = [*dict.fromkeys([*run["flags"], OTHER_BUILD])]
                    found = True
    return found


def by_build(cells: Sequence[Cell]) -> list[Cell]:
    """Each point once for each build, as one more axis. The cells as they are if none is mixed.

    The native and the simulated runner have builds of their own. The runs of one that has had only
    one build go with every build of the other, and so do those of an outside command.
    """
    found: dict[bool, set[str]] = {False: set(), True: set()}
    for cell in cells:
        found[cell.resolved["simulated"]].update(filter(None, map(_build, _runs(cell))))
    mixed = {build for builds in found.values() if len(builds) > 1 for build in builds}
    if not mixed or AXIS in cells[0].axes:
        return list(cells)
    return [_of(cell, build, mixed - {build}) for build in sorted(mixed) for cell in cells]


def _of(cell: Cell, build: str, others: set[str]) -> Cell:
    runs = [run for run in cell.records if _build(run) not in others]
    probes = [own for probe in cell.probes if (own := _of(probe, build, others)).records]
    return replace(cell, axes={AXIS: build, **cell.axes}, records=runs, probes=probes)


def _runs(cell: Cell) -> Iterator[Json]:
    return (run for each in (cell, *cell.probes) for run in each.records)


def _build(run: Json) -> str:
    return str(run["environment"].get("build", ""))
