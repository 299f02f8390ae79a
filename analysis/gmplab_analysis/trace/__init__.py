"""Figures of one run's trace. docs/guides/tracing.md describes them."""

from pathlib import Path

from ..figures.drawing import style
from ..output.files import Outputs, begins_with
from ..records.export import csv_text
from .reading import read_trace
from .steals import draw_steals, steal_rows
from .timeline import draw_timeline


def plot_trace(path: Path, start: float | None = None, end: float | None = None) -> list[Path]:
    """Draws the part between two times, in nanoseconds, beside the trace. Returns the PNG files."""
    trace = read_trace(path).between(start, end)
    timeline, steals = f"{path.stem}-timeline", f"{path.stem}-steals"
    header = ["thief", "victim", "steals", "gs"]
    names = [f"{steals}.csv", *style.file_names(timeline), *style.file_names(steals)]
    drawn_before = begins_with(path.with_name(f"{steals}.csv"), csv_text([], header))
    outputs = Outputs(path.parent, "plot TRACE", inherited=names if drawn_before else ())
    outputs.require_free(names)
    with outputs, style.applied():
        outputs.write(f"{steals}.csv", csv_text(steal_rows(trace), header))
        return [
            style.save(draw_timeline(trace), outputs, timeline),
            style.save(draw_steals(trace), outputs, steals),
        ]
