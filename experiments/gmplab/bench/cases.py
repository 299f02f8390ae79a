"""The programs that every runtime runs, and their sizes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

HTTP = "http"


@dataclass(frozen=True)
class BenchCase:
    """A workload of gmplab's, and the one of its parameters that sets its size."""

    parameter: str
    full: int
    quick: int
    # With a thread for each task, this stays within a second and Linux's usual limits.
    for_threads: int
    others: Mapping[str, int] = field(default_factory=dict)

    def size(self, *, quick: bool, threads: bool = False) -> int:
        size = self.quick if quick else self.full
        return min(size, self.for_threads) if threads else size


CASES = {
    "spawn": BenchCase("tasks", 1_000_000, 50_000, 3_000),
    "yield": BenchCase("rounds", 20_000, 1_000, 1_000, {"tasks": 100}),
    "pingpong": BenchCase("rounds", 1_000_000, 50_000, 5_000),
    "skynet": BenchCase("leaves", 1_000_000, 10_000, 1_000),
    "fib": BenchCase("n", 30, 20, 15),
    "mutex": BenchCase("rounds", 20_000, 2_000, 20_000, {"tasks": 100}),
    "skynet-handles": BenchCase("leaves", 1_000_000, 10_000, 1_000, {"handles": True}),
    "fib-handles": BenchCase("n", 30, 20, 15, {"handles": True}),
    HTTP: BenchCase("count", 50_000, 5_000, 50_000, {"connections": 100}),
}
FORK_JOIN = ("spawn", "skynet", "fib", "skynet-handles", "fib-handles")


def workload_of(case: str) -> str:
    return case.removesuffix("-handles")
