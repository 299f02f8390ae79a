"""A table of text, which the terminal and the report show, and its Markdown and LaTeX."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

# What fits across 3.33 in and 7 in, in LaTeX's \small.
_CHARACTERS_IN_A_COLUMN = 52
_CHARACTERS_ON_A_PAGE = 112
_LINES_ON_A_PAGE = 44
# pdfLaTeX stops at a Greek letter. These are the ones that it has a name for.
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_GREEK += " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"


def _greek_letter(name: str) -> str:
    # Unicode's spelling.
    letter = unicodedata.lookup(f"greek small letter {name.lower().replace('lambda', 'lamda')}")
    return letter if name.islower() else letter.upper()


_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "_%&#{}"}
    | {_greek_letter(name): f"$\\{name}$" for name in _GREEK.split()}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\`{}",
        # In maths, since the text forms are Type 3 in a plain installation.
        "$": r"\(\$\)",
        "µ": r"$\mu$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "×": r"$\times$",
        "†": r"$\dagger$",
        "‡": r"$\ddagger$",
    }
)


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: Sequence[str] = ()

    def without_empty_columns(self) -> Self:
        used = [place for place in range(len(self.header)) if any(row[place] for row in self.rows)]
        header, *rows = [[row[place] for place in used] for row in (self.header, *self.rows)]
        return replace(self, header=header, rows=rows)

    def markdown(self) -> str:
        header, *rows = [map(_markdown, row) for row in (self.header, *self.rows)]
        lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(self.header), *rows)]
        parts = [f"**{_markdown(self.title)}**", "\n".join(lines), _markdown(" ".join(self.notes))]
        return "\n\n".join(part for part in parts if part) + "\n"

    def latex(self, name: str) -> str:
        """A float with its caption, or several if it is longer than a page. It needs booktabs."""
        cells = [[[cell] for cell in row] for row in self.rows]
        if _breadth(self._widths(cells)) > _CHARACTERS_ON_A_PAGE:
            # An interval then goes below its estimate.
            cells = [[re.split(r" (?=\[)", cell, maxsplit=1) for cell in row] for row in self.rows]
        widths = self._widths(cells)
        kind = "table" if _breadth(widths) <= _CHARACTERS_IN_A_COLUMN else "table*"
        header = [_stacked(_wrap(*each), "b") for each in zip(self.header, widths, strict=True)]
        rows = [" & ".join(_stacked(cell, "t") for cell in row) + r" \\" for row in cells]
        crowded = _breadth(widths) > _CHARACTERS_ON_A_PAGE
        size = r"\footnotesize\setlength{\tabcolsep}{3pt}" if crowded else r"\small"
        caption = _latex(" ".join([f"{self.title}.", *self.notes]))
        label = re.sub(r"[^\w-]", "-", name, flags=re.ASCII)
        most = _LINES_ON_A_PAGE // max((len(cell) for row in cells for cell in row), default=1)
        lines = []
        for first in range(0, max(len(rows), 1), most):
            lines += [
                rf"\begin{{{kind}}}",
                rf"\centering{size}",
                rf"\caption{{Table~\ref{{tab:{label}}}, continued.}}"
                if first
                else rf"\caption{{{caption}}}\label{{tab:{label}}}",
                r"\smallskip",
                rf"\begin{{tabular}}{{@{{}}{'l' * len(widths)}@{{}}}}",
                r"\toprule",
                " & ".join(header) + r" \\",
                r"\midrule",
                *rows[first : first + most],
                r"\bottomrule",
                r"\end{tabular}",
                rf"\end{{{kind}}}",
            ]
        return "\n".join(lines) + "\n"

    def _widths(self, cells: Sequence[Sequence[Sequence[str]]]) -> list[int]:
        """A heading is broken at its spaces, so only its words need to fit."""
        columns = zip(map(str.split, self.header), *cells, strict=True)
        return [max((len(x) for lines in column for x in lines), default=1) for column in columns]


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


def _latex(text: str) -> str:
    escaped = re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(_LATEX))
    # At the start of a row, these would be an argument of the line break or the rule before.
    return f"{{}}{escaped}" if escaped.startswith(("[", "*")) else escaped


def _breadth(widths: Sequence[int]) -> int:
    return sum(widths) + 3 * (len(widths) - 1)


def _wrap(heading: str, width: int) -> list[str]:
    return textwrap.wrap(heading, max(width, 1), break_on_hyphens=False)


def _stacked(lines: Sequence[str], anchor: str) -> str:
    joined = r"\\".join(map(_latex, lines))
    return (
        rf"\begin{{tabular}}[{anchor}]{{@{{}}l@{{}}}}{joined}\end{{tabular}}"
        if lines[1:]
        else joined
    )
