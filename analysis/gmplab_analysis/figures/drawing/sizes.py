"""The room, in inches, that text and axes take in the style that is in force."""

from .style import FONT_POINTS, in_force


def text_scale() -> float:
    """How many times larger text is than in the default style."""
    return in_force().points / FONT_POINTS


def line_height() -> float:
    return 0.145 * text_scale()


def plot_height() -> float:
    """Of the axes alone."""
    return in_force().plot_height


def margin_below() -> float:
    """What ticks and labels add below the axes."""
    return 0.45 * text_scale()


def margin_left() -> float:
    return 0.6 * text_scale()
