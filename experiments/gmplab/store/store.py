"""What can be put into a store and asked of it."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from pydantic_core import from_json

from gmplab_analysis.design.axes import Step
from gmplab_analysis.design.source import Source
from gmplab_analysis.values import Json, Value

from ..host.disturbance import FOREIGN_LOAD
from ..plugins.source import Plugin
from ..study.file import parse_study
from ..study.model import Study
from ..study.points import Known, Point
from .database import open_to_read, open_to_write
from .gc_pause import gc_paused
from .packing import changes, pack, to_text, unpack, with_host

_NO_PROBE = ""


class EndedRun(NamedTuple):
    """What a sweep needs to know of a run that has ended."""

    met: bool | None
    status: str
    seconds: float
    disturbed: bool

    @classmethod
    def of(cls, record: Json) -> Self:
        met, seconds = record.get("probe", {}).get("met"), record["environment"]["elapsed_s"]
        return cls(met, record["status"], seconds, FOREIGN_LOAD in record["flags"])


@dataclass
class Block:
    id: int
    seed: int
    simulated: bool
    # For each of its points, the runs so far by their probes. Without a search the probe is None.
    members: dict[str, dict[Value | None, EndedRun]] = field(default_factory=dict)
    # The host that ran its first run, or None if nothing has run yet.
    host: str | None = None


class StoredPoint(NamedTuple):
    place: int | None
    spelling: str
    axes: Json
    resolved: Json


class Origin(NamedTuple):
    simulated: bool
    build: str
    host_kind: str


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def copy_to(self, file: Path) -> None:
        """Unlike a copy of the file, this is whole even while a sweep is going on."""
        with closing(sqlite3.connect(file)) as copy:
            self._database.backup(copy)

    # The study in force, and its points.

    @gc_paused()
    def begin(self, study: Study, points: Sequence[Point], plugins: Sequence[Plugin]) -> None:
        """Makes `study` the store's current study. The runs of earlier versions are kept."""
        row, same_points = _as_row(study, plugins), self._has_planned(points)
        if same_points and row == self._study_row():
            return
        with self._database as database:
            started = datetime.now(UTC).isoformat(timespec="seconds")
            database.execute("INSERT INTO studies VALUES (NULL, ?, ?, ?, ?, ?, ?)", (started, *row))
            for plugin in plugins:
                database.executemany(
                    "INSERT OR IGNORE INTO plugin_files VALUES (?, ?, ?, ?)",
                    [(plugin.digest, n, *file) for n, file in enumerate(plugin.files.items())],
                )
            if not same_points:
                self._put_points(points)

    def has_in_force(
        self, study: Study, points: Sequence[Point], plugins: Sequence[Plugin]
    ) -> bool:
        return self._has_planned(points) and _as_row(study, plugins) == self._study_row()

    def _has_planned(self, points: Sequence[Point]) -> bool:
        before = [(at, each.spelling, each.axes) for at, each in self.planned().items()]
        return before == [(point.id, point.spelling, point.axes) for point in points]

    def _put_points(self, points: Sequence[Point]) -> None:
        templates: dict[tuple[str, ...], tuple[int, Json]] = {}
        stored = {at: each._replace(place=None) for at, each in self._points.items()}
        rows = []
        for place, point in enumerate(points):
            settings = point.resolved["settings"]
            if (keys := tuple(settings)) not in templates:
                templates[keys] = self._put_template(settings), settings
            number, template = templates[keys]
            own = to_text(point.resolved | {"settings": changes(settings, template)})
            rows.append((point.id, place, point.spelling, to_text(point.axes), number, own))
            stored[point.id] = StoredPoint(place, point.spelling, dict(point.axes), point.resolved)
        self._database.execute("UPDATE points SET place = NULL")
        self._database.executemany("INSERT OR REPLACE INTO points VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._points = stored

    def _put_template(self, settings: Json) -> int:
        text = (to_text(settings),)
        self._database.execute("INSERT OR IGNORE INTO templates VALUES (NULL, ?)", text)
        query = "SELECT id FROM templates WHERE settings = ?"
        return int(self._database.execute(query, text).fetchone()[0])

    def study(self) -> Study | None:
        if not (row := self._study_row()):
            return None
        name, text, quick, steps, _ = row
        known = [Step(**step) for step in from_json(steps)]
        return parse_study(Source(name, text), quick=bool(quick), steps=known)

    def restyle(self, text: str) -> None:
        """Puts in force a text that differs from the present one only in how results are shown."""
        with self._database as database:
            database.execute(
                """INSERT INTO studies SELECT NULL, started, name, ?, quick, steps, plugins
                   FROM studies ORDER BY id DESC LIMIT 1""",
                (text,),
            )

    def anonymise(self) -> None:
        """For a copy that is to be published: the name of a folder or a host can tell who made it.

        Hosts are numbered instead, so that their runs can still be told apart.
        """
        with self._database as database:
            rows = database.execute("SELECT id, name FROM studies").fetchall()
            names = [(Path(name).name, number) for number, name in rows]
            database.executemany("UPDATE studies SET name = ? WHERE id = ?", names)
            aliases: dict[str, str] = {}
            query = "SELECT run, host, record FROM runs JOIN records ON run = runs.id ORDER BY run"
            for run, host, text in database.execute(query).fetchall():
                alias = aliases.setdefault(host, f"host-{len(aliases) + 1}")
                database.execute("UPDATE runs SET host = ? WHERE id = ?", (alias, run))
                renamed = with_host(text, alias)
                database.execute("UPDATE records SET record = ? WHERE run = ?", (renamed, run))
        # Until the file is rebuilt, its free pages still hold the old text.
        self._database.execute("VACUUM")

    def plugins(self) -> list[Plugin]:
        row = self._study_row()
        query = "SELECT path, content FROM plugin_files WHERE digest = ? ORDER BY place"
        return [
            Plugin(digest, dict(self._database.execute(query, (digest,))), Path())
            for digest in (from_json(row[-1]) if row else ())
        ]

    def _study_row(self) -> tuple[str, str, int, str, str] | None:
        query = "SELECT name, text, quick, steps, plugins FROM studies ORDER BY id DESC LIMIT 1"
        return next(self._database.execute(query), None)

    def planned(self) -> dict[str, StoredPoint]:
        """The points of the study in force, in its order."""
        placed = [(each.place, at) for at, each in self._points.items() if each.place is not None]
        return {at: self._points[at] for _, at in sorted(placed)}

    def known(self) -> Known:
        return {
            each.spelling: (at.partition("-")[0], each.resolved)
            for at, each in self._points.items()
        }

    @cached_property
    def _points(self) -> dict[str, StoredPoint]:
        rows = self._database.execute("SELECT id, settings FROM templates")
        templates = {number: from_json(text) for number, text in rows}
        points = {}
        for at, place, spelling, axes, number, text in self._database.execute(
            "SELECT * FROM points"
        ):
            resolved = from_json(text)
            resolved["settings"] = templates[number] | resolved["settings"]
            points[at] = StoredPoint(place, spelling, from_json(axes), resolved)
        return points

    # Blocks, and the runs that they have had.

    def blocks(self) -> list[Block]:
        select = self._database.execute
        rows = select("SELECT id, seed, simulated FROM blocks")
        blocks = {number: Block(number, seed, bool(simulated)) for number, seed, simulated in rows}
        for number, point in select("SELECT block, point FROM members"):
            blocks[number].members[point] = {}
        rows = select(f"SELECT block, point, probe, host, {', '.join(EndedRun._fields)} FROM runs")
        for number, point, probe, host, *run in rows:
            blocks[number].host = host
            if (runs := blocks[number].members.get(point)) is not None:
                runs[None if probe == _NO_PROBE else probe] = EndedRun(*run)
        return list(blocks.values())

    def put_blocks(self, blocks: Iterable[Block]) -> None:
        """Inserts or updates the blocks in one transaction."""
        with self._database as database:
            for block in blocks:
                row = (block.id, block.seed, block.simulated)
                database.execute("INSERT OR IGNORE INTO blocks VALUES (?, ?, ?)", row)
                database.execute("DELETE FROM members WHERE block = ?", (block.id,))
                members = [(block.id, point) for point in block.members]
                database.executemany("INSERT INTO members VALUES (?, ?)", members)

    def add(self, runs: Iterable[tuple[int, Point, Json]]) -> None:
        """Stores each record as the run of its block and point, in one transaction."""
        with self._database as database:
            for block, point, record in runs:
                probe = record.get("probe", {}).get("value", _NO_PROBE)
                facts = record["environment"]
                origin = facts["build"], facts["host"], facts.get("host_kind", "")
                run = database.execute(
                    "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (block, point.id, probe, *EndedRun.of(record), *origin),
                ).lastrowid
                packed = pack(record, point.resolved)
                database.execute("INSERT INTO records VALUES (?, ?, ?, ?)", (run, *packed))

    def supersede_all(self) -> int:
        """Takes every run out of use, and keeps it. Returns how many had been in use."""
        with self._database as database:
            query = "SELECT count(*) FROM runs JOIN members USING (block, point)"
            (count,) = database.execute(query).fetchone()
            database.execute("DELETE FROM members")
        return int(count)

    def last_finished(self, block: int) -> datetime:
        """When the latest run of a block that has begun ended."""
        query = """SELECT point, record, histograms FROM runs JOIN records ON run = runs.id
                   WHERE block = ? ORDER BY runs.id DESC LIMIT 1"""
        at, text, histograms = self._database.execute(query, (block,)).fetchone()
        record = unpack(text, histograms, None, self._points[at].resolved)
        return datetime.fromisoformat(record["environment"]["finished"])

    def count_runs(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM runs").fetchone()[0])

    def origins(self) -> list[Origin]:
        """The builds and kinds of host that made the runs which are still in use."""
        query = """SELECT DISTINCT simulated, build, host_kind FROM runs
                   JOIN members USING (block, point)
                   JOIN blocks ON blocks.id = block ORDER BY 1, 2, 3"""
        return [Origin(bool(row[0]), *row[1:]) for row in self._database.execute(query)]

    def records(
        self, *, brief: bool = False, points: Collection[str] | None = None
    ) -> Iterator[tuple[Json, bool]]:
        """The records of `points`, or of all, in no order, each with whether it is in use."""
        query = f"""SELECT point, block, members.point IS NOT NULL, record, histograms,
                           {"NULL" if brief else "counters_per_p"}
                    FROM runs JOIN records ON run = runs.id
                    LEFT JOIN members USING (block, point)"""
        if points is None:
            rows = self._database.execute(query)
        else:
            chosen = " WHERE point IN (SELECT value FROM json_each(?))"
            rows = self._database.execute(query + chosen, (to_text(list(points)),))
        for at, block, current, text, histograms, per_p in rows:
            point = self._points[at]
            record = unpack(text, histograms, per_p, point.resolved)
            record.update(point=at, block=block, axes=point.axes)
            yield record, bool(current)


def _as_row(study: Study, plugins: Sequence[Plugin]) -> tuple[str, str, int, str, str]:
    steps = [asdict(step) for step in (study.ablation and study.ablation.steps) or ()]
    digests = [plugin.digest for plugin in plugins]
    return study.source.name, study.source.text, study.quick, to_text(steps), to_text(digests)


@contextmanager
def read_store(folder: Path) -> Iterator[Store]:
    with open_to_read(folder) as database:
        yield Store(database)


@contextmanager
def write_store(folder: Path) -> Iterator[Store]:
    """The folder's store, made if need be, for this process alone."""
    with open_to_write(folder) as database:
        yield Store(database)
