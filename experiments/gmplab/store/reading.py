"""Reads a store into the `Results` that analysis takes."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

from gmplab_analysis.design.search import Search
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.records.results import Cell, Results
from gmplab_analysis.values import Json

from ..host.installation import command_name
from ..study.model import Study
from .database import FILE_NAME
from .gc_pause import gc_paused
from .store import Store, read_store


def collect(
    store: Store, study: Study, *, brief: bool = False, points: Collection[str] | None = None
) -> Results:
    """The results of `points`, or by default of all points. See `read_results` for `brief`."""
    with gc_paused():
        planned = {at: each for at, each in store.planned().items() if not points or at in points}
        runs: dict[str, list[Json]] = {at: [] for at in planned}
        unplanned: list[Json] = []
        for record, current in store.records(brief=brief, points=points):
            wanted = current and record["point"] in runs and record["seed"] in study.seeds
            (runs[record["point"]] if wanted else unplanned).append(record)
        cells = [_cell(study, each.axes, each.resolved, runs[at]) for at, each in planned.items()]
    return Results(study, cells, unplanned=unplanned, plugins=store.plugins())


def _cell(study: Study, axes: Json, resolved: Json, records: list[Json]) -> Cell:
    records.sort(key=itemgetter("seed", "block"))
    probes = []
    if search := study.search:
        probes = [
            _probe_cell(search, value, axes, resolved, runs)
            for value, runs in sorted(_grouped(records, "probe", "value").items())
        ]
        records = list(filter(None, map(search.conclude, _grouped(records, "block").values())))
    begun = {record["seed"] for record in records if record["seed"] in study.first_seeds}
    return Cell(axes, resolved, records, len(study.first_seeds) - len(begun), probes)


def _probe_cell(search: Search, value: float, axes: Json, resolved: Json, runs: list[Json]) -> Cell:
    tried = {search.vary: value}
    for record in runs:
        record["axes"] = axes | tried
    return Cell(axes | tried, resolved | {"settings": resolved["settings"] | tried}, runs)


def _grouped(records: Iterable[Json], key: str, inner: str = "") -> dict[float, list[Json]]:
    groups = defaultdict(list)
    for record in records:
        groups[record[key][inner] if inner else record[key]].append(record)
    return groups


def read_results(folder: Path, *, brief: bool = False) -> list[Results]:
    """The sweep in `folder`, or else the sweeps in its subfolders.

    `brief` records have no counters per P, give their histograms as arrays when asked, and have
    metrics and counters that cannot be changed.
    """
    stores = [*folder.glob(FILE_NAME)] or sorted(folder.glob(f"*/{FILE_NAME}"))
    found = []
    for path in stores:
        with read_store(path.parent) as store:
            if study := store.study():
                name = "" if path.parent == folder else path.parent.name
                found.append(replace(collect(store, study, brief=brief), name=name))
    if not found:
        raise BadInputError(
            f"{folder} holds no results; make some with"
            f" `{command_name()} sweep STUDY.toml --out {folder}`"
        )
    return found


def identity_of(run: Json) -> Hashable:
    """The same for a brief record and a whole one, and for no other run of any store."""
    return run["point"], run["block"], run["environment"]["finished"], repr(run.get("probe"))


def read_records(folder: Path, *, all_runs: bool = False, brief: bool = False) -> Iterator[Json]:
    for results in read_results(folder, brief=brief):
        for record in results.runs + (results.unplanned if all_runs else []):
            yield record | {"study": results.name} if results.name else record
