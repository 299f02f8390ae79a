"""The values that a search may give one parameter, from its entry in the registry."""

import math
from collections.abc import Iterable

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.units import BYTES, DURATIONS, parse_duration, parse_size, spell_exactly
from gmplab_analysis.values import Json, Value

from ..runners.listing import allowed, spelling

_UNITS = {"duration": DURATIONS, "size": BYTES}
# A registered range says what is valid, and is mostly far wider than what is useful.
_REACH = 20
_REACH_FROM_ZERO = 10**6
_FEW_INTEGERS = 16


def is_numeric(parameter: Json) -> bool:
    return parameter["minimum"] is not None


def usual_values(parameter: Json, own: Value) -> list[Value]:
    """The values to try: every choice, or round numbers near the default and the preset's `own`."""
    if not is_numeric(parameter):
        return [False, True] if parameter["type"] == "boolean" else parameter["choices"] or [own]
    least, most = _limits(parameter)
    if parameter["type"] == "integer" and most - least < _FEW_INTEGERS:
        return [*range(int(least), int(most) + 1)]
    known = [_amount(parameter, each) or 0 for each in (parameter["default"], own)]
    if sizes := [abs(each) for each in known if each]:
        low, high = min(sizes) / _REACH, max(sizes) * _REACH
    else:
        high = max(-least, most)
        low = high / _REACH_FROM_ZERO
    steps = [step for step in _round_numbers(parameter["type"]) if low <= step <= high]
    amounts = {0, *known, *steps, *(-step for step in steps)}
    return [_spell(parameter, each) for each in sorted(amounts) if least <= each <= most]


def tidy_values(parameter: Json, values: Iterable[Value]) -> list[Value]:
    """Each once and in one spelling, and numbers in rising order. Refuses one that is not valid."""
    tidy = [*dict.fromkeys(tidy_value(parameter, each) for each in values)]
    if is_numeric(parameter):
        tidy.sort(key=lambda each: _amount(parameter, each) or 0)
    return tidy


def tidy_value(parameter: Json, value: Value) -> Value:
    if is_numeric(parameter):
        amount, (least, most) = _amount(parameter, value), _limits(parameter)
        fits = amount is not None and (parameter["type"] == "real" or _is_whole(amount))
        if amount is not None and fits and least <= amount <= most:
            return _spell(parameter, amount)
    elif parameter["type"] == "boolean":
        if spelling(value) in ("true", "false"):
            return spelling(value) == "true"
    elif not parameter["choices"] or value in parameter["choices"]:
        return str(value)
    raise BadInputError(f"{parameter['key']} cannot be {value!r}; allowed: {allowed(parameter)}")


def _is_whole(amount: float) -> bool:
    """Allows for rounding: in floating point, 1.1us is a little over 1,100 ns."""
    return abs(amount - round(amount)) < 1e-6


def _round_numbers(kind: str) -> list[float]:
    if kind in ("integer", "size"):
        return [2**power for power in range(62)]
    powers = range(-9 if kind == "real" else 0, 18)
    return [float(f"{digit}e{power}") for power in powers for digit in (1, 2, 5)]


def _limits(parameter: Json) -> tuple[float, float]:
    least, most = (_amount(parameter, parameter[end]) for end in ("minimum", "maximum"))
    # A maximum can be in a unit that no other value needs.
    return least or 0, math.inf if most is None else most


def _amount(parameter: Json, value: Value) -> float | None:
    if parameter["type"] in _UNITS and spelling(value) != "0":
        found = (parse_size if parameter["type"] == "size" else parse_duration)(str(value))
    else:
        try:
            found = float(spelling(value))
        except ValueError:
            return None
    return found if found is None or math.isfinite(found) else None


def _spell(parameter: Json, amount: float) -> Value:
    if units := _UNITS.get(parameter["type"]):
        return spell_exactly(round(amount), units)
    return float(amount) if parameter["type"] == "real" else round(amount)
