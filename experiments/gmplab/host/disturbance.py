"""How much of this process's CPUs went to others while it was measuring."""

import os
import resource
import time
from pathlib import Path

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.values import Json

FOREIGN_LOAD = "foreign_load"
# Under this key a record brings along the attempts that it replaces, on its way to the store.
DISTURBED_ATTEMPTS = "disturbed_attempts"

_STAT = Path("/proc/stat")
_MOST_SHARE = 0.1
# On a large host a tenth would hide several busy programs.
_MOST_CPUS = 0.5
# A burst of other work passes. A host that is always busy only makes the sweep this much longer.
_RETRIES = 2


def most_retries() -> int:
    """How often a sweep repeats one run because others disturbed it."""
    text = os.environ.get("GMPLAB_DISTURBED_RETRIES") or str(_RETRIES)
    if not text.isdecimal() or len(text) > 2:
        raise BadInputError(f"GMPLAB_DISTURBED_RETRIES is '{text}'; it takes a number, 0 to 99")
    return int(text)


def is_worth_repeating(record: Json) -> bool:
    """Whether a run was disturbed. A failed one does not count: a retry could hide a crash."""
    return FOREIGN_LOAD in record["flags"] and record["status"] == "ok"


class Disturbance:
    """Measures other programs' CPU time from now on. Our ended children count as this process."""

    def __init__(self) -> None:
        self._cpus = {f"cpu{number}" for number in os.sched_getaffinity(0)}
        # Each line is rounded to whole ticks, so the one for all CPUs is better than their sum.
        self._lines = {"cpu"} if self._cpus == _idle_ticks().keys() - {"cpu"} else self._cpus
        self._tick = 1 / os.sysconf("SC_CLK_TCK")
        self._before = self._others_since_boot()
        self._began = time.monotonic()

    def others_seconds(self) -> float:
        return self._others_since_boot() - self._before

    def warning(self) -> str | None:
        others, disturbed = self.verdict()
        if not disturbed:
            return None
        share = others / len(self._cpus)
        return f"the host was not idle: others had {share:.0%} of its CPUs, so the times are wrong"

    def note_in(self, record: Json) -> None:
        others, disturbed = self.verdict()
        record["environment"]["foreign_cpus"] = round(others, 2)
        if disturbed:
            record["flags"].append(FOREIGN_LOAD)

    def verdict(self) -> tuple[float, bool]:
        """How many CPUs others kept busy on average, and whether that is too many."""
        elapsed = time.monotonic() - self._began
        # Idle and I/O wait can each have lost a tick to rounding.
        certain = self.others_seconds() - 2 * self._tick * len(self._lines)
        others = max(certain, 0) / elapsed
        return others, others > min(_MOST_SHARE * len(self._cpus), _MOST_CPUS)

    def _others_since_boot(self) -> float:
        """Others' CPU time, derived from idle time, since the kernel only samples busy time."""
        idle = sum(ticks for name, ticks in _idle_ticks().items() if name in self._lines)
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        own = sum(usage.ru_utime + usage.ru_stime for usage in usages)
        return time.monotonic() * len(self._cpus) - idle * self._tick - own


def _idle_ticks() -> dict[str, int]:
    """The idle ticks of "cpu0", "cpu1" and so on, and their sum as "cpu"."""
    lines = [line.split() for line in _STAT.read_text().splitlines() if line.startswith("cpu")]
    return {name: int(fields[3]) + int(fields[4]) for name, *fields in lines}
