"""The words that go with a figure: its origin, method and doubts, and what is missing and why."""

from ..measures import caveats
from ..measures.differences import differences_in_brief
from ..measures.naming import place_name
from ..measures.readings import Reading
from ..output.text_table import abridge
from ..records.grouping import fixed_place, series_axis
from .chart import Chart
from .drawing.symbols import CROSS, DAGGER


def origin(chart: Chart) -> str:
    """The machine, and the values that `where` fixes."""
    fixed = {
        axis: x for axis, x in fixed_place(chart.figure).items() if axis not in ("procs", "machine")
    }
    machine = caveats.origin(chart.cells, quick=chart.study.quick)
    return "; ".join(filter(None, [machine, place_name(chart.study, fixed)]))


def key_to_symbols(chart: Chart) -> str:
    """In the fewest words, for a slide."""
    readings = [mark.reading for panel in chart.panels for mark in panel.marks]
    flagged = any(each.doubts and not each.missing for each in readings)
    missing = any(each.missing for each in readings)
    return "; ".join([f"{DAGGER}\xa0flagged"] * flagged + [f"{CROSS}\xa0missing"] * missing)


def lead(chart: Chart) -> str:
    """The start of a caption: what the figure shows, and where its numbers came from."""
    own = (chart.title if chart.figure.caption is None else chart.figure.caption).strip()
    stop = "" if not own or own.endswith((".", "?", "!")) else "."
    return f"{own}{stop} {origin(chart)}.".strip()


def notes(chart: Chart, *, advice: bool = True) -> str:
    """A study can leave out the method and the warnings, but not what explains a symbol."""
    if not chart.figure.notes:
        return " ".join(_symbols(chart, advice=advice))
    cells, axis = chart.cells, _compared_along(chart)
    method = chart.panels[0].method(chart.panels)
    warnings = caveats.warnings(cells, axis, advice=False)
    differences = differences_in_brief(chart.study, cells, axis)
    parts = [method, *_symbols(chart, advice=advice), differences, *warnings]
    return " ".join(filter(None, parts))


def _compared_along(chart: Chart) -> str | None:
    """The study's own series axis if the figure has it as x or rows, or else the figure's."""
    figure, own = chart.figure, series_axis(chart.study)
    return own if own and own in (figure.x, figure.rows) else figure.series


def _symbols(chart: Chart, *, advice: bool) -> list[str]:
    doubts: set[str] = set()
    shown: list[tuple[str, Reading]] = []
    missing: dict[str, dict[str, None]] = {}
    beyond: dict[str, None] = {}
    for panel in chart.panels:
        for mark in panel.marks:
            name = ", ".join(
                filter(None, [panel.name_of(mark), place_name(chart.study, panel.place)])
            )
            if mark.reading.missing:
                missing.setdefault(mark.reading.missing, {})[name] = None
            else:
                doubts |= mark.reading.doubts
                shown.append((name, mark.reading))
            if panel.beyond_limits(mark):
                beyond[name] = None
    causes = [f"{cause} ({abridge(names, 3, '; ')})" for cause, names in sorted(missing.items())]
    return [
        *([f"{DAGGER}\xa0Flagged: {', '.join(sorted(doubts))}."] if doubts else []),
        *([f"{CROSS}\xa0Missing: {', '.join(causes)}."] if causes else []),
        *([f"Beyond the axes: {abridge(beyond, 3, '; ')}."] if beyond else []),
        *caveats.withheld(shown, advice=advice),
        *caveats.short_runs((reading for _, reading in shown), advice=advice),
    ]
