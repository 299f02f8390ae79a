"""The file's format, and how its failures are put to the user.

Every release must open what an earlier one wrote. A change to the tables raises FORMAT_VERSION,
keeps a way to read each older format, and adds a store to tests/experiments/store/stores.
"""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gmplab_analysis.errors import BadInputError, LabError

FILE_NAME = "results.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"GMPl")

# A sweep waits to commit while `plot` reads.
_WAIT_SECONDS = 600

_TABLES = f"""
BEGIN;
-- Each version of the study that was swept. The last is in force. `steps` are its ablation's.
CREATE TABLE studies (
  id INTEGER PRIMARY KEY, started TEXT NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL,
  quick INTEGER NOT NULL, steps TEXT NOT NULL, plugins TEXT NOT NULL);
-- The source of each plugin. Its own file comes before its headers.
CREATE TABLE plugin_files (
  digest TEXT NOT NULL, place INTEGER NOT NULL, path TEXT NOT NULL, content BLOB NOT NULL,
  PRIMARY KEY (digest, place));
-- Whole sets of settings, of which a point stores only its changes.
CREATE TABLE templates (id INTEGER PRIMARY KEY, settings TEXT NOT NULL UNIQUE);
-- Every configuration that was ever planned. `place` orders those of the study in force, and is
-- null for the others.
CREATE TABLE points (
  id TEXT PRIMARY KEY, place INTEGER, spelling TEXT NOT NULL, axes TEXT NOT NULL,
  template INTEGER NOT NULL REFERENCES templates, resolved TEXT NOT NULL);
-- Runs that share a seed and are shuffled together.
CREATE TABLE blocks (id INTEGER PRIMARY KEY, seed INTEGER NOT NULL, simulated INTEGER NOT NULL);
-- The points that a block is to run. A run of any other has been superseded. No run is
-- ever deleted.
CREATE TABLE members (
  block INTEGER NOT NULL REFERENCES blocks, point TEXT NOT NULL REFERENCES points,
  PRIMARY KEY (block, point)) WITHOUT ROWID;
-- `probe` is the value that a search tried, or ''. `met` says whether that met its target.
-- `disturbed` is the flag foreign_load.
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  block INTEGER NOT NULL REFERENCES blocks, point TEXT NOT NULL REFERENCES points,
  probe NOT NULL, met INTEGER, status TEXT NOT NULL, seconds REAL NOT NULL,
  disturbed INTEGER NOT NULL, build TEXT NOT NULL, host TEXT NOT NULL, host_kind TEXT NOT NULL,
  UNIQUE (block, point, probe));
-- Apart from `runs`, so that resuming reads none of it. packing.py describes the columns.
CREATE TABLE records (
  run INTEGER PRIMARY KEY REFERENCES runs,
  record TEXT NOT NULL, histograms BLOB NOT NULL, counters_per_p BLOB NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@contextmanager
def open_to_read(folder: Path) -> Iterator[sqlite3.Connection]:
    """Opens a snapshot of the store. A sweep into it cannot commit until this is closed."""
    with _connect(folder) as database:
        if _is_blank(database):
            # A sweep was stopped before it had made its tables.
            with closing(sqlite3.connect(":memory:")) as empty:
                yield empty.executescript(_TABLES).connection
            return
        database.execute("BEGIN")
        _check_format(database, folder)
        yield database


@contextmanager
def open_to_write(folder: Path) -> Iterator[sqlite3.Connection]:
    with _locked(folder), _connect(folder) as database:
        if _is_blank(database):
            database.executescript(_TABLES)
        _check_format(database, folder)
        yield database


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("a")
    except OSError as error:
        raise BadInputError(f"cannot use {folder} as a folder: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInputError(f"another sweep is running in {folder}") from None
        yield


@contextmanager
def _connect(folder: Path) -> Iterator[sqlite3.Connection]:
    # The default journal, because the write-ahead log does not work on network file systems.
    try:
        with closing(sqlite3.connect(folder / FILE_NAME, timeout=_WAIT_SECONDS)) as database:
            yield database
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
            raise LabError(
                f"cannot write {folder / FILE_NAME}: the disk is full, over a quota or failing"
                f" ({error}). The runs so far are kept: make room, and the same command resumes"
            ) from None
        raise LabError(f"{folder / FILE_NAME}: {error}") from None


def _is_blank(database: sqlite3.Connection) -> bool:
    return not database.execute("SELECT 1 FROM sqlite_master").fetchall()


def _check_format(database: sqlite3.Connection, folder: Path) -> None:
    (application,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if application != _APPLICATION_ID:
        raise BadInputError(f"{folder / FILE_NAME} is not a store of gmplab; use another folder")
    if version != FORMAT_VERSION:
        raise BadInputError(
            f"{folder / FILE_NAME} has format {version}, and this gmplab reads format"
            f" {FORMAT_VERSION}; use a newer gmplab"
        )
