"""What decides how many runs a point gets: its repeats, and the target of a search."""

import math
import re
from typing import Annotated, Any

from pydantic import Field

from gmplab_analysis.design.search import Search
from gmplab_analysis.design.source import Section, Source
from gmplab_analysis.design.toml_lines import KeyPath
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.units import parse_duration, parse_size

from .model import FIELDS, Precision
from .ranges import read_range
from .toml_file import validate

_LOADS = {"from": 0.05, "to": 0.99, "step": 0.01}
_MOST_SEARCHED_VALUES = 100_000


class _Repeats(Section):
    # An interval from fewer runs than this is too unsure to stop on.
    min: Annotated[int, Field(ge=5)] = 5
    max: int = 50
    within: Any
    measure: str | None = None


class WrittenSearch(Section):
    vary: str = "workload.load"
    first: Annotated[float | None, Field(alias="from")] = None
    last: Annotated[float | None, Field(alias="to")] = None
    step: float | None = None
    measure: str = "latency_p99_ns"
    limit: Any


def read_repeats(source: Source, path: KeyPath, written: object) -> tuple[int, Precision | None]:
    """The most runs that a point can have, and what ends them sooner."""
    if type(written) is int and written > 0:
        return written, None
    if not isinstance(written, dict):
        raise source.error(
            path,
            f"repeats is {written!r}; it must be an integer above 0,"
            ' or a table such as { min = 5, max = 50, within = "2%" }',
        )
    repeats = validate(source, _Repeats, written, path)
    if repeats.max < repeats.min:
        raise source.error((*path, "max"), f"max is {repeats.max}, which is below min")
    percent = re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*%\s*", str(repeats.within))
    if not percent or not 0 < float(percent[1]) < 100:
        message = f'within is {repeats.within!r}; it is a percentage between 0 and 100, as in "2%"'
        raise source.error((*path, "within"), message)
    return repeats.max, Precision(repeats.min, float(percent[1]) / 100, repeats.measure)


def read_search(source: Source, written: WrittenSearch) -> Search:
    if written.vary in FIELDS:
        raise source.error(("search", "vary"), "a search varies a setting, such as workload.load")
    given = written.model_dump(by_alias=True, include={"first", "last", "step"}, exclude_none=True)
    span = (_LOADS if written.vary == "workload.load" else {}) | given
    if span.keys() != _LOADS.keys():
        raise source.error(("search",), f"a search of {written.vary} needs from, to and step")
    whole = {key: int(end) if float(end).is_integer() else end for key, end in span.items()}
    values = read_range(source, ("search",), whole)
    if values.size > _MOST_SEARCHED_VALUES:
        message = f"the search has {values.size:,} values; the limit is {_MOST_SEARCHED_VALUES:,}"
        raise source.error(("search", "step"), message)
    with source.blaming(("search", "limit")):
        limit = _limit(written.measure, written.limit)
    return Search(written.vary, tuple(values), written.measure, limit)


def _limit(measure: str, written: object) -> float:
    if measure.endswith("_ns"):
        limit, example = parse_duration(str(written)), '"200us"'
    elif measure.endswith("_bytes"):
        limit, example = parse_size(str(written)), '"64MiB"'
    else:
        limit, example = written if isinstance(written, int | float) else None, "100"
    if limit is None or not math.isfinite(limit):
        raise BadInputError(f"limit is {written!r}; for {measure} it is written like {example}")
    return limit
