"""How much of this process's CPUs went to others while it was measuring."""

import os
import time
from pathlib import Path

_MOST = 0.1


class Disturbance:
    """Counts from when it is made. Children that have ended count as this process."""

    def __init__(self) -> None:
        self._cpus = {f"cpu{number}" for number in os.sched_getaffinity(0)}
        self._began = time.monotonic()
        self._before = self._others_since_boot()

    def others_seconds(self) -> float:
        return self._others_since_boot() - self._before

    def warning(self) -> str | None:
        share = self.others_seconds() / ((time.monotonic() - self._began) * len(self._cpus))
        if share <= _MOST:
            return None
        return f"the host was not idle: others had {share:.0%} of its CPUs, so the times are wrong"

    def _others_since_boot(self) -> float:
        ticks = 0
        for name, *fields in map(str.split, Path("/proc/stat").read_text().splitlines()):
            if name in self._cpus:
                user, nice, system, _idle, _iowait, irq, softirq, steal = map(int, fields[:8])
                ticks += user + nice + system + irq + softirq + steal
        return ticks / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])
