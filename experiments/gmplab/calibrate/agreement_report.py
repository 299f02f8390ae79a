"""How far simulated times are from native ones: the tables and criteria of `calibrate --check`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import median

from gmplab_analysis.output.terminal import print_table
from gmplab_analysis.units import show

LARGEST_MEDIAN_ERROR = 0.10
LARGEST_FACTOR = 2
# Presets that are nearer than this natively are in no particular order.
CLEAR_RATIO = 1.2

# Its arrivals set its wall time, so predicting that proves nothing. It is here for its tail.
PACED = ("requests",)
METRICS = ("wall_ns", "cpu_ns", "latency_p99_ns")


@dataclass(frozen=True)
class ComparedPoint:
    """One point, with the typical value of each metric on both machines."""

    workload: str
    policy: str
    procs: int
    native: Mapping[str, float]
    simulated: Mapping[str, float]
    # How far a native run's judged time typically is from the typical one, as a share of it.
    noise: float = 0
    judged_metric: str = "wall_ns"

    @property
    def factor(self) -> float:
        """Between the two judged times. It is 1 or more, so half and double are equally wrong."""
        low, high = sorted(side[self.judged_metric] for side in (self.native, self.simulated))
        return high / low

    def error(self, metric: str) -> float | None:
        if not self.native.get(metric) or metric not in self.simulated:
            return None
        return self.simulated[metric] / self.native[metric] - 1


def median_error(cases: Sequence[ComparedPoint], metric: str) -> float | None:
    counted = [case for case in cases if metric != "wall_ns" or case.workload not in PACED]
    errors = [abs(error) for case in counted if (error := case.error(metric)) is not None]
    return median(errors) if errors else None


def clear_pairs(cases: Sequence[ComparedPoint]) -> list[tuple[ComparedPoint, ComparedPoint]]:
    """Each faster and slower preset at one point, where natively they clearly differ."""
    return [
        (fast, slow)
        for fast, slow in permutations(cases, 2)
        if (fast.workload, fast.procs) == (slow.workload, slow.procs)
        and slow.native["wall_ns"] > CLEAR_RATIO * fast.native["wall_ns"]
    ]


def report(main: Sequence[ComparedPoint], wider: Sequence[ComparedPoint]) -> bool:
    """Prints the tables, and returns whether all criteria are met."""
    _print_main_tables(main)
    if wider:
        _print_cells("The wider check", wider)
    cells = [*main, *wider]
    if far := [cell for cell in cells if cell.factor > LARGEST_FACTOR]:
        _print_cells(f"Cells beyond {LARGEST_FACTOR}x", far)
    pairs = clear_pairs(main)
    wrong = [(a, b) for a, b in pairs if b.simulated["wall_ns"] <= a.simulated["wall_ns"]]
    if wrong:
        print_table(
            "Presets in the wrong order",
            ("workload", "Ps", "wall time of", "native", "simulated"),
            [_ratio_row(fast, slow) for fast, slow in wrong],
        )
    error = median_error(main, "wall_ns")
    accurate = error is not None and error <= LARGEST_MEDIAN_ERROR
    print(
        f"{_verdict(accurate)}: the median error in wall time is {_percent(error, '')}; "
        f"the limit is {LARGEST_MEDIAN_ERROR:.0%}."
    )
    print(
        f"{_verdict(not far)}: {len(cells) - len(far)} of the {len(cells)} cells are within "
        f"{LARGEST_FACTOR}x; the worst is off by {max(cell.factor for cell in cells):.2f}x."
    )
    print(
        f"{_verdict(not wrong)}: {len(pairs) - len(wrong)} of the {len(pairs)} pairs of presets "
        f"that differ natively by over {CLEAR_RATIO - 1:.0%} are simulated in the same order."
    )
    print(f"This check says nothing about more than {_procs(main)[-1]} Ps.")
    return accurate and not far and not wrong


def _print_main_tables(cases: Sequence[ComparedPoint]) -> None:
    presets = dict.fromkeys(case.policy for case in cases)
    groups = {policy: [case for case in cases if case.policy == policy] for policy in presets}
    header = ["workload", "Ps"]
    for name in ("wall", "CPU", "p99"):
        header += [f"native {name}", f"simulated {name}", "error"]
    for policy, group in groups.items():
        print_table(policy, header, map(_row, group))

    groups |= {f"{count} P": [c for c in cases if c.procs == count] for count in _procs(cases)}
    print_table(
        f"Median size of the error (wall time leaves out {', '.join(PACED)})",
        ("", "wall", "CPU", "p99", "native noise in wall"),
        [
            (
                name,
                *(_percent(median_error(group, metric), "") for metric in METRICS),
                _percent(median(case.noise for case in group), ""),
            )
            for name, group in (groups | {"all": list(cases)}).items()
        ],
    )


def _print_cells(title: str, cells: Sequence[ComparedPoint]) -> None:
    header = ("case", "preset", "Ps", "time", "native", "simulated", "ratio", "native noise")
    print_table(title, header, map(_cell_row, cells))


def _cell_row(cell: ComparedPoint) -> list[str]:
    metric = cell.judged_metric
    native, simulated = cell.native[metric], cell.simulated[metric]
    return [
        cell.workload,
        cell.policy,
        str(cell.procs),
        metric,
        show(metric, native),
        show(metric, simulated),
        f"{simulated / native:.2f}",
        _percent(cell.noise, ""),
    ]


def _procs(cases: Sequence[ComparedPoint]) -> list[int]:
    return sorted({case.procs for case in cases})


def _row(case: ComparedPoint) -> list[str]:
    row = [case.workload, str(case.procs)]
    for metric in METRICS:
        sides = (case.native, case.simulated)
        row += [show(metric, side[metric]) if metric in side else "" for side in sides]
        row.append(_percent(case.error(metric), "+"))
    return row


def _ratio_row(fast: ComparedPoint, slow: ComparedPoint) -> list[str]:
    return [
        fast.workload,
        str(fast.procs),
        f"{slow.policy} / {fast.policy}",
        f"{slow.native['wall_ns'] / fast.native['wall_ns']:.2f}",
        f"{slow.simulated['wall_ns'] / fast.simulated['wall_ns']:.2f}",
    ]


def _percent(share: float | None, sign: str) -> str:
    return "" if share is None else f"{share:{sign}.1%}"


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"
