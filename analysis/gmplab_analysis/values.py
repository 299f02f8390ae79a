"""The plain values that studies and records are made of, and how a label is spelt."""

from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]
Value = str | int | float | bool


def show_label(label: Value) -> str:
    """The label as it is written in TOML and after --set."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def show_place(labels: Mapping[str, Value]) -> str:
    return ", ".join(f"{axis} = {show_label(label)}" for axis, label in labels.items())


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
