"""Where the Ps' time went, over all the runs of a point."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..output.text_table import TextTable
from ..records.grouping import group_along, series_name
from ..records.results import Cell
from ..values import Json, show_label

# In the order of a stack, with their names in a legend.
STATES = {
    "running": "running Gs",
    "scheduling": "scheduling",
    "searching": "searching",
    "lock_wait": "lock wait",
    "blocked": "blocking call",
    "collector": "collector",
    "throttled": "throttled",
    "idle": "idle",
}
# Only a simulated run under a CPU quota has throttled time.
_KEYS = {f"time_{state}_ns" for state in STATES if state != "throttled"}
IDLE_WITH_WORK = "idle while work waited"
# With fewer, a share can be off by more than five points at 95% confidence.
_ENOUGH_SAMPLES = 400


@dataclass(frozen=True)
class Split:
    # By state. They add up to 1.
    shares: dict[str, float]
    # The part of the whole that was idle while Gs were queued. None unless every run knows it.
    idle_with_work: float | None
    # Ps times wall time, for the mean run.
    total_ns: float
    # None if the split is exact.
    samples: int | None
    runs: int


def split(cell: Cell) -> Split | None:
    """The split of the runs' summed times. Medians of the states would not add up to a whole."""
    runs = [run["metrics"] for run in cell.ok if run["metrics"].keys() >= _KEYS]
    times = {state: sum(run.get(f"time_{state}_ns", 0) for run in runs) for state in STATES}
    total = sum(times.values())
    if not total:
        return None
    wasted, samples = _sum(runs, "time_idle_with_work_ns"), _sum(runs, "time_samples")
    shares = {state: time / total for state, time in times.items()}
    return Split(shares, wasted and wasted / total, total / len(runs), samples, len(runs))


def sampling_note(splits: Sequence[Split]) -> str:
    samples = [each.samples for each in splits if each.samples is not None]
    if not samples:
        return ""
    doubt = ", which is too few: use longer runs" if min(samples) < _ENOUGH_SAMPLES else ""
    return f"The time split is sampled, {min(samples):,} times or more for a point{doubt}."


def split_table(cells: Sequence[Cell], axis: str | None) -> TextTable:
    """A row for each point that has a split, and a column for each state that occurs."""
    groups = group_along(cells, axis)
    rows, splits = [], []
    for place, group in groups:
        for cell in group:
            if found := split(cell):
                splits.append(found)
                shares = [*found.shares.values(), found.idle_with_work]
                names = [*map(show_label, place.values()), series_name(cell, axis)]
                rows.append([*names, *map(_show_share, shares)])
    header = [*groups[0][0], axis or "policy", *STATES.values(), IDLE_WITH_WORK]
    notes = [note] if (note := sampling_note(splits)) else []
    numeric = range(len(groups[0][0]) + 1, len(header))
    return TextTable(
        "Where the Ps' time went", header, rows, notes, numeric
    ).without_empty_columns()


def _show_share(share: float | None) -> str:
    if not share:
        return ""
    return f"{share:.1%}" if share >= 0.0005 else "<0.1%"


def _sum(runs: Sequence[Json], key: str) -> int | None:
    return sum(run[key] for run in runs) if all(key in run for run in runs) else None
