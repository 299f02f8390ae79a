"""The commands behind every picture and every table of measured numbers in the docs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from gmplab_analysis.errors import BadInputError, unknown

from ..host.installation import shipped_studies


@dataclass(frozen=True)
class Source:
    """Commands that run in an empty folder. The pages' markers say where their tables go."""

    commands: Sequence[str] = ()
    # Or a page under docs/, whose `sh` blocks are the commands.
    page: str = ""
    # For each picture in docs/figures, the file that the commands draw.
    pictures: Mapping[str, str] = field(default_factory=dict)
    # For each page under docs/ that is generated whole, the command that prints it.
    whole_pages: Mapping[str, str] = field(default_factory=dict)
    # A regular expression for the parts of the printed output that go into its table. With two
    # groups, it gives a name and a value for each row.
    excerpt: str = r"(?s).+"
    # The exit statuses with which the output is still a result.
    statuses: Collection[int] = (0,)
    # Whether it times the host, which must then be idle.
    native: bool = False


def _finding(name: str, *figures: str) -> Source:
    pictures = {f"{name}-{figure}.png": f"{name}/figures/{figure}.png" for figure in figures}
    return Source([f"./lab reproduce {name} --out ."], pictures=pictures)


def _sensitivity(name: str) -> Source:
    return Source([f"./lab sweep {name} --out costs --sensitivity"])


def _sweep_and_plot(name: str) -> list[str]:
    return [f"./lab sweep {name} --out {name}", f"./lab plot {name}"]


SOURCES = {
    "reference": Source(
        whole_pages={
            "reference/settings.md": "./lab reference",
            "reference/hooks.md": "./lab reference hooks",
        }
    ),
    "tour": Source(page="start/tour.md", pictures={"six-timeline.png": "six-timeline.png"}),
    "why-p": _finding("why-p", "speedup", "split", "causes"),
    "ablation": _finding("ablation", "time", "starvation"),
    "spin-limit": _finding("spin-limit", "pareto"),
    "handoff": _finding("handoff", "length"),
    "numa-gain": _finding("numa-gain", "step"),
    "numa-cost": _finding("numa-cost", "time"),
    "numa-programs": _finding("numa-programs", "time"),
    "numa-server": _finding("numa-server", "latency"),
    "one-queue": _finding("one-queue", "latency"),
    "two-choices": _finding("two-choices", "latency"),
    "time-slice": _finding("time-slice", "tails"),
    "idle-marking": _finding("idle-marking", "tails"),
    "many-cores": _finding("many-cores", "p99", "split"),
    "quota": _finding("quota", "p99", "split"),
    "batch-share": _finding("batch-share", "load", "trade"),
    "reserved-cores": _finding("reserved-cores", "tails"),
    "forced-stops": _finding("forced-stops", "tail"),
    **{name: _sensitivity(name) for name in shipped_studies() if name.endswith("-costs")},
    "held-out": Source(
        _sweep_and_plot("held-out"), pictures={"held-out-wall.png": "held-out/figures/wall.png"}
    ),
    "split-simulated": Source(["./lab benchmark-split --machine xeon-2s --procs 8 --repeats 3"]),
    # It exits with 1 if the model misses a criterion, which the docs must then show.
    "validation": Source(
        ["./lab validate --out validate"],
        pictures={"validation.png": "validate/validate.png"},
        excerpt=r"(?s)\A.*(?=\nFigure)",
        statuses=(0, 1),
    ),
    "tail-coverage": Source(["tests/analysis/tail_coverage.py"]),
    "demo": Source(
        ["./lab demo --out demo"],
        pictures={"native-overview.png": "demo/figures/native-overview.png"},
        native=True,
    ),
    "tutorial": Source(
        page="start/tutorial.md",
        pictures={"tutorial.png": "results/mine/figures/mine.png"},
        native=True,
    ),
    "bench": Source(
        ["./lab bench --repeats 11 --out bench"],
        pictures={"bench.png": "bench/bench.png"},
        native=True,
    ),
    "like-go": Source(
        ["./lab like-go --out like-go"],
        pictures={
            "like-go-requests.png": "like-go/figures/requests-load.png",
            "like-go-syscalls.png": "like-go/figures/syscalls-load.png",
        },
        native=True,
    ),
    "go-trace-guide": Source(
        page="guides/go-traces.md",
        pictures={"go-trace-scaling.png": "results/cores/figures/scaling.png"},
        native=True,
    ),
    # It exits with 1 if a prediction misses its criterion, which the docs must then show.
    "go-trace-fidelity": Source(["./lab validate-traces"], statuses=(0, 1), native=True),
    "go-trace-import": Source(["./lab benchmark-import"], native=True),
    "held-out-traces": Source(page="findings/fast.md", native=True),
    "growth": Source(_sweep_and_plot("growth"), native=True),
    "held-out-native": Source(_sweep_and_plot("held-out-native"), native=True),
    # The check exits with 1 if the model misses its limits, which the docs must then show.
    "calibration": Source(
        ["./lab calibrate", "./lab calibrate --check"],
        excerpt=r"(?s)Median size of the error.*",
        statuses=(0, 1),
        native=True,
    ),
    "simulator-speed": Source(["./lab calibrate --speed --repeats 9"], native=True),
    "simulator-scale": Source(["./lab benchmark-scale"], native=True),
    "split-native": Source(["./lab benchmark-split"], native=True),
    "sweep-costs": Source(["./lab benchmark-sweep"], native=True),
    "watching": Source(
        [
            "gmplab-micro --benchmark_filter=^watch/ --benchmark_repetitions=201"
            " --benchmark_min_time=0.02 --benchmark_enable_random_interleaving=true"
            " --benchmark_report_aggregates_only=true"
        ],
        excerpt=r"(watch/\w+/\w+)\S*_median +([\d.]+ ns)",
        native=True,
    ),
}


def choose_sources(names: Sequence[str], *, native: bool) -> list[str]:
    """Those named, or else all the native ones or all the others."""
    for name in names:
        if name not in SOURCES:
            raise BadInputError(unknown("source", name, SOURCES))
        if SOURCES[name].native and not native:
            raise BadInputError(f"{name} times this host. Add --native once the host is idle")
    alike = [name for name, source in SOURCES.items() if source.native == native]
    return list(dict.fromkeys(names or alike))
