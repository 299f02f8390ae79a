"""A table of text, which the terminal and the report show, and its Markdown."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

# Blanks that are as wide as a digit and as a comma, in any font.
_TYPESET_BLANKS = str.maketrans({"0": "\N{FIGURE SPACE}", ",": "\N{PUNCTUATION SPACE}"})


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: Sequence[str] = ()
    # The places of the columns whose numbers are aligned at their decimal points.
    numeric: Collection[int] = ()

    def without_empty_columns(self) -> Self:
        used = [place for place in range(len(self.header)) if any(row[place] for row in self.rows)]
        header, *rows = [[row[place] for place in used] for row in (self.header, *self.rows)]
        numeric = [new for new, old in enumerate(used) if old in self.numeric]
        return replace(self, header=header, rows=rows, numeric=numeric)

    def digits_lacking(self, place: int, cell: str) -> str:
        """What would fill the room in front of a cell's number: "0,0" for "12.5" under "1,250"."""
        if place not in self.numeric or not (own := _whole_part(cell)):
            return ""
        return re.sub(r"[^,]", "0", self._longest_whole_parts[place][: -len(own)])

    @property
    def terminal_rows(self) -> list[list[str]]:
        return [
            [" " * len(self.digits_lacking(at, cell)) + cell for at, cell in enumerate(row)]
            for row in self.rows
        ]

    @property
    def typeset_rows(self) -> list[list[str]]:
        """Aligned for a font whose letters differ in width."""
        return [[self._blanks(at, cell) + cell for at, cell in enumerate(row)] for row in self.rows]

    def _blanks(self, place: int, cell: str) -> str:
        return self.digits_lacking(place, cell).translate(_TYPESET_BLANKS)

    @cached_property
    def _longest_whole_parts(self) -> dict[int, str]:
        return {
            place: max((_whole_part(row[place]) for row in self.rows), key=len, default="")
            for place in self.numeric
        }

    def markdown(self) -> str:
        header = map(_markdown, self.header)
        rows = [
            [self._blanks(at, x) + _markdown(x) for at, x in enumerate(row)] for row in self.rows
        ]
        lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(self.header), *rows)]
        parts = [f"**{_markdown(self.title)}**", "\n".join(lines), _markdown(" ".join(self.notes))]
        return "\n\n".join(part for part in parts if part) + "\n"


def abridge(names: Iterable[str], most: int = 4, between: str = ", ") -> str:
    """For example "a, b, c and 5 more"."""
    names = list(names)
    if len(names) <= most:
        return between.join(names)
    return f"{between.join(names[: most - 1])} and {len(names) - most + 1:,} more"


def _markdown(text: str) -> str:
    # An underscore within a word, and brackets that no address follows, are text already.
    markup = r"[\\`*<>|&$~]|(?<![^\W_])_|_(?![^\W_])|(?<=\])\("
    return re.sub(markup, r"\\\g<0>", " ".join(text.split()))


def _whole_part(cell: str) -> str:
    """Of the number that the cell starts with, what comes before its point. Empty for words."""
    found = re.match(r"[(<-]?\d[\d,]*", cell)
    return found[0] if found else ""
