"""What a reader must be told beside a number: where it came from, and reasons to doubt it."""

from collections.abc import Collection, Iterable, Sequence

from ..output.text_table import abridge
from ..records.origins import HOST_AXIS
from ..records.results import Cell
from ..statistics import ENOUGH_RUNS
from ..values import Json
from .differences import confounders
from .match import describe_match
from .readings import SHORT_RUNS, Reading
from .validity import OBJECTIONS

# An interval that goes further than this share from its estimate draws a warning.
NOISY = 0.2


def origin(cells: Sequence[Cell], *, quick: bool = False) -> str:
    """For example "Simulated: xeon-2s, 16 Ps", or "Native: " and the CPU's name."""
    parts = []
    if native := [cell for cell in cells if not cell.resolved["simulated"]]:
        cpus = _distinct(run["environment"].get("cpu") for cell in native for run in cell.ok)
        parts.append(f"Native: {abridge(cpus) or 'this host'}")
    if machines := _distinct(c.resolved["machine"] for c in cells if c.resolved["simulated"]):
        parts.append(f"Simulated: {abridge(machines)}")
    procs = {cell.resolved["procs"] for cell in cells}
    size = [show_procs(*procs)] if len(procs) == 1 else []
    return ", ".join(["; ".join(parts), *size, *["quick size"] * quick])


def show_procs(count: int) -> str:
    return f"{count} P" if count == 1 else f"{count} Ps"


def show_runs(counts: Iterable[int], noun: str = "run") -> str:
    """For example "5 runs", or "4 to 5 runs"."""
    least, *others = sorted(set(counts))
    return f"{least} to {others[-1]} {noun}s" if others else f"{least} {noun}{'s' * (least != 1)}"


def method(readings: Iterable[Reading], *, intervals: bool) -> str:
    """How the numbers were made."""
    estimates = [reading.estimate for reading in readings if reading.estimate]
    counts = {estimate.runs for estimate in estimates}
    if not counts:
        return ""
    if counts == {1}:
        return "One run for each point."
    summary = f"Median of {show_runs(counts)}"
    if not intervals:
        reach = max(estimate.reach(estimate.value) for estimate in estimates)
        noise = f" Noisy runs: an interval reaches {reach:.0%} from its estimate."
        return f"{summary}." + noise * (reach > NOISY)
    if max(counts) < ENOUGH_RUNS:
        return f"{summary}, with their range."
    return f"{summary}, with {confidence(counts)} intervals."


def confidence(counts: Collection[int]) -> str:
    """What the intervals from these numbers of runs are: "95%", "94%" or "range"."""
    if max(counts, default=0) < ENOUGH_RUNS:
        return "range"
    return "94%" if ENOUGH_RUNS in counts else "95%"


def correction(among: int) -> str:
    """Why a ratio may be unclear although its own interval leaves out 1."""
    return f"The verdicts are corrected for {among:,} comparisons." if among > 1 else ""


def withheld(named: Iterable[tuple[str, Reading]], *, advice: bool = True) -> list[str]:
    """For each objection to these readings, a sentence with its points, cause and remedy."""
    points: dict[str, dict[str, None]] = {}
    for name, reading in named:
        for objection in reading.objections:
            points.setdefault(objection, {})[name] = None
    return [
        f"No verdict on {abridge(points[objection], 3, '; ')}: {cause}." + f" {remedy}." * advice
        for objection, (cause, remedy) in OBJECTIONS.items()
        if objection in points
    ]


def short_runs(readings: Iterable[Reading], *, advice: bool = True) -> list[str]:
    if not any(SHORT_RUNS in reading.doubts for reading in readings):
        return []
    return [
        f"Runs are too short ({SHORT_RUNS}): rare events decide the tail, so that of a far longer"
        " run may lie above the interval." + " Use longer runs." * advice
    ]


def warnings(cells: Sequence[Cell], axis: str | None, *, advice: bool = True) -> list[str]:
    """About these points as a whole, when they are compared along `axis`."""
    checks = (_too_few_runs, _survivors, _mixed_origins, _run_apart, _one_node, _matches)
    found = [warning for check in checks for warning in check(cells)]
    for key, words in confounders(cells, axis).items():
        remedy = f" To rule that out, set {key} for all." if advice else ""
        found.append(f"The series also differ in {words}.{remedy}")
    return found


def _too_few_runs(cells: Sequence[Cell]) -> list[str]:
    fewest = min((len(cell.ok) for cell in cells if cell.ok), default=ENOUGH_RUNS)
    if fewest >= ENOUGH_RUNS:
        return []
    return [f"Too few runs: an interval needs {ENOUGH_RUNS}, and a point has {fewest}."]


def _survivors(cells: Sequence[Cell]) -> list[str]:
    if any(cell.ok and run["status"] == "timeout" for cell in cells for run in cell.failures):
        return ["Runs that timed out are left out, which flatters their points."]
    return []


def _run_apart(cells: Sequence[Cell]) -> list[str]:
    """A sweep that is never changed or retried has one native block for each seed."""
    native = [run for cell in cells if not cell.resolved["simulated"] for run in cell.ok]
    if len({run["block"] for run in native}) > len({run["seed"] for run in native}):
        return ["Some points ran later than others; only ratios are free of the host's drift."]
    return []


def _mixed_origins(cells: Sequence[Cell]) -> list[str]:
    native, simulated = (
        [run for cell in cells if cell.resolved["simulated"] == wanted for run in cell.ok]
        for wanted in (False, True)
    )
    found = []
    if _count(native, "build") > 1 or _count(simulated, "build") > 1:
        found.append("Runs of different builds are shown apart.")
    if len({cell.axes.get(HOST_AXIS) for cell in cells}) > 1:
        found.append("Unlike hosts are shown apart.")
    elif (hosts := _count(native, "host")) > 1:
        found.append(f"The native runs come from {hosts} like hosts.")
    if _count(native, "timer_slack") > 1:
        found.append("The native runs differ in timer slack.")
    return found


def _one_node(cells: Sequence[Cell]) -> list[str]:
    for cell in cells:
        if cell.resolved.get("base_policy", cell.resolved["policy"]) == "numa" and cell.ok:
            nodes = cell.ok[0]["environment"].get("topology", {}).get("nodes")
            if nodes == 1:
                machine = cell.resolved["machine"] if cell.resolved["simulated"] else "This host"
                return [f"{machine} has one NUMA node, where numa has little to show."]
    return []


def _matches(cells: Sequence[Cell]) -> list[str]:
    """Every run of a Go trace carries the same match, so there is one sentence for each trace."""
    found = {
        cell.resolved["settings"]["workload.file"]: describe_match(cell.ok[0]["metrics"])
        for cell in cells
        if cell.ok and cell.resolved["workload"] == "go-trace"
    }
    several = len(found) > 1
    return [f"{file}: " * several + sentence for file, sentence in found.items() if sentence]


def _count(runs: Sequence[Json], key: str) -> int:
    return len({run["environment"].get(key) for run in runs} - {None, ""})


def _distinct(names: Iterable[str | None]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name]
