"""The highest value of a setting at which a measure stays within a limit, found by bisection."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..values import Json, Value

# For each value that has been probed, whether it met the target. None if its run failed.
Probes = Mapping[Value, bool | None]


@dataclass(frozen=True)
class Search:
    vary: str
    values: Sequence[Value]
    measure: str
    limit: float

    @property
    def metric(self) -> str:
        """The name under which records hold the answer."""
        return f"highest_{self.vary.rpartition('.')[2]}"

    @property
    def most_probes(self) -> int:
        return len(self.values).bit_length()

    def to_json(self) -> Json:
        span = {"from": self.values[0], "to": self.values[-1], "values": len(self.values)}
        return {"vary": self.vary, **span, "measure": self.measure, "limit": self.limit}

    def next_value(self, probes: Probes) -> Value | None:
        """The value to try next, or None once the search is over."""
        met, missed = self._bracket(probes)
        value = self.values[(met + missed) // 2]
        return None if missed - met == 1 or value in probes else value

    def conclude(self, records: Sequence[Json]) -> Json | None:
        """Writes the answer into the probe that stands for the search, and returns that one.

        That is the highest to meet the target, or else the lowest. A run that failed says nothing
        about the target, so it ends the search and stands for it. None if the search is not over.
        """
        by_value = {record["probe"]["value"]: record for record in records}
        met, missed = self._bracket({value: run["probe"]["met"] for value, run in by_value.items()})
        if missed - met > 1:
            return by_value.get(self.values[(met + missed) // 2])
        record = by_value[self.values[max(met, 0)]]
        record["metrics"] = {**record["metrics"], self.metric: self.values[met] if met >= 0 else 0}
        if met < 0:
            record["flags"].append("target_never_met")
        elif missed == len(self.values):
            record["flags"].append("target_met_at_top")
        return record

    def _bracket(self, probes: Probes) -> tuple[int, int]:
        """The places of the highest value known to meet the target and the lowest to miss it."""
        met, missed = -1, len(self.values)
        while missed - met > 1:
            middle = (met + missed) // 2
            verdict = probes.get(self.values[middle])
            if verdict is None:
                break
            met, missed = (middle, missed) if verdict else (met, middle)
        return met, missed
