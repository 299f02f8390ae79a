"""Durations and sizes, as users write them and as tables show them."""

import re

NANOSECONDS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
BYTES = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}

_DURATION_SPELLINGS = NANOSECONDS | {"us": 1e3, "\u03bcs": 1e3, "min": 60e9, "h": 3600e9}


def parse_duration(text: str) -> float | None:
    """Nanoseconds, or None if `text` is not a number and a unit of time."""
    return _parse(text, _DURATION_SPELLINGS)


def parse_size(text: str) -> float | None:
    """Bytes, or None if `text` is not a number and a unit of size."""
    return _parse(text, BYTES)


def _parse(text: str, units: dict[str, float] | dict[str, int]) -> float | None:
    match = re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*(\S+)\s*", text)
    return float(match[1]) * units[match[2]] if match and match[2] in units else None


def unit_for(name: str, value: float) -> tuple[str, float]:
    """The unit and its size in which `value` reads best. `name` ends in the unit that it has."""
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
    return f"{show_number(value / size)} {unit}".rstrip()
