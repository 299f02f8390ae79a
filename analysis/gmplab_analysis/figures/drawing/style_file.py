"""Finds the style that `--style` names: a built-in one, or a matplotlib style file."""

import logging
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties, findfont, get_font

from ...errors import BadInputError, unknown
from ...output.terminal import note
from . import style
from .style import STYLES, Style

# With other values for these, names would be read as markup, the picture would not have its width,
# or a publisher would refuse its fonts.
_FIXED = {
    "text.usetex": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "pdf.use14corefonts": False,
    "savefig.bbox": None,
}
# They say how a session behaves, and not how a figure looks.
_OF_A_SESSION = ("backend", "interactive", "toolbar", "timezone", "webagg.", "savefig.directory")
_TEXT_SIZES = (
    "font.size",
    "axes.titlesize",
    "axes.labelsize",
    "xtick.labelsize",
    "ytick.labelsize",
    "legend.fontsize",
)
# The share of `figure.figsize`'s height that the axes get.
_PLOT_SHARE = 0.7


def find_style(name: str | Path) -> Style:
    if isinstance(name, str) and name in STYLES:
        return STYLES[name]
    if not Path(name).is_file():
        raise BadInputError(unknown("style", name, STYLES) + ", or a matplotlib style file")
    return _style_of(_read_settings(Path(name)))


def _read_settings(path: Path) -> dict[str, Any]:
    """matplotlib only logs a bad line and goes on, which would leave a setting out unnoticed."""

    def refuse(complaint: logging.LogRecord) -> bool:
        raise BadInputError(f"{path}: {complaint.getMessage().strip().splitlines()[0]}")

    logger = logging.getLogger("matplotlib")
    logger.addFilter(refuse)
    try:
        written = matplotlib.rc_params_from_file(path, use_default_template=False)
    finally:
        logger.removeFilter(refuse)
    settings: dict[str, Any] = {
        key: written[key] for key in written if not key.startswith(_OF_A_SESSION)
    }
    for key, needed in _FIXED.items():
        if settings.pop(key, needed) != needed:
            note(f"warning: {path}: gmplab's figures cannot take this {key}, so it is left out")
    return settings


def _style_of(settings: dict[str, Any]) -> Style:
    with style.applied(Style(settings=settings)):
        matplotlib.rcParams["font.family"] = settings.get("font.family", "sans-serif")
        sizes = (FontProperties(size=settings.get(key, "medium")) for key in _TEXT_SIZES)
        points = max(each.get_size_in_points() for each in sizes)
        font = _font_in_force()
    width, height = settings.get("figure.figsize", (style.COLUMN_WIDTH, 2.0))
    cycle = settings["axes.prop_cycle"].by_key() if "axes.prop_cycle" in settings else {}
    return Style(
        column_width=width,
        page_width=max(width, style.PAGE_WIDTH),
        plot_height=_PLOT_SHARE * height,
        font=font,
        points=points,
        captioned=True,
        shows_origin=False,
        colours=tuple(map(to_hex, cycle.get("color", ()))),
        settings={"font.size": style.FONT_POINTS, **settings},
    )


def _font_in_force() -> str:
    """The name of the font that a family such as "serif" stands for."""
    try:
        path = findfont(FontProperties(), fallback_to_default=False)
    except ValueError:
        family = ", ".join(matplotlib.rcParams["font.family"])
        raise BadInputError(f"the style's font.family is {family}, and none is installed") from None
    name = str(get_font(path).family_name)
    if path.lower().endswith(".otf"):
        note(f"warning: {name} is not a TrueType font, and PDF checkers may refuse its embedding")
    return name
