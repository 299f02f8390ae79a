"""The ranges as a table, as rows of numbers, and as files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..figures.drawing import style
from ..output.files import Outputs
from ..output.text_table import TextTable
from ..records.export import csv_text
from ..units import show_number
from ..values import Json
from .figure import draw
from .ranges import Range, Shift

_STEM = "sensitivity"
FILES = (*style.file_names(_STEM), f"{_STEM}.csv", f"{_STEM}.md")


def as_table(ranges: Sequence[Range], origin: str) -> TextTable:
    header = [
        "table",
        "ratio of",
        "as given",
        "range",
        "moved most by",
        "flips with",
        "changes with",
    ]
    several_tables = len({each.table for each in ranges}) > 1
    rows = [
        [
            each.table if several_tables else "",
            each.own.name,
            f"{show_number(each.own.value)}× {each.own.verdict}",
            " to ".join(map(show_number, each.ends)),
            each.groups_by_effect[0] if each.ends[0] < each.ends[1] else "nothing",
            _list(each.flips),
            _list(each.other_changes),
        ]
        for each in ranges
    ]
    title = f"With each group of costs halved and doubled. {origin}"
    return TextTable(title, header, rows, [_conclusion(ranges)]).without_empty_columns()


def as_rows(ranges: Sequence[Range]) -> Iterator[Json]:
    for each in ranges:
        for shift in each.shifts:
            yield {
                "table": each.table,
                "ratio_of": each.own.name,
                "ratio_as_given": each.own.value,
                "verdict_as_given": each.own.verdict,
                "costs": shift.group,
                "factor": shift.factor,
                "ratio": shift.value,
                "verdict": shift.verdict,
                "flips": shift in each.flips,
                "simulated": True,
            }


def write_files(ranges: Sequence[Range], origin: str, outputs: Outputs) -> Path:
    """Writes `FILES`, and returns the path of the PNG."""
    with outputs, style.applied():
        outputs.write(f"{_STEM}.csv", csv_text(as_rows(ranges)))
        outputs.write(f"{_STEM}.md", as_table(ranges, origin).markdown())
        return style.save(draw(ranges, origin), outputs, _STEM)


def _list(shifts: Sequence[Shift]) -> str:
    return ", ".join(f"{each.name} ({each.verdict})" for each in shifts)


def _conclusion(ranges: Sequence[Range]) -> str:
    if flipped := sum(bool(each.flips) for each in ranges):
        return f"Verdicts that flip: {flipped} of {len(ranges)}. They rest on the costs named."
    if any(each.other_changes for each in ranges):
        return "No verdict flips, but at some costs the runs begin or cease to show one."
    return "Every verdict holds at all of these costs."
