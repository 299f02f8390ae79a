"""What a reader must be told beside a number: where it came from, and reasons to doubt it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from gmplab.results import Cell
from gmplab.runners import Json

from .measure import Measure
from .statistics import ENOUGH_RUNS

# Settings that change timings through the operating system rather than through the scheduler.
_CONFOUNDERS = {"placement": "pinning", "cpus": "the set of CPUs"}
# The rarest quantile that may still have enough samples when a run raises the flag.
_SPARED = {"few_samples_p99": 0.5, "few_samples_p999": 0.99}


def origin(cells: Sequence[Cell]) -> str:
    """For example "Simulated: xeon-2s, 16 Ps", or "Native: " and the CPU's name."""
    parts = []
    if native := [cell for cell in cells if not cell.resolved["simulated"]]:
        cpus = _distinct(run["environment"].get("cpu") for cell in native for run in cell.ok)
        parts.append(f"Native: {', '.join(cpus) or 'this host'}")
    if machines := _distinct(c.resolved["machine"] for c in cells if c.resolved["simulated"]):
        parts.append(f"Simulated: {', '.join(machines)}")
    procs = {cell.resolved["procs"] for cell in cells}
    return "; ".join(parts) + (f", {show_procs(*procs)}" if len(procs) == 1 else "")


def show_procs(count: int) -> str:
    return f"{count} P" if count == 1 else f"{count} Ps"


def flags(cell: Cell, measure: Measure) -> list[str]:
    """Of a quantile, all but those that doubt only a rarer one."""
    raised = {flag for record in cell.ok for flag in record.get("flags", [])}
    if measure.quantile:
        raised -= {flag for flag, spared in _SPARED.items() if measure.quantile[1] <= spared}
    return sorted(raised)


def failures(cell: Cell) -> str:
    """For example "2 timeout, 1 crash"."""
    statuses = Counter(record["status"] for record in cell.failures)
    return ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))


def warnings(cells: Sequence[Cell]) -> list[str]:
    """About these points as a whole."""
    found = []
    fewest = min((len(cell.ok) for cell in cells if cell.ok), default=ENOUGH_RUNS)
    if fewest < ENOUGH_RUNS:
        found.append(f"Too few runs: an interval needs {ENOUGH_RUNS}, and a point has {fewest}.")
    runs = [record for cell in cells for record in cell.ok]
    native = [record for record in runs if not record["simulated"]]
    simulated = [record for record in runs if record["simulated"]]
    if _mixed(native, "build") or _mixed(simulated, "build"):
        found.append("Runs of different builds are mixed.")
    if _mixed(native, "host"):
        found.append("Native runs of different hosts are mixed.")
    return found


def one_node_warning(cells: Sequence[Cell]) -> list[str]:
    for cell in cells:
        if cell.resolved["policy"] == "numa" and cell.ok:
            nodes = cell.ok[0]["environment"].get("topology", {}).get("nodes")
            if nodes == 1:
                machine = cell.resolved["machine"] if cell.resolved["simulated"] else "This host"
                return [f"{machine} has one NUMA node, where numa has little to show."]
    return []


def confounder_warnings(differing: Iterable[str]) -> list[str]:
    return [
        f"The series also differ in {_CONFOUNDERS[key]}. To rule that out, set {key} for all."
        for key in differing
        if key in _CONFOUNDERS
    ]


def _mixed(records: Sequence[Json], key: str) -> bool:
    return len({record["environment"][key] for record in records}) > 1


def _distinct(names: Iterable[str | None]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name]
