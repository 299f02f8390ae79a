"""The study file, which docs/studies.md describes, and every check that needs no runner."""

import math
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .errors import BadInputError, unknown
from .runners import Value
from .toml_lines import KeyPath, line_of
from .units import parse_duration

MAX_RUNS = 1_000_000
MAX_FILE_BYTES = 256 * 1024
MAX_SEED = 2**62

# What a request has besides settings.
FIELDS = ("workload", "policy", "machine", "procs")


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Figure(_Table):
    """A [[figure]]. `x`, `series` and the keys of `where` are axes; `y` and `per` are measured."""

    name: str
    kind: Literal["lines", "scaling", "bars", "ratios", "cdf"] = "lines"
    title: str = ""
    x: str | None = None
    y: str | None = None
    per: str | None = None
    series: str | None = None
    where: dict[str, Any] = {}
    log_x: bool | None = None
    log_y: bool | None = None
    overlay: Literal["queueing"] | None = None


class _File(_Table):
    version: Annotated[int, Field(alias="schema", ge=1, le=1)] = 1
    title: str = ""
    description: str = ""
    workload: Any = None
    policy: Any = None
    machine: Any = None
    procs: Any = None
    repeats: Annotated[int, Field(ge=1)] = 5
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 1
    timeout: Any = "5min"
    set: dict[str, Any] = {}
    axes: dict[str, Any] = {}
    figure: list[Figure] = []


@dataclass(frozen=True)
class Source:
    """A study's text, for messages that name a line. A study made by a command has none."""

    name: str = ""
    text: str = ""

    def error(self, path: KeyPath, message: str) -> BadInputError:
        line = line_of(self.text, path)
        place = f"{self.name}:{line}" if line else self.name
        return BadInputError(f"{place}: {message}" if place else message)


@dataclass(frozen=True)
class Given:
    """A value, and where the file gives it."""

    value: Value
    path: KeyPath = ()


@dataclass(frozen=True)
class Case:
    """One step along an axis. A plain value sets the axis's own key, and is its own label."""

    label: Value
    sets: Mapping[str, Given]


@dataclass(frozen=True)
class Study:
    fixed: Mapping[str, Given]
    axes: Mapping[str, list[Case]]
    seeds: range
    timeout_seconds: float
    title: str = ""
    description: str = ""
    figures: tuple[Figure, ...] = ()
    source: Source = Source()

    def labels(self, axis: str) -> list[Value]:
        return [case.label for case in self.axes[axis]]


