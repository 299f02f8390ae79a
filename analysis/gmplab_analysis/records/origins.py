"""Keeps apart the runs of different builds or kinds of host, by making each one more axis."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..values import Json
from .results import Cell

BUILD_AXIS = "build of the runner"
HOST_AXIS = "kind of host"
OTHER_BUILD = "other_build"


def flag_other_builds(cells: Sequence[Cell], present: Mapping[bool, str]) -> bool:
    """Flags the runs that today's runners did not make, and returns whether there was any.

    `present` has the build of the simulated runner under True, and of the native one under False.
    """
    found = False
    for cell in cells:
        if build := present.get(cell.resolved["simulated"]):
            for run in _runs(cell):
                if _build(run) not in (build, ""):
                    run["flags"] = [*dict.fromkeys([*run["flags"], OTHER_BUILD])]
                    found = True
    return found


def by_origin(cells: Sequence[Cell]) -> list[Cell]:
    """Splits each point by build and by kind of host, so that no estimate or ratio mixes either."""
    return _by_host(_by_build(cells))


def _by_build(cells: Sequence[Cell]) -> list[Cell]:
    """The native and the simulated runner have builds of their own. If one has had only one build,
    its runs go with every build of the other, and so do those of an outside command.
    """
    found: dict[bool, set[str]] = {False: set(), True: set()}
    for cell in cells:
        found[cell.resolved["simulated"]].update(filter(None, map(_build, _runs(cell))))
    mixed = {build for builds in found.values() if len(builds) > 1 for build in builds}
    return _split(cells, BUILD_AXIS, mixed, lambda _, run: _build(run))


def _by_host(cells: Sequence[Cell]) -> list[Cell]:
    """A simulated run is the same on any host, so it goes with every kind."""

    def kind(cell: Cell, run: Json) -> str:
        return "" if cell.resolved["simulated"] else run["environment"].get("host_kind", "")

    kinds = {kind(cell, run) for cell in cells for run in _runs(cell)} - {""}
    return _split(cells, HOST_AXIS, kinds, kind)


def _split(
    cells: Sequence[Cell], axis: str, labels: set[str], label_of: Callable[[Cell, Json], str]
) -> list[Cell]:
    """Each cell once for each of `labels`, without the runs that have another of them."""
    if len(labels) < 2 or axis in cells[0].axes:
        return list(cells)

    def part(cell: Cell, label: str) -> Cell:
        others = labels - {label}
        runs = [run for run in cell.records if label_of(cell, run) not in others]
        probes = [own for probe in cell.probes if (own := part(probe, label)).records]
        return replace(cell, axes={axis: label, **cell.axes}, records=runs, probes=probes)

    return [part(cell, label) for label in sorted(labels) for cell in cells]


def _runs(cell: Cell) -> Iterator[Json]:
    return (run for each in (cell, *cell.probes) for run in each.records)


def _build(run: Json) -> str:
    return str(run["environment"].get("build", ""))
