"""How far a sweep is, and how long it has left, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.progress import BarColumn, Progress, TextColumn

from .plan import Point
from .runners import Json
from .study import show_label
from .terminal import console

_SECONDS_BETWEEN_LOG_LINES = 10


@contextmanager
def progress(kind: str, total: int) -> Iterator[Callable[[Point, Json], None]]:
    """Gives the function to call as each run ends. Draws a bar, or lines if this is a log."""
    out = console(stderr=True)
    # Drawn only between runs: a thread that refreshed it would disturb native timings.
    bar = Progress(
        BarColumn(bar_width=24),
        TextColumn("{task.description}"),
        console=out,
        auto_refresh=False,
        disable=not out.is_terminal,
    )
    task = bar.add_task(f"0/{total} {kind} runs", total=total)
    started = logged = time.monotonic()
    done = 0

    def advance(point: Point, record: Json) -> None:
        nonlocal done, logged
        done += 1
        now = time.monotonic()
        if record["status"] != "ok":
            at = [f"{axis}={show_label(label)}" for axis, label in point.axes.items()]
            at.append(f"seed={record['seed']}")
            cause = record.get("error", "").partition("\n")[0]
            out.print(f"{record['status']} at {' '.join(at)}: {cause}")
        # The order is shuffled, so the runs so far are a fair sample of those to come.
        left = (now - started) / done * (total - done)
        timing = f"{_clock(left)} left" if done < total else f"took {_clock(now - started)}"
        line = f"{done}/{total} {kind} runs, {timing}"
        bar.update(task, completed=done, description=line, refresh=True)
        if bar.disable and (done in (1, total) or now - logged >= _SECONDS_BETWEEN_LOG_LINES):
            logged = now
            out.print(line)

    with bar:
        yield advance


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
