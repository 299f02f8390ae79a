"""One run outside any sweep, for the command `run` and for `gmplab.run`."""

from collections.abc import Iterable
from pathlib import Path

from gmplab_analysis.errors import LabError
from gmplab_analysis.values import Json

from ..host.disturbance import Disturbance
from ..host.installation import NATIVE
from ..host.turns import turn_on_host
from ..plugins.source import read_plugin
from .client import Request, Runners


def run_once(request: Request, seed: int, plugins: Iterable[Path]) -> tuple[Json, Json | None]:
    """Returns the record, and the notes on the program that was played, if one was."""
    traced = None
    if (file := request.settings.get("trace.file")) and not _is_stream(Path(str(file))):
        from .tracing import TracedRun

        traced = TracedRun(request)
    runners = Runners([request.runner], plugins=map(read_plugin, plugins))
    notes = runners.notes_on(request)
    with turn_on_host(alone=request.runner == NATIVE):
        disturbance = Disturbance()
        record = traced.run(runners, seed, notes) if traced else runners.run(request, seed)
        if not record["simulated"]:
            disturbance.note_in(record)
    return record, notes


def require_success(record: Json) -> None:
    if (status := record["status"]) != "ok":
        # The status is said once: a stall's report begins with it, and all messages with "error".
        cause = record.get("error", "").removeprefix(f"{status}: ")
        raise LabError(cause if status == "error" else f"{status}: {cause}")


def _is_stream(path: Path) -> bool:
    """Such as /dev/null or a pipe, where writing destroys nothing."""
    return path.is_char_device() or path.is_fifo()
