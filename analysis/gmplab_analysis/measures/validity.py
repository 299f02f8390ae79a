"""The rule that a run which measured something other than its scheduler gets no verdict.

Every comparison asks here, through `readings`. The objections are derived from what any record
holds, so they apply to stored results too. docs/reference/records.md says why the other flags
raise none.
"""

from collections.abc import Iterable, Iterator, Sequence

from ..records.results import Cell
from ..values import Json
from .measure import Measure

# An objection is a reason to give no verdict. Each has its cause and its remedy here.
OBJECTIONS = {
    "generator_bottleneck": (
        "the load generator fell behind, so the runs measured it and not the scheduler",
        "Offer fewer requests a second (raise workload.mean, or lower the load or the Ps), and"
        " natively leave the generator a CPU",
    ),
    "generator_saturated": (
        "the client was fully busy, so the rate may be its own and not the server's",
        "Leave the client more CPUs, or compare the CPU time of a request",
    ),
    "threads_refused": (
        "the host refused threads that the scheduler asked for",
        "Raise ulimit -u or the control group's pids.max, or set handoff.max_threads below it",
    ),
    "unlike_stack_guards": (
        "the series had different stack guards, which differ in cost",
        "Give stack.guard one value for all, other than auto",
    ),
    "foreign_load": (
        "other programs were using the host",
        "Stop them and measure again (sweep with --retry-disturbed, tune into a new folder)",
    ),
    "throttled": (
        "a CPU quota stopped the process",
        "Use fewer Ps, or raise the quota",
    ),
    "binding_refused": (
        "the kernel did not pin the threads as the placement asked",
        "Run where binding is allowed, or set placement=none",
    ),
    "no_dispatcher": (
        "no CPU was left for the dispatcher that a policy asked for, so sysmon stood in for it",
        "Give the run at least two CPUs, and no more Ps than CPUs",
    ),
    "random_interleaving": (
        "the simulator held threads up at random, to find races",
        "Set machine.interleave=timed",
    ),
    "no_requests": (
        "no request arrived in the measured window",
        "Raise workload.count or workload.duration",
    ),
    "smaller_size": (
        "one runtime ran a smaller size than the other",
        "Take the ratio as a guide only",
    ),
    "both_unfinished": (
        "both series left requests unfinished, so both latencies are only lower bounds",
        "Lower the load, or raise workload.drain",
    ),
    "both_at_top": (
        "both series met the target at the top of the search, so both answers are only bounds",
        "Let the search go higher",
    ),
}

# A run with one of these flags measured something else, whatever the measure is.
_DECISIVE_FLAGS = frozenset(
    {
        "foreign_load",
        "binding_refused",
        "no_dispatcher",
        "random_interleaving",
        "no_requests",
        "smaller_size",
    }
)
# The share of a latency that may pass before the generator submits the request. Beyond it, a run
# raises the flag generator_lagged.
_TOLERATED_LAG = 0.1
# Beyond this share, requests wait longer for the generator than for the scheduler.
_DOMINANT_LAG = 0.5
_MEDIAN_LATENCY = "latency_p50_ns"


def objections(measure: Measure, cell: Cell, beside: Sequence[Cell] = ()) -> frozenset[str]:
    """The objections to a point's number. One bad run is enough: dropping it would be a bias."""
    own = frozenset(name for run in cell.ok for name in _to_run(measure, cell, run))
    return own | _unlike_guards(run for each in beside for run in each.ok)


def objections_to_ratio(measure: Measure, cell: Cell, baseline: Cell) -> frozenset[str]:
    """The objections to a ratio. Only the runs that pair up count, as it rests on no others."""
    found: set[str] = set()
    for (run, _), (base, _) in measure.pairs(cell, baseline):
        found.update(_to_run(measure, cell, run), _to_run(measure, baseline, base))
        found |= _unlike_guards([run, base])
        if _is_cut_off(measure, run) and _is_cut_off(measure, base):
            found.add("both_unfinished")
        at_top = all("target_met_at_top" in each["flags"] for each in (run, base))
        if at_top and measure.bare_name.startswith("highest_"):
            found.add("both_at_top")
    return frozenset(found)


def _unlike_guards(runs: Iterable[Json]) -> frozenset[str]:
    """Objects if native runs asked for the same stack guard and got different ones."""
    got: dict[object, set[str]] = {}
    for run in runs:
        if not run["simulated"] and (guard := run["environment"].get("stack_guard")):
            got.setdefault(run["settings"].get("stack.guard"), set()).add(guard)
    unlike = any(len(guards) > 1 for guards in got.values())
    return frozenset(["unlike_stack_guards"] if unlike else [])


def _to_run(measure: Measure, cell: Cell, run: Json) -> Iterator[str]:
    yield from _to_record(measure, run)
    # A search's answer also rests on the run just above it, which missed the target.
    probes = (each for probe in cell.probes for each in probe.ok if each["block"] == run["block"])
    if missed := next((each for each in probes if not each["probe"]["met"]), None):
        yield from _to_record(Measure(cell.resolved["search"]["measure"]), missed)


def _to_record(measure: Measure, run: Json) -> Iterator[str]:
    flags = run["flags"]
    yield from _DECISIVE_FLAGS.intersection(flags)
    # Whoever asks for more Ps than the quota allows is studying the quota.
    if "throttled" in flags and "oversubscribed" not in flags:
        yield "throttled"
    # The counter is read, and not the flag, which older records lack.
    if run["counters"].get("thread_failures") and measure.bare_name != "thread_failures":
        yield "threads_refused"
    if "generator_saturated" in flags and "wall_ns" in (measure.bare_name, measure.per):
        yield "generator_saturated"
    if _generator_was_bottleneck(measure, run):
        yield "generator_bottleneck"


def _generator_was_bottleneck(measure: Measure, run: Json) -> bool:
    """Tells a slow generator from an overloaded scheduler by where the requests waited.

    Either can raise the flag `saturated`. Behind a slow generator, requests wait to be submitted,
    which is its lag. Under an overloaded scheduler they are submitted, and wait afterwards.
    """
    if measure.bare_name.startswith("generator_"):
        return False
    if "generator_lag_p50_ns" not in run["metrics"]:
        # An outside command may raise the flag without saying how long the lag was.
        return "generator_lagged" in run["flags"]
    at_median = _share_of_lag(_MEDIAN_LATENCY, run)
    if not measure.bare_name.startswith("latency_"):
        # CPU time and counters hold for as long as the planned load was offered.
        return at_median > _DOMINANT_LAG
    # An overloaded scheduler also slows the calls that submit to it, and that is its own doing.
    limit = _DOMINANT_LAG if "saturated" in run["flags"] else _TOLERATED_LAG
    return max(at_median, _share_of_lag(measure.bare_name, run)) > limit


def _share_of_lag(latency: str, run: Json) -> float:
    """The generator's lag over the latency, both at the percentile that `latency` names."""
    lag = Measure(latency.replace("latency_", "generator_lag_")).value(run)
    whole = Measure(latency).value(run)
    return lag / whole if lag and whole else 0


def _is_cut_off(measure: Measure, run: Json) -> bool:
    """Whether the measure reaches requests that were given up, whose latency is unknown."""
    if "unfinished_requests" not in run["flags"] or not measure.bare_name.startswith("latency_"):
        return False
    share = measure.quantile[1] if measure.quantile else 1
    return bool(run["metrics"]["unfinished"] > (1 - share) * run["result"]["requests"])
