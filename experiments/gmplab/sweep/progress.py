"""How far a sweep is, and how long it has left."""

import time
from datetime import timedelta
from typing import Self

from gmplab_analysis.values import Json, show_place

from ..host.disturbance import FOREIGN_LOAD
from .progress_displays import display_for_this_output
from .task import Task


class Meter:
    """Counts a sweep's runs. It draws only between them, so that it disturbs no native timing."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._display = display_for_this_output()
        self._started = self._shown = time.monotonic()
        self.done = self._total = 0
        self._told_of_load = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self._total = self.done
            self._show(f"took {clock(time.monotonic() - self._started)}")
        self._display.close()

    def expect(self, runs: int) -> None:
        """Sets the number of runs that are still to come."""
        self._total = self.done + runs
        if not self.done:
            self._display.begin(self._total, f"{self._kind} runs")

    def advance(self, task: Task, record: Json) -> None:
        self.done += 1
        if record["status"] != "ok":
            at = show_place({**task.point.axes, "seed": task.seed})
            cause = record.get("error", "").partition("\n")[0]
            self._display.say(f"{record['status']} at {at}: {cause}")
        elif task.retries and FOREIGN_LOAD in record["flags"] and not self._told_of_load:
            self._told_of_load = True
            self._display.say(
                f"Other programs disturbed a run at each of {task.retries + 1} attempts."
                " Stop them: such runs take longer, and are flagged."
            )
        now = time.monotonic()
        pause = self._display.seconds_between_frames
        if self.done < self._total and (self.done == 1 or now - self._shown >= pause):
            # The order is shuffled, so the runs so far are a fair sample of those to come.
            left = (now - self._started) / self.done * (self._total - self.done)
            self._show(f"{clock(left)} left")

    def _show(self, timing: str) -> None:
        self._shown = time.monotonic()
        line = f"{self.done}/{self._total} {self._kind} runs, {timing}"
        self._display.show(self.done, self._total, line)


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
