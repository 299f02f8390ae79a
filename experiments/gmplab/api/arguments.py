"""From the values that a Python program has at hand to those that a study or a request takes."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.values import Value

from ..runners.client import Request

FileName = str | os.PathLike[str]

# The lowest and the highest value of each, as on the command line.
_BOUNDS = {"procs": (1, 2**31 - 1), "seed": (0, 2**62), "repeats": (1, 10_000), "jobs": (1, 4096)}


def plain(value: object, where: str) -> Any:
    """`value` made of only what TOML has. `where` is how the caller would spell it, for messages.

    Paths become text, NumPy's numbers Python's, and tuples, ranges and arrays lists.
    """
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise BadInputError(f"{where} has the key {key!r}; a key must be text")
        return {key: plain(each, f"{where}[{key!r}]") for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(each, f"{where}[{place}]") for place, each in enumerate(value)]
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise BadInputError(
        f"{where} is {value!r}; it must be a finite number, True, False, text such as '10us',"
        " or a list or a dict of those"
    )


def text_of(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise BadInputError(f"{name} is {value!r}; it must be text")
    return str(os.fspath(value))


def path_of(name: str, value: object) -> Path:
    """No shell has expanded a leading ~ here."""
    return Path(text_of(name, value)).expanduser()


def one_or_several(value: object) -> list[object]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def paths_of(name: str, value: object) -> list[Path]:
    return [path_of(name, each) for each in one_or_several(value)]


def whole_number(name: str, value: object) -> int:
    lowest, highest = _BOUNDS[name]
    number = value.tolist() if hasattr(value, "tolist") else value
    if type(number) is not int or not lowest <= number <= highest:
        raise BadInputError(
            f"{name} is {value!r}; it must be a whole number from {lowest} to {highest}"
        )
    return number


def request_of(
    workload: object, policy: object, machine: object, procs: object, settings: object
) -> Request:
    return Request(
        text_of("workload", workload),
        text_of("policy", policy),
        text_of("machine", machine),
        0 if procs is None else whole_number("procs", procs),
        {} if settings is None else _settings_of(settings),
    )


def _settings_of(settings: object) -> dict[str, Value]:
    if not isinstance(settings, Mapping):
        raise BadInputError(f"settings is {settings!r}; it must be a dict: {{'steal': 'nearest'}}")
    values: dict[str, Any] = plain(settings, "settings")
    for key, value in values.items():
        if isinstance(value, list | dict):
            raise BadInputError(
                f"settings[{key!r}] is {value!r}; a setting has one value, and a key with dots,"
                " as in {'workload.n': 20}. To try several values, sweep a study"
            )
    return values