def show_label(label: Value) -> str:
    """As TOML and --set spell it."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def timeout_seconds(text: object) -> float:
    nanoseconds = parse_duration(text) if isinstance(text, str) else None
    if not nanoseconds or nanoseconds > 7 * 24 * 3600e9:
        raise BadInputError(
            f"timeout is {text!r}; it needs a unit (ms, s, min or h), as in '90s',"
            " and must be above zero and at most 168h"
        )
    return nanoseconds / 1e9


def read_study(path: Path) -> Study:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInputError(f"{path}: a study file can have {MAX_FILE_BYTES // 1024} KiB")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInputError(f"cannot read the study {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInputError(f"{path} is not UTF-8 text; save it with the UTF-8 encoding") from None
    return parse_study(Source(str(path), text))


def parse_study(source: Source) -> Study:
    file = _parse_file(source)
    given = [(key, (key,), getattr(file, key)) for key in FIELDS if key in file.model_fields_set]
    fixed = _read_values(source, [*given, *_flatten(file.set, ("set",))])
    axes = _read_axes(source, file.axes, fixed)
    try:
        timeout = timeout_seconds(file.timeout)
    except BadInputError as error:
        raise source.error(("timeout",), str(error)) from None
    study = Study(
        fixed=fixed,
        axes=axes,
        seeds=range(file.seed, file.seed + file.repeats),
        timeout_seconds=timeout,
        title=file.title,
        description=file.description,
        figures=tuple(_check_figures(source, file.figure, axes)),
        source=source,
    )
    runs = file.repeats * math.prod(len(cases) for cases in axes.values())
    if runs > MAX_RUNS:
        raise source.error((), f"the study has {runs:,} runs; the limit is {MAX_RUNS:,}")
    return study


def _parse_file(source: Source) -> _File:
    try:
        return _File.model_validate(tomllib.loads(source.text))
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(source, str(error)) from None
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        path = first["loc"]
        if first["type"] == "extra_forbidden":
            fields = (Figure if len(path) > 1 else _File).model_fields
            message = unknown("key", path[-1], (f.alias or name for name, f in fields.items()))
        elif first["type"] == "literal_error":
            message = unknown(str(path[-1]), first["input"], re.findall("'(.+?)'", first["msg"]))
        elif first["type"] == "missing":
            message = f"a figure needs a '{path[-1]}'"
        elif path[0] == "figure" and len(path) < 3:
            message = "each figure is a table that starts with [[figure]]"
        else:
            message = f"{path[-1]} is {first['input']!r}; {first['msg'].replace('Input', 'it')}"
        raise source.error(path, message) from None


def _syntax_error(source: Source, message: str) -> BadInputError:
    message, _, position = message.rpartition(" (at ")
    lines = source.text.rstrip().split("\n")
    found = re.match(r"line (\d+)", position)
    line = min(int(found[1]), len(lines)) if found else len(lines)
    if "overwrite" in message or "mutate" in message:
        message += '; give each key once, and put keys with a dot in quotes: "steal.amount"'
    elif "\N{NO-BREAK SPACE}" in lines[line - 1]:
        message += "; the line has a no-break space, which is allowed only within quotes"
    elif message == "Invalid value":
        message += '; text and durations go in straight quotes, as in "gmp" and "10us"'
    return BadInputError(f"{source.name}:{line}: not valid TOML: {message}\n  {lines[line - 1]!r}")


_Entry = tuple[str, KeyPath, Any]


def _flatten(table: Mapping[str, Any], path: KeyPath, prefix: str = "") -> Iterator[_Entry]:
    """Makes `workload.n = 1`, which TOML reads as a table, the same as `"workload.n" = 1`."""
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _flatten(value, (*path, key), f"{prefix}{key}.")
        else:
            yield prefix + key, (*path, key), value


def _read_values(source: Source, entries: list[_Entry]) -> dict[str, Given]:
    values: dict[str, Given] = {}
    for key, path, value in entries:
        if key in values:
            raise source.error(path, f"{key} is given twice")
        if problem := _problem_with(key, value):
            raise source.error(path, f"{key} is {value!r}; {problem}")
        values[key] = Given(value, path)
    return values


def _problem_with(key: str, value: object) -> str | None:
    if isinstance(value, list):
        return "it takes one value here, and a list only directly under [axes]"
    if key == "procs":
        return None if type(value) is int and value > 0 else "it must be a whole number above 0"
    if key in FIELDS:
        return None if isinstance(value, str) and value else "it must be a name in quotes"
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return None
    return "it must be a finite number, true, false, or text in quotes"


def _read_axes(
    source: Source, table: Mapping[str, Any], fixed: Mapping[str, Given]
) -> dict[str, list[Case]]:
    axes: dict[str, list[Case]] = {}
    taken = set(fixed)
    for axis, path, values in _flatten(table, ("axes",)):
        if not isinstance(values, list) or not values:
            raise source.error(path, f"the axis {axis} needs a list of values in brackets")
        if axis in axes:
            raise source.error(path, f"the axis {axis} is given twice")
        cases = [_read_case(source, axis, (*path, n), value) for n, value in enumerate(values)]
        labels: set[Value] = set()
        for place, case in enumerate(cases):
            if case.label in labels:
                raise source.error((*path, place), f"the axis {axis} has {case.label!r} twice")
            labels.add(case.label)
            for key in sorted(taken.intersection(case.sets)):
                message = f"{key} is given twice; fix it or vary it, in one place"
                raise source.error(case.sets[key].path, message)
        taken.update(key for case in cases for key in case.sets)
        axes[axis] = cases
    return axes


def _read_case(source: Source, axis: str, path: KeyPath, value: object) -> Case:
    if not isinstance(value, dict):
        sets = _read_values(source, [(axis, path, value)])
        return Case(sets[axis].value, sets)
    sets = _read_values(source, list(_flatten(value, path)))
    if "name" not in sets:
        raise source.error(path, f"each table on the axis {axis} needs a 'name'")
    return Case(sets.pop("name").value, sets)


def _check_figures(
    source: Source, figures: list[Figure], axes: Mapping[str, list[Case]]
) -> Iterator[Figure]:
    names: set[str] = set()
    for place, written in enumerate(figures):
        where = {axis: label for axis, _, label in _flatten(written.where, ())}
        figure = written.model_copy(update={"where": where})
        for key, problem in _figure_problems(figure, axes, names):
            raise source.error(("figure", place, key), problem)
        names.add(figure.name)
        yield figure


def _figure_problems(
    figure: Figure, axes: Mapping[str, list[Case]], names: set[str]
) -> Iterator[tuple[str, str]]:
    if not re.fullmatch(r"\w[\w-]{0,59}", figure.name):
        yield "name", "a figure's name is its file's: use up to 60 letters, digits, - and _"
    if figure.name in names:
        yield "name", f"two figures are named '{figure.name}'"
    named = [("x", figure.x), ("series", figure.series), *(("where", a) for a in figure.where)]
    for key, axis in named:
        if axis is not None and axis not in axes:
            yield key, unknown("axis", axis, axes)
    for axis, label in figure.where.items():
        if label not in (labels := [case.label for case in axes[axis]]):
            yield "where", unknown(f"value of {axis}", label, labels)
    if figure.x is not None and figure.x == figure.series:
        yield "series", "x and series must be different axes"
    if figure.kind == "lines" and figure.x is None:
        yield "kind", "a figure of lines needs an axis as its 'x'"
    if figure.kind == "scaling" and "procs" not in axes:
        yield "kind", "a scaling figure needs procs under [axes]"
    if figure.kind == "scaling" and figure.series == "procs":
        yield "series", "a scaling figure has procs as its x, so it cannot be the series"
    if figure.kind == "scaling" and figure.x not in (None, "procs"):
        yield "x", "a scaling figure has procs as its x"
    for key in ("x", "per") if figure.kind == "cdf" else ():
        if getattr(figure, key) is not None:
            yield key, f"a cdf takes no '{key}'; its 'y' names a histogram"
    if figure.overlay and (figure.kind, figure.x) != ("lines", "workload.load"):
        yield "overlay", "the queueing overlay is for lines whose x is workload.load"
