"""What a sweep has measured so far, arranged by point. Analysis starts here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .checkout import command_name
from .errors import BadInputError
from .runners import Json, Value
from .store import FILE_NAME, Store, read_store
from .study import Study, parse_study


@dataclass(frozen=True)
class Cell:
    """A point of the study with its runs, of which there may be none yet."""

    axes: Mapping[str, Value]
    resolved: Json
    records: list[Json] = field(default_factory=list)

    @property
    def ok(self) -> list[Json]:
        return [record for record in self.records if record["status"] == "ok"]

    @property
    def failures(self) -> list[Json]:
        return [record for record in self.records if record["status"] != "ok"]


@dataclass(frozen=True)
class Results:
    study: Study
    cells: list[Cell]
    # The subfolder's name, when a folder holds several sweeps.
    name: str = ""
    # Runs that an earlier version of the study asked for, and this one does not.
    unplanned: list[Json] = field(default_factory=list)

    @property
    def records(self) -> list[Json]:
        return [record for cell in self.cells for record in cell.records]


def collect(store: Store, study: Study, name: str = "") -> Results:
    cells = {point: Cell(axes, resolved) for point, axes, resolved in store.planned()}
    results = Results(study, list(cells.values()), name)
    for record in store.records():
        planned = record["point"] in cells and record["seed"] in study.seeds
        (cells[record["point"]].records if planned else results.unplanned).append(record)
    return results


def read_results(folder: Path) -> list[Results]:
    """The sweep in `folder`, or else the sweeps in its subfolders."""
    stores = [*folder.glob(FILE_NAME)] or sorted(folder.glob(f"*/{FILE_NAME}"))
    found = []
    for path in stores:
        with read_store(path.parent) as store:
            if source := store.source():
                name = "" if path.parent == folder else path.parent.name
                found.append(collect(store, parse_study(source), name))
    if not found:
        raise BadInputError(
            f"{folder} holds no results; make some with"
            f" `{command_name()} sweep STUDY.toml --out {folder}`"
        )
    return found


def read_records(folder: Path, *, all_runs: bool = False) -> Iterator[Json]:
    for results in read_results(folder):
        for record in results.records + (results.unplanned if all_runs else []):
            yield record | {"study": results.name} if results.name else record
