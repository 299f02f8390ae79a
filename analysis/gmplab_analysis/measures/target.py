"""Whether a run meets the target of a study's [search]."""

from ..design.search import Search
from ..errors import BadInputError, unknown
from ..values import Json
from .measure import Measure

# With these the load is not being served, or the percentile is only a lower bound.
_OVERLOADED = {"saturated", "unfinished_requests"}


def meets_target(search: Search, record: Json) -> bool | None:
    """None if the run failed."""
    if record["status"] != "ok":
        return None
    value = Measure(search.measure).value(record)
    if value is None:
        measured = sorted(record["counters"] | record["metrics"])
        raise BadInputError(unknown("metric or counter", search.measure, measured))
    return value <= search.limit and not _OVERLOADED & set(record["flags"])
