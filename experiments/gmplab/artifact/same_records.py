"""Whether repeated simulated runs gave the artifact's records, to the last digit."""

import hashlib
import json
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path

from gmplab_analysis.records.export import BULKY, flatten
from gmplab_analysis.records.results import Results
from gmplab_analysis.values import Json, show_place

from ..store.reading import identity_of
from ..store.store import read_store
from .findings import LIMITS_OF_A_HOST, Finding, Outcome, first_few
from .inputs import with_new_names

# These say where and in which order a run was made, and not what it measured. The text of an error
# can hold addresses.
_INCIDENTAL = ("environment", "point", "block", "error")


class SimulatedRuns:
    """The simulated runs of one sweep, each by a name that another sweep gives it too."""

    def __init__(self, folder: Path, results: Results, renamed: Mapping[str, str]) -> None:
        self._renamed = renamed
        self._runs = {self._key(run): run for run in results.runs if run["simulated"]}
        # Whole records would not fit in memory, so their bulky parts are compared by hashes.
        with read_store(folder) as store:
            self._hashes = {
                identity_of(run): {key: _hash(run[key]) for key in BULKY}
                for run, _ in store.records()
            }

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._runs)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._runs

    def name(self, key: Hashable) -> str:
        run = self._runs[key]
        return show_place({**with_new_names(run["axes"], self._renamed), "seed": run["seed"]})

    def values(self, key: Hashable) -> Json:
        run = self._runs[key]
        flat = flatten({name: value for name, value in run.items() if name not in _INCIDENTAL})
        values: Json = with_new_names(flat, self._renamed)
        return values | self._hashes[identity_of(run)]

    def _key(self, run: Json) -> Hashable:
        labels = json.dumps(with_new_names(run["axes"], self._renamed), sort_keys=True)
        return labels, run["seed"], run.get("probe", {}).get("value")


def compare_records(packed: SimulatedRuns, repeated: SimulatedRuns) -> Finding:
    same, unlike, doubtful = 0, [], []
    for key in packed:
        name = packed.name(key)
        if key not in repeated:
            doubtful.append(f"{name}: the sweep here did not ask for this run")
        elif (was := packed.values(key)) == (now := repeated.values(key)):
            same += 1
        elif was["status"] != now["status"] and {was["status"], now["status"]} & LIMITS_OF_A_HOST:
            doubtful.append(
                f"{name}: {was['status']} in the artifact and {now['status']} here, which depends"
                " on the host's speed and memory"
            )
        else:
            unlike.append(f"{name}: {_difference(was, now)}")
    total = same + len(unlike) + len(doubtful)
    doubtful += [
        f"{repeated.name(key)}: not in the artifact" for key in repeated if key not in packed
    ]
    if unlike:
        summary = f"{len(unlike):,} of {total:,} simulated records are not the same"
        return Finding(Outcome.DIFFER, summary, first_few(unlike + doubtful))
    if doubtful:
        summary = (
            f"{same:,} simulated records are the same, and {len(doubtful):,} cannot be compared"
        )
        return Finding(Outcome.UNCLEAR, summary, first_few(doubtful))
    return Finding(Outcome.AGREE, f"all {total:,} simulated records are exactly the same")


def _difference(was: Json, now: Json) -> str:
    keys = [
        key for key in was | now if was.get(key) != now.get(key) or (key in was) != (key in now)
    ]
    # A cause, such as a setting, comes before its effects, and the time before other measures.
    causes = [key for key in keys if not key.startswith(("metrics.", "counters", "histograms"))]
    first = next(iter(causes), "metrics.wall_ns" if "metrics.wall_ns" in keys else keys[0])
    others = f" ({len(keys):,} values differ)" if keys[1:] else ""
    if first in BULKY:
        return f"{first} differ"
    before, after = was.get(first, "absent"), now.get(first, "absent")
    return f"{first} is {before} in the artifact, and {after} here{others}"


def _hash(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()
