"""Records as a pandas frame, in which durations and sizes are also there as numbers."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import pandas as pd

from ..units import parse_duration, parse_size
from ..values import Json
from .export import columns, flatten

# The columns that can have text such as "10us". Metrics and counters are numbers already.
_WITH_UNITS = ("axes.", "settings.")
_PARSERS: dict[str, Callable[[str], float | None]] = {"_ns": parse_duration, "_bytes": parse_size}


def to_frame(records: Iterable[Json]) -> pd.DataFrame:
    rows = [flatten(record) for record in records]
    return frame_of_rows(rows, columns(rows))


def frame_of_rows(rows: Sequence[Json], header: list[str] | None = None) -> pd.DataFrame:
    """After a column such as `settings.preempt.slice` comes `settings.preempt.slice_ns`."""
    frame = pd.DataFrame(rows, columns=header)
    extended = {}
    for name in frame.columns:
        extended[name] = frame[name]
        if name.startswith(_WITH_UNITS) and not pd.api.types.is_numeric_dtype(frame[name]):
            for suffix, numbers in _as_numbers(frame[name]):
                if name + suffix not in frame.columns:
                    extended[name + suffix] = numbers
    return pd.DataFrame(extended)


def _as_numbers(column: "pd.Series[str]") -> Iterator[tuple[str, "pd.Series[float]"]]:
    """For each unit that any value has: its suffix, and the values. Other text becomes NaN."""
    labels = column.dropna().unique()
    for suffix, parse in _PARSERS.items():
        parsed = {label: parse(str(label)) for label in labels}
        # Both units are whole, and 1.1 * 1000 is a little over 1100.
        if numbers := {label: round(it) for label, it in parsed.items() if it is not None}:
            zeros = {label: 0 for label in labels if str(label) == "0"}  # It needs no unit.
            yield suffix, column.map(numbers | zeros).astype(float)
