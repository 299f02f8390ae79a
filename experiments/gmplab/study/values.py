"""Single values of a study: settings, names, and the limits of a run."""

import math
from collections.abc import Iterable

from gmplab_analysis.design.axes import Given
from gmplab_analysis.design.source import Entry, Source
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.units import parse_duration, parse_size

from .model import FIELDS

ONE_TRACE = "every run would overwrite the trace; trace one with `run --trace`"

# TOML gives a key to the table above it, so these often land among settings or axes.
OWN_KEYS = ("repeats", "seed", "timeout", "memory", "plugins", "series", "together", "title")
MISPLACED = "as a key of the study itself it cannot vary, and goes above the first [table]"


def read_values(source: Source, entries: Iterable[Entry]) -> dict[str, Given]:
    values: dict[str, Given] = {}
    for key, path, value in entries:
        if key in values:
            raise source.error(path, f"{key} is given twice")
        if problem := _problem_with(key, value):
            raise source.error(path, f"{key} is {value!r}; {problem}")
        values[key] = Given(value, path)
    return values


def _problem_with(key: str, value: object) -> str | None:
    if key in OWN_KEYS:
        return MISPLACED
    if isinstance(value, list):
        return "it takes one value here, and a list only directly under [axes]"
    if key == "procs":
        return None if type(value) is int and value > 0 else "it must be a whole number above 0"
    if key in FIELDS or key == "base":
        return None if isinstance(value, str) and value else "it must be a name in quotes"
    if key == "trace.file":
        return ONE_TRACE
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return None
    return "it must be a finite number, true, false, or text in quotes"


def seconds_of(key: str, text: object) -> float:
    nanoseconds = parse_duration(text) if isinstance(text, str) else None
    if not nanoseconds or nanoseconds > 7 * 24 * 3600e9:
        raise BadInputError(
            f"{key} is {text!r}; it needs a unit (ms, s, min or h), as in '90s',"
            " and must be above zero and at most 168h"
        )
    return nanoseconds / 1e9


def bytes_of(key: str, text: object) -> int:
    size = parse_size(text) if isinstance(text, str) else None
    if not size or not math.isfinite(size):
        raise BadInputError(
            f"{key} is {text!r}; it needs a unit (KiB, MiB or GiB), as in '4GiB',"
            " and must be above zero"
        )
    return round(size)
