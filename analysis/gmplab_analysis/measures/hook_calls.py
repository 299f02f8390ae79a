"""Finds settings that differ between series but that the scheduler hardly ever consulted."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from ..records.results import Cell
from ..values import Json
from .differences import differing_keys
from .measure import HOOK_PREFIX

# A hook was hardly ever asked if a run called it less often than both of these.
_FEW_CALLS = 100
_FEW_CALLS_PER_DISPATCH = 1 / 1000

# The kinds of policy whose calls are counted, and the parameters that only one hook reads.
_HOOK_OF_PARAMETER = {
    "spin": {
        "wake": "wake",
        "wake_delay": "wake",
        "limit": "may_spin",
        "time": "keep_spinning",
        "linger": "keep_spinning",
        "min_time": "keep_spinning",
        "max_time": "keep_spinning",
    },
    "steal": {
        "amount": "amount",
        "next_slot_wait": "next_slot_wait",
        "falloff": "victim",
        "k": "victim",
    },
    "queue": {"choices": "place", "target": "overdue", "max_interval": "overdue"},
    "handoff": {"grace": "retakes", "sightings": "retakes"},
    "preempt": {},
}


class _Use(NamedTuple):
    """The means over a point's runs."""

    calls: float
    dispatches: float

    @property
    def rare(self) -> bool:
        return self.calls < min(_FEW_CALLS, _FEW_CALLS_PER_DISPATCH * self.dispatches)


def hardly_consulted(cells: Sequence[Cell], axis: str | None) -> Iterator[str]:
    """A sentence for each such setting. There is none unless every run has counted its calls."""
    if not all(cell.ok and all(map(_counts_hooks, cell.ok)) for cell in cells):
        return
    keys = differing_keys(cells, axis)
    for key in keys:
        kind, _, parameter = key.partition(".")
        # Where the policy itself differs, its sentence stands for its parameters too.
        if kind not in _HOOK_OF_PARAMETER or (parameter and kind in keys):
            continue
        hook = _HOOK_OF_PARAMETER[kind].get(parameter)
        uses = [_use(cell, kind, hook) for cell in cells]
        if all(use.rare for use in uses):
            asked = f"`{hook}`" if hook else f"the {kind} policy"
            yield (
                f"{key} differs, but {asked} was {_how_often(max(uses))},"
                " so this comparison says little about it."
            )


def _counts_hooks(run: Json) -> bool:
    return any(name.startswith(HOOK_PREFIX) for name in run["counters"])


def _use(cell: Cell, kind: str, hook: str | None) -> _Use:
    """Of one hook, or without one of all the hooks of that kind of policy."""
    prefix = f"{HOOK_PREFIX}{kind}_"

    def calls(counters: Json) -> float:
        if hook:
            return float(counters.get(prefix + hook, 0))
        return float(sum(count for name, count in counters.items() if name.startswith(prefix)))

    counters = [run["counters"] for run in cell.ok]
    return _Use(fmean(map(calls, counters)), fmean(each.get("dispatches", 0) for each in counters))


def _how_often(use: _Use) -> str:
    calls = math.ceil(use.calls)
    words = {0: "never asked", 1: "asked only once"}.get(calls, f"asked only {calls} times")
    return f"{words} in {use.dispatches:,.0f} dispatches"
