"""Durations and sizes, as users write them and as tables show them."""

import re
from collections.abc import Mapping

NANOSECONDS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
BYTES = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
# The units in which a study or --set is given a duration.
DURATIONS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}

_DURATION_SPELLINGS = NANOSECONDS | {"us": 1e3, "\u03bcs": 1e3, "min": 60e9, "h": 3600e9}


def parse_duration(text: str) -> float | None:
    """Nanoseconds, or None if `text` is not a number and a unit of time."""
    return parse_quantity(text, _DURATION_SPELLINGS)


def parse_size(text: str) -> float | None:
    """Bytes, or None if `text` is not a number and a unit of size."""
    return parse_quantity(text, BYTES)


def parse_quantity(text: str, units: Mapping[str, float]) -> float | None:
    """A number times the size of its unit, or None if that is not one of `units`."""
    match = re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*([^\s\d]+)\s*", text)
    return float(match[1]) * units[match[2]] if match and match[2] in units else None


def spell_exactly(amount: int, units: Mapping[str, int]) -> str:
    """In the largest of `units` that divides it: 2,000 ns is "2us", and 1,500 is "1500ns"."""
    unit = [name for name, size in units.items() if amount % size == 0][-1 if amount else 0]
    return f"{amount // units[unit]}{unit}"


def unit_for(name: str, value: float) -> tuple[str, float]:
    """The unit and its size in which `value` reads best. `name` ends in the unit that it has."""
    if name.endswith("_share"):
        return "%", 0.01
    units = NANOSECONDS if name.endswith("_ns") else BYTES if name.endswith("_bytes") else {"": 1}
    fitting = [unit for unit in units.items() if unit[1] <= abs(value)]
    return fitting[-1] if fitting else next(iter(units.items()))


def show_number(value: float) -> str:
    """Three significant digits, but every digit before the point."""
    return f"{value:,.0f}" if abs(value) >= 99.95 or value == 0 else f"{value:#.3g}"


def show(name: str, value: float) -> str:
    """`show("wall_ns", 1_250_000)` is "1.25 ms"."""
    unit, size = unit_for(name, value)
    if size == 1 and value == round(value):
        return f"{value:,.0f} {unit}".rstrip()
    return with_unit(show_number(value / size), unit)


def with_unit(number: str, unit: str) -> str:
    return f"{number} {unit}" if unit not in ("", "%") else number + unit
