"""Keeps apart the native timings of unlike hosts, by making the host one more axis."""

from collections.abc import Sequence
from dataclasses import replace

from ..values import Json
from .builds import by_build
from .results import Cell

AXIS = "kind of host"


def by_origin(cells: Sequence[Cell]) -> list[Cell]:
    """Apart by build and by kind of host, so that no estimate or ratio mixes either."""
    return _by_host(by_build(cells))


def _by_host(cells: Sequence[Cell]) -> list[Cell]:
    """Each point once for each kind of host. The cells as they are if all hosts were alike.

    A simulated run is the same anywhere, so it goes with every kind.
    """
    native = [each for c in cells if not c.resolved["simulated"] for each in (c, *c.probes)]
    kinds = sorted({kind for cell in native for run in cell.records if (kind := _kind(run))})
    if len(kinds) < 2 or AXIS in cells[0].axes:
        return list(cells)
    return [_on(cell, kind) for kind in kinds for cell in cells]


def _on(cell: Cell, kind: str) -> Cell:
    runs = [run for run in cell.records if cell.resolved["simulated"] or _kind(run) in (kind, "")]
    probes = [own for probe in cell.probes if (own := _on(probe, kind)).records]
    return replace(cell, axes={AXIS: kind, **cell.axes}, records=runs, probes=probes)


def _kind(run: Json) -> str:
    return str(run["environment"].get("host_kind", ""))
