"""Checks a study's [looks], which say how the values of its axes are shown."""

import re
from collections.abc import Mapping, Sequence

from gmplab_analysis.design.figure_specs import SeriesLook
from gmplab_analysis.design.source import Source
from gmplab_analysis.errors import unknown
from gmplab_analysis.values import Value, show_label


def check_looks(
    source: Source, looks: Mapping[str, SeriesLook], axes: Mapping[str, Sequence[Value]]
) -> None:
    known = dict.fromkeys(show_label(label) for labels in axes.values() for label in labels)
    for name, look in looks.items():
        if name not in known:
            raise source.error(("looks", name), unknown("value of an axis", name, known))
        if look.label is not None and not look.label.strip():
            raise source.error(("looks", name, "label"), "a label cannot be empty")
        if look.colour is not None and not _is_colour(look.colour):
            advice = 'write it as "#0072B2", or as a name that matplotlib knows'
            raise source.error(
                ("looks", name, "colour"), f"the colour is {look.colour!r}; {advice}"
            )
    for axis, labels in axes.items():
        shown: dict[str, str] = {}
        for name in map(show_label, labels):
            label = " ".join(((name in looks and looks[name].label) or name).split())
            if (other := shown.setdefault(label, name)) != name and looks.keys() & {name, other}:
                message = f"'{other}' and '{name}' of the axis {axis} would both read '{label}'"
                raise source.error(("looks", name if name in looks else other, "label"), message)


def _is_colour(text: str) -> bool:
    if re.fullmatch(r"#[0-9a-fA-F]{6}", text):
        return True
    # Only here, since matplotlib is slow to load and a sweep has no other use for it.
    from matplotlib.colors import is_color_like

    return text.lower() != "none" and is_color_like(text)
