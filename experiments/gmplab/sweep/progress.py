"""How far a sweep is, and how long it has left, on standard error."""

import time
from datetime import timedelta
from typing import Self

from rich.progress import BarColumn, Progress, TextColumn

from gmplab_analysis.output.terminal import console
from gmplab_analysis.values import Json, show_place

from ..host.disturbance import FOREIGN_LOAD
from .task import Task

_SECONDS_BETWEEN_LOG_LINES = 10
_SECONDS_BETWEEN_FRAMES = 0.1


class Meter:
    """Draws a bar, or prints lines if this is a log."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._out = console(stderr=True)
        # Drawn only between runs: a thread that refreshed it would disturb native timings.
        self._bar = Progress(
            BarColumn(bar_width=24),
            TextColumn("{task.description}"),
            console=self._out,
            auto_refresh=False,
            disable=not self._out.is_terminal,
        )
        self._task = self._bar.add_task(f"{kind} runs")
        self._started = self._shown = time.monotonic()
        self.done = self._total = 0
        self._told_of_load = False

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self._total = self.done
            self._show(f"took {clock(time.monotonic() - self._started)}")
        if not self._bar.disable:
            self._bar.stop()

    def expect(self, runs: int) -> None:
        """Sets the number of runs that are still to come."""
        self._total = self.done + runs
        self._bar.update(self._task, total=self._total, refresh=True)

    def advance(self, task: Task, record: Json) -> None:
        self.done += 1
        if record["status"] != "ok":
            at = show_place({**task.point.axes, "seed": task.seed})
            cause = record.get("error", "").partition("\n")[0]
            self._out.print(f"{record['status']} at {at}: {cause}")
        elif task.retries and FOREIGN_LOAD in record["flags"] and not self._told_of_load:
            self._told_of_load = True
            self._out.print(
                f"Other programs disturbed a run at each of {task.retries + 1} attempts."
                " Stop them: such runs take longer, and are flagged."
            )
        now = time.monotonic()
        pause = _SECONDS_BETWEEN_LOG_LINES if self._bar.disable else _SECONDS_BETWEEN_FRAMES
        if self.done < self._total and (self.done == 1 or now - self._shown >= pause):
            # The order is shuffled, so the runs so far are a fair sample of those to come.
            left = (now - self._started) / self.done * (self._total - self.done)
            self._show(f"{clock(left)} left")

    def _show(self, timing: str) -> None:
        self._shown = time.monotonic()
        line = f"{self.done}/{self._total} {self._kind} runs, {timing}"
        self._bar.update(
            self._task, completed=self.done, total=self._total, description=line, refresh=True
        )
        if self._bar.disable:
            self._out.print(line)


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
