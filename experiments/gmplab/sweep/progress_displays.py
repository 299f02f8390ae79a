"""Where a sweep's progress is shown: in a log, in a terminal or in a notebook."""

import html
from importlib import import_module

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from gmplab_analysis.output.terminal import console, note


class Log:
    """A line on standard error now and then. The other displays replace what they do better."""

    seconds_between_frames: float = 10

    def begin(self, total: int, line: str) -> None:
        """Called before the first run, which may be long."""

    def show(self, done: int, total: int, line: str) -> None:
        note(line)

    def say(self, message: str) -> None:
        """For a message that is to stay."""
        note(message)

    def close(self) -> None:
        pass


class TerminalBar(Log):
    seconds_between_frames = 0.1

    def __init__(self, out: Console) -> None:
        self._out = out
        columns = BarColumn(bar_width=24), TextColumn("{task.description}")
        # A thread that refreshed the bar would disturb native timings.
        self._bar = Progress(*columns, console=out, auto_refresh=False)
        self._task = self._bar.add_task("")

    def begin(self, total: int, line: str) -> None:
        self._bar.start()
        self.show(0, total, line)

    def show(self, done: int, total: int, line: str) -> None:
        self._bar.update(self._task, completed=done, total=total, description=line, refresh=True)

    def say(self, message: str) -> None:
        self._out.print(message)

    def close(self) -> None:
        self._bar.stop()


class NotebookBar(Log):
    """HTML's own bar. Rich's needs ipywidgets, which not every Jupyter has."""

    # Each frame makes work for Jupyter's server and for a browser, which may be on this host.
    seconds_between_frames = 1

    def __init__(self) -> None:
        # IPython is no dependency of gmplab, but is there wherever a notebook is.
        self._output = import_module("IPython.display").DisplayHandle()

    def begin(self, total: int, line: str) -> None:
        self._output.display(self._frame(0, total, line), raw=True)

    def show(self, done: int, total: int, line: str) -> None:
        self._output.update(self._frame(done, total, line), raw=True)

    @staticmethod
    def _frame(done: int, total: int, line: str) -> dict[str, str]:
        bar = f'<progress value="{done}" max="{total}"></progress>'
        return {"text/html": f"{bar} {html.escape(line)}", "text/plain": line}


def display_for_this_output() -> Log:
    out = console(stderr=True)
    if out.is_jupyter:
        return NotebookBar()
    return TerminalBar(out) if out.is_terminal else Log()
