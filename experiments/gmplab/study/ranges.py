"""`{ from = 1, to = 64, times = 2 }` and its kin. The arithmetic is decimal: 0.1 + 0.2 is 0.3."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Annotated, Any

from pydantic import Field

from gmplab_analysis.design.source import Section, Source
from gmplab_analysis.design.toml_lines import KeyPath
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.units import BYTES, DURATIONS, parse_duration, parse_size, spell_exactly
from gmplab_analysis.values import Value

from .toml_file import validate

_EXACT = Context(prec=15)
_READABLE = Context(prec=3)


class _Written(Section):
    first: Annotated[Any, Field(alias="from")]
    last: Annotated[Any, Field(alias="to")]
    step: Any = None
    times: Annotated[float, Field(gt=1, allow_inf_nan=False)] | None = None
    count: Annotated[int, Field(ge=2)] | None = None
    log: bool = False


@dataclass(frozen=True)
class Range:
    """Knows its size without making its values, so that a huge one is refused at once."""

    size: int
    value_at: Callable[[int], Value]

    def __iter__(self) -> Iterator[Value]:
        """Values that rounding has made equal count once."""
        return iter(dict.fromkeys(map(self.value_at, range(self.size))))


def is_range(table: Mapping[str, Any]) -> bool:
    return "from" in table or "to" in table


def read_range(source: Source, path: KeyPath, table: Mapping[str, Any]) -> Range:
    written = validate(source, _Written, table, path)
    with source.blaming(path):
        return _range(written)


def _range(written: _Written) -> Range:
    if [written.step, written.times, written.count].count(None) != 2:
        raise BadInputError("a range needs exactly one of step, times and count")
    if written.log and not written.count:
        raise BadInputError("log goes with count; for a fixed factor, give times alone")
    units = _units_of(written.last)
    first, last = _number("from", written.first, units), _number("to", written.last, units)
    if first > last:
        raise BadInputError("a range goes upwards, and this one's from is above its to")
    whole = type(written.first) is type(written.last) is int

    if written.times or written.log:
        size, at = _geometric(written, first, last)
        return Range(size, lambda n: _label(round(at(n), 0) if whole else at(n), units, whole))
    if written.count:
        size, step = written.count, (last - first) / (written.count - 1)
    elif (step := _number("step", written.step, units)) > 0:
        size = int((last - first) / step) + 1
    else:
        raise BadInputError("step must be above zero")
    return Range(size, lambda n: _label(first + n * step, units, whole))


def _geometric(
    written: _Written, first: Decimal, last: Decimal
) -> tuple[int, Callable[[int], Decimal]]:
    if first <= 0:
        raise BadInputError("a range with times or log must start above zero")
    if written.count:
        gaps = written.count - 1
        ends = {0: first, gaps: last}
        return (
            written.count,
            lambda n: ends.get(n) or _tidy(first * (last / first) ** (Decimal(n) / gaps)),
        )
    factor = Decimal(str(written.times))
    return int(_EXACT.divide((last / first).ln(), factor.ln())) + 1, lambda n: first * factor**n


def _tidy(number: Decimal) -> Decimal:
    """Three digits, unless it is whole: 1,024 must not become 1,020."""
    exact = _EXACT.plus(number)
    return exact if exact == exact.to_integral_value() else _READABLE.plus(number)


def _units_of(last: object) -> Mapping[str, int] | None:
    if not isinstance(last, str):
        return None
    return BYTES if parse_size(last) is not None else DURATIONS


def _number(key: str, value: object, units: Mapping[str, int] | None) -> Decimal:
    if units is None or value == 0:
        number = value if type(value) in (int, float) else None
    else:
        number = (parse_size if units is BYTES else parse_duration)(str(value))
    if not isinstance(number, int | float) or not math.isfinite(number) or abs(number) > 1e18:
        raise BadInputError(
            f"{key} is {value!r}; from, to and step must be all numbers without quotes, all"
            ' durations such as "10us" or all sizes such as "64KiB", of at most 1e18'
        )
    return Decimal(str(number) if units is None else round(number))


def _label(number: Decimal, units: Mapping[str, int] | None, whole: bool) -> Value:
    if units:
        return spell_exactly(round(number), units)
    if whole and abs(number - round(number)) < 1e-9:
        return round(number)
    return float(_EXACT.plus(number))
