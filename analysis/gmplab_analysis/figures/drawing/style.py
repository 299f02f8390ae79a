"""A figure's widths, fonts and matplotlib settings: gmplab's own, a venue's, or the user's."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from ...output.files import Outputs

# In inches, as USENIX and ACM set them.
COLUMN_WIDTH = 3.33
PAGE_WIDTH = 7.0
FONT_POINTS = 8
# It comes with matplotlib, and stands in for any letter that a style's font lacks.
USUAL_FONT = "DejaVu Sans"

# With their metadata. Without a date, the same records give the same file.
FORMATS: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}

MATPLOTLIB: dict[Any, Any] = {
    "axes.titlesize": "medium",
    "figure.titlesize": "medium",
    "figure.labelsize": "medium",
    "pdf.fonttype": 42,  # TrueType. Publishers refuse the default, Type 3.
    "svg.hashsalt": "gmplab",  # The same records give the same file.
    "text.parse_math": False,  # A $ in a name is a dollar sign.
    "text.hinting": "no_hinting",  # Text has one width in every format.
    "figure.dpi": 250,
    "axes.titlepad": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.4,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.labelspacing": 0.3,
}

_THIN_FRAME = {
    "axes.linewidth": 0.6,
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.minor.size": 1.5 for axis in "xy"},
    **{f"{axis}tick.major.pad": 2 for axis in "xy"},
    "axes.labelpad": 3.5,
}


@dataclass(frozen=True)
class Style:
    """Lengths are in inches."""

    column_width: float = COLUMN_WIDTH
    page_width: float = PAGE_WIDTH
    # The most that the panels of one page may take.
    page_height: float = 7.5
    # Of a panel's axes, without their ticks and labels.
    plot_height: float = 1.75
    font: str = USUAL_FONT
    # The size of the largest text, for which room is left.
    points: float = FONT_POINTS
    # Whether the title and the notes go into a caption, and not into the picture.
    captioned: bool = False
    # Whether the picture says where its numbers came from. A slide has no caption to do so.
    shows_origin: bool = True
    # For the series in turn, in place of their own colours.
    colours: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def fonts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.font, USUAL_FONT)))


def _for_paper(column_width: float, page_width: float, font: str, points: float) -> Style:
    return Style(
        column_width,
        page_width,
        plot_height=1.35,
        font=font,
        points=points,
        captioned=True,
        shows_origin=False,
        settings=_THIN_FRAME,
    )


DEFAULT = Style()
# The widths are those of acmart's sigconf, USENIX's template, IEEEtran's conference mode and
# Beamer at 16:9, rounded down. STIX comes with matplotlib, and is drawn to match Times.
STYLES = {
    "default": DEFAULT,
    "acm": _for_paper(COLUMN_WIDTH, PAGE_WIDTH, "Libertinus Serif", 8),
    "usenix": _for_paper(COLUMN_WIDTH, PAGE_WIDTH, "STIXGeneral", 9),
    "ieee": _for_paper(3.48, 7.13, "STIXGeneral", 8),
    "slides": Style(
        5.5,
        5.5,
        page_height=2.8,
        points=10,
        captioned=True,
        settings={"figure.dpi": 350, "lines.linewidth": 1.6},
    ),
}

_in_force = ContextVar("style", default=DEFAULT)


def in_force() -> Style:
    return _in_force.get()


@contextmanager
def applied(style: Style = DEFAULT) -> Iterator[None]:
    """Figures are made and saved within this, whatever the user's matplotlibrc says."""
    _add_own_fonts()
    settings = {"font.size": style.points, **style.settings, "font.family": list(style.fonts)}
    token = _in_force.set(style)
    try:
        with matplotlib.style.context(["default", MATPLOTLIB | settings]):
            yield
    finally:
        _in_force.reset(token)


@cache
def _add_own_fonts() -> None:
    for path in sorted(Path(__file__).with_name("fonts").glob("*.ttf")):
        fontManager.addfont(path)


def file_names(stem: str) -> list[str]:
    """Of the files that `save` writes."""
    return [f"{stem}.{suffix}" for suffix in FORMATS]


def save(figure: Figure, outputs: Outputs, stem: str) -> Path:
    """Writes PDF, SVG and PNG. Returns the last."""
    for suffix, metadata in FORMATS.items():
        figure.savefig(picture := io.BytesIO(), format=suffix, metadata=metadata)
        path = outputs.write(f"{stem}.{suffix}", picture.getvalue())
    return path
