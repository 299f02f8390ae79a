"""Other people's measurements of real machines, each with the run that repeats it here.

docs/internals/validation.md says how each was taken. Never change a size below in order to make an
error smaller.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from gmplab_analysis.values import Value

from ..runners.client import Request


class Role(StrEnum):
    """What an experiment's errors can prove."""

    FITTED = "fitted"  # Parameters were set to match it, so nothing.
    JUDGED = "judged"  # No number was fitted to it, and the criteria apply.
    BOUNDED = "bounded"  # It is judged alone, by the largest error of its kind.
    SPEED_UP = "speed-up"  # Another runtime was measured, so only its speed-ups are compared.


@dataclass(frozen=True)
class Bound:
    """The largest error that the experiments of one kind may have."""

    kind: str
    error: float


THREADS = "threads"
RATE = "1000 requests/s"


@dataclass(frozen=True)
class Experiment:
    name: str
    credit: str
    role: Role
    # Without what the `axis` gives.
    request: Request
    # By the value on the axis, in rising order: the measured `metric`.
    real_ns: Mapping[int, float]
    axis: str = THREADS
    # By default the wall time for one operation of all threads together.
    metric: str = "op_ns"
    # The unit in which its times are shown.
    unit: str = "ns"
    bound: Bound | None = None
    # Further settings for some values on the axis.
    settings_at: Mapping[int, Mapping[str, Value]] = field(default_factory=dict)

    def request_at(self, value: int) -> Request:
        settings = {**self.request.settings, **self.settings_at.get(value, {})}
        if self.axis == THREADS:
            return replace(self.request, procs=value, settings=settings)
        return replace(self.request, settings=settings | {"workload.rate": 1000 * value})


_DOWNS = "Travis Downs, travisdowns/concurrency-hierarchy-bench"
_XSYNC = "Felix Geisendörfer, in puzpuzpuz/xsync"
_EGORUSHKIN = "Maxim Egorushkin, max0x7ba/atomic_queue"
_LIBFORK = "thirtythreeforty, in Conor Williams's ConorWilliams/libfork"
_SKYLOFT = "the authors of Skyloft, yhtzd/skyloft"
_MICROSECOND = 1e3
_MILLISECOND = 1e6


def _contend(machine: str, operation: str) -> Request:
    settings = {"placement": "compact", "workload.operation": operation, "workload.duration": "2ms"}
    return Request("contend", "gmp", machine, settings=settings)


def _divide(**parameters: Value) -> Request:
    settings = {f"workload.{key}": value for key, value in parameters.items()}
    return Request("divide", "forkjoin", "graviton3", settings=settings)


def _from_milliseconds(times: Mapping[int, float]) -> dict[int, float]:
    return {threads: time * _MILLISECOND for threads, time in times.items()}


# Of the requests 99.5% take 4 µs, and the others 10 ms. The real machine runs at 2 GHz.
_PREEMPTING_SERVER = Request(
    "requests",
    "global",
    "xeon-2s",
    20,
    {
        "placement": "compact",
        "steal": "none",
        "spin": "always",
        "preempt": "deadline",
        "preempt.slice": "30us",
        "workload.service": "bimodal",
        "workload.long_share": 0.005,
        "workload.long_ratio": 2500,
        "workload.mean": "53980ns",
        "workload.warmup": "200ms",
        "workload.duration": "3s",
        "machine.cpu.slowdown": 1.5,
        # Fitted to the source's overloaded run at 363,000 a second, which is no row below.
        "machine.runtime.preempt": "1us",
    },
)


def _latency(percentile: str, microseconds: Mapping[int, float]) -> Experiment:
    return Experiment(
        f"{percentile} with preemption",
        _SKYLOFT,
        Role.BOUNDED,
        _PREEMPTING_SERVER,
        {rate: time * _MICROSECOND for rate, time in microseconds.items()},
        axis=RATE,
        metric=f"latency_{percentile}_ns",
        unit="µs",
        bound=Bound("tail latency", 1.5),
        # Workers that spin cost the host most, and where they do a shorter run gives the same.
        settings_at={148: {"workload.duration": "500ms"}, 222: {"workload.duration": "2s"}},
    )


EXPERIMENTS = (
    Experiment(
        "Atomic add",
        _DOWNS,
        Role.FITTED,
        _contend("graviton2", "add"),
        {1: 5.3, 2: 8.5, 4: 8.7, 8: 9.4, 16: 9.4},
    ),
    Experiment(
        "Atomic add from Go",
        _XSYNC,
        Role.FITTED,
        _contend("graviton2", "add"),
        {1: 7.6, 2: 12.6, 4: 13.5, 8: 12.7, 16: 12.8, 32: 13.0, 64: 12.9},
    ),
    Experiment(
        "Compare-and-swap loop",
        _DOWNS,
        Role.FITTED,
        _contend("graviton2", "cas"),
        {1: 8.4, 2: 26.1, 4: 29.1, 8: 40.4, 16: 39.9},
    ),
    Experiment(
        "Ticket lock",
        _DOWNS,
        Role.JUDGED,
        _contend("graviton2", "ticket-lock"),
        {1: 12.2, 2: 133, 4: 170, 8: 249, 16: 428},
    ),
    Experiment(
        "Futex lock",
        _DOWNS,
        Role.JUDGED,
        _contend("graviton2", "futex-lock"),
        {1: 16.2, 2: 214, 4: 138, 8: 123, 16: 104},
    ),
    Experiment(
        "Channel",
        _XSYNC,
        Role.JUDGED,
        Request("channel", "gmp", "graviton2", settings={"workload.items": 20_000}),
        {1: 283, 2: 406, 4: 549, 8: 754, 16: 828, 32: 810, 64: 832},
    ),
    # The source counts pairs of a producer and a consumer: 1, 2, 4, 7, 8 and 14.
    Experiment(
        "Ring behind a spin lock",
        _EGORUSHKIN,
        Role.JUDGED,
        _contend("xeon-6132", "ring"),
        {2: 167, 4: 249, 8: 383, 14: 553, 16: 948, 28: 1_880},
    ),
    # One thread's time is fitted, and as everywhere not judged.
    Experiment(
        "Sum of 400 MB",
        _LIBFORK,
        Role.BOUNDED,
        _divide(problem="sum", bytes="400000000B"),
        _from_milliseconds({1: 17.5, 2: 9.05, 4: 4.75, 8: 2.61, 16: 1.76, 32: 1.54, 64: 1.33}),
        unit="ms",
        bound=Bound("bandwidth", 1.3),
    ),
    _latency("p50", {148: 5.20, 222: 5.31, 296: 7.52, 326: 22.2}),
    _latency("p99", {148: 7.37, 222: 16.7, 296: 55.0, 326: 134}),
    # The real matrices have 1,024 rows and these have 512, which takes an eighth of the time.
    Experiment(
        "Matrix product",
        _LIBFORK,
        Role.SPEED_UP,
        _divide(problem="matrix", levels=9),
        _from_milliseconds({1: 670, 2: 332, 4: 167, 8: 83.6, 16: 42.1, 32: 21.2, 64: 10.7}),
    ),
    # The real run is fib(30), which is 11 times the work. Its time on one thread is anomalous.
    Experiment(
        "Fibonacci",
        _LIBFORK,
        Role.SPEED_UP,
        _divide(problem="fib", n=25),
        _from_milliseconds({2: 47.9, 4: 24.6, 8: 12.5, 16: 6.20, 32: 3.14, 64: 1.61}),
    ),
)
