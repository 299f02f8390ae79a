"""A table as a LaTeX float, with its numbers aligned at their decimal points."""

import re
import textwrap
from collections.abc import Sequence

from .latex import caption, escape, label
from .text_table import TextTable

# What fits across 3.33 in and 7 in, in LaTeX's \small.
_CHARACTERS_IN_A_COLUMN = 52
_CHARACTERS_ON_A_PAGE = 112
_LINES_ON_A_PAGE = 44
# A table that is still too wide is shrunk, if the paper has loaded graphicx.
_FITTED = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    r"\usebox0"
)


def table_floats(table: TextTable, name: str) -> str:
    """A float with its caption, or several if it is longer than a page. It needs booktabs."""
    cells = [[[cell] for cell in row] for row in table.rows]
    if _breadth(_widths(table, cells)) > _CHARACTERS_ON_A_PAGE:
        # An interval then goes below its estimate.
        cells = [
            [
                _without_interval(cell) if at in table.numeric else [cell]
                for at, cell in enumerate(row)
            ]
            for row in table.rows
        ]
    widths = _widths(table, cells)
    kind = "table" if _breadth(widths) <= _CHARACTERS_IN_A_COLUMN else "table*"
    crowded = _breadth(widths) > _CHARACTERS_ON_A_PAGE
    size = r"\footnotesize\setlength{\tabcolsep}{3pt}" if crowded else r"\small"
    roomy = _widened(
        table.header, widths, _CHARACTERS_IN_A_COLUMN if kind == "table" else _CHARACTERS_ON_A_PAGE
    )
    header = " & ".join(_stacked(*each) for each in zip(table.header, roomy, strict=True))
    rows = _rows(table, cells)
    key = label("tab", name)
    most = _LINES_ON_A_PAGE // max((len(cell) for row in cells for cell in row), default=1)
    lines = []
    for first in range(0, max(len(rows), 1), most):
        lines += [
            rf"\begin{{{kind}}}",
            rf"\centering{size}",
            rf"\caption{{Table~\ref{{{key}}}, continued.}}"
            if first
            else caption(f"{table.title}.", " ".join(table.notes), key),
            r"\smallskip",
            rf"\sbox0{{\begin{{tabular}}{{@{{}}{'l' * len(widths)}@{{}}}}",
            r"\toprule",
            header + r" \\",
            r"\midrule",
            *rows[first : first + most],
            r"\bottomrule",
            r"\end{tabular}}%",
            _FITTED,
            rf"\end{{{kind}}}",
        ]
    return "\n".join(lines) + "\n"


def _rows(table: TextTable, cells: Sequence[Sequence[Sequence[str]]]) -> list[str]:
    """A number is moved right by the digits that it lacks of its column's longest."""

    def shown(place: int, lines: Sequence[str]) -> str:
        lacking = table.digits_lacking(place, lines[0])
        first = (rf"\phantom{{{lacking}}}" if lacking else "") + escape(lines[0])
        return _stack([first, *map(escape, lines[1:])], "t")

    return [" & ".join(shown(*each) for each in enumerate(row)) + r" \\" for row in cells]


def _without_interval(cell: str) -> list[str]:
    return re.split(r" (?=\[)", cell, maxsplit=1)


def _widths(table: TextTable, cells: Sequence[Sequence[Sequence[str]]]) -> list[int]:
    """A heading is broken at its spaces, so only its words need to fit."""
    widths = [max(map(len, heading.split()), default=1) for heading in table.header]
    for row in cells:
        for place, lines in enumerate(row):
            padded = table.digits_lacking(place, lines[0]) + lines[0]
            widths[place] = max(widths[place], *map(len, (padded, *lines)))
    return widths


def _widened(header: Sequence[str], widths: Sequence[int], room: int) -> list[int]:
    """Gives the room that is left over to the headings, so that they need fewer lines."""
    for most in range(max(map(len, header), default=0), 0, -1):
        wider = [max(width, min(len(x), most)) for x, width in zip(header, widths, strict=True)]
        if _breadth(wider) <= room:
            return wider
    return list(widths)


def _breadth(widths: Sequence[int]) -> int:
    return sum(widths) + 3 * (len(widths) - 1)


def _stacked(heading: str, width: int) -> str:
    return _stack([*map(escape, textwrap.wrap(heading, width, break_on_hyphens=False))], "b")


def _stack(lines: Sequence[str], anchor: str) -> str:
    joined = r"\\".join(lines)
    if len(lines) < 2:
        return joined
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}l@{{}}}}{joined}\end{{tabular}}"
