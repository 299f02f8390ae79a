"""Axes, and places on them, in words."""

from ..design.axes import Design
from ..records.grouping import Place, positions
from ..values import Value, show_label
from .caveats import show_procs

_AXIS_NAMES = {"procs": "number of Ps", "workload.load": "load (share of all Ps)"}
_VAGUE = ("none", "never", "always", "off", "on")


def axis_name(axis: str) -> str:
    """For the axis of a figure."""
    return _AXIS_NAMES.get(axis) or short_axis_name(axis)


def short_axis_name(axis: str) -> str:
    """For the heading of a column."""
    if axis == "procs":
        return "Ps"
    return axis.removeprefix("workload.").replace(".", " ").replace("_", " ")


def place_name(study: Design, place: Place) -> str:
    """A number or a parameter's value gets its axis's name in front, unless it has a label."""

    def name(axis: str, label: Value) -> str:
        if axis == "procs" and isinstance(label, int):
            return show_procs(label)
        shown = study.specs.label_of(show_label(label))
        speaks = isinstance(label, str) and "." not in axis and not positions([label])
        if shown != show_label(label) or (speaks and label not in _VAGUE):
            return shown
        return f"{short_axis_name(axis)} = {shown}"

    return ", ".join(name(axis, label) for axis, label in place.items())
