"""The words under a figure: its method, its doubts, and what is missing and why."""

from ..measures import caveats
from ..measures.differences import differences_in_brief
from ..measures.readings import Reading
from ..output.text_table import abridge
from ..records.grouping import series_axis
from .chart import Chart
from .drawing.panel import place_name
from .drawing.symbols import CROSS, RING


def notes(chart: Chart) -> str:
    """A study can leave out the method and the warnings, but not what explains a symbol."""
    if not chart.figure.notes:
        return " ".join(_symbols(chart))
    cells, axis = chart.cells, _compared_along(chart)
    method = chart.panels[0].method(chart.panels)
    warnings = caveats.warnings(cells, axis, advice=False)
    parts = [method, *_symbols(chart), differences_in_brief(cells, axis), *warnings]
    return " ".join(filter(None, parts))


def _compared_along(chart: Chart) -> str | None:
    """The study's own series axis if the figure has it as x or rows, or else the figure's."""
    figure, own = chart.figure, series_axis(chart.study)
    return own if own and own in (figure.x, figure.rows) else figure.series


def _symbols(chart: Chart) -> list[str]:
    doubts: set[str] = set()
    shown: list[tuple[str, Reading]] = []
    missing: dict[str, dict[str, None]] = {}
    for panel in chart.panels:
        for mark in panel.marks:
            name = ", ".join(filter(None, [panel.name_of(mark), place_name(panel.place)]))
            if mark.reading.missing:
                missing.setdefault(mark.reading.missing, {})[name] = None
            else:
                doubts |= mark.reading.doubts
                shown.append((name, mark.reading))
    causes = [f"{cause} ({abridge(names, 3, '; ')})" for cause, names in sorted(missing.items())]
    return [
        *([f"{RING}\xa0Flagged: {', '.join(sorted(doubts))}."] if doubts else []),
        *([f"{CROSS}\xa0Missing: {', '.join(causes)}."] if causes else []),
        *caveats.withheld(shown),
        *caveats.short_runs(reading for _, reading in shown),
    ]
