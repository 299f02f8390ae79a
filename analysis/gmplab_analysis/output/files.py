"""The only module that writes, replaces or removes files in a user's folders.

A file is replaced or removed only if the same command wrote it, and nobody has changed it since.
To know that, each folder has a ledger with the hash of every file that a command has written there.
Any other file in the way stops the command, and stays as it is.

gmplab 0.1.0 kept no ledger, so nothing tells whether its files have been edited. They are moved to
a subfolder, which loses nothing and lets the command go on.
"""

import hashlib
import itertools
import json
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from ..errors import BadInputError
from .terminal import note

_LEDGER = ".gmplab-written"


class Outputs:
    """The files of one command in one folder, each named by its path from there.

    They are written inside a `with` block, as drafts. All go into place when it ends, and none if
    it fails or if one of them would destroy a file.
    """

    def __init__(self, folder: Path, command: str, *, inherited: Collection[str] = ()) -> None:
        """`inherited` names the files that the command seems to have written before any ledger."""
        self.folder, self._command = folder, command
        self._hashes = _read_ledger(folder / _LEDGER, command)
        self._inherited = {name for name in inherited if name not in self._hashes}
        self._drafts: dict[str, Path] = {}

    def require_free(self, names: Iterable[str]) -> None:
        """Refuses if these cannot be written. Call it before the long work that makes them."""
        if obstacles := [name for name in names if not self._is_free(name)]:
            causes = [
                f"{self.folder / name} has been changed since `{self._command}` wrote it"
                if name in self._hashes
                else f"{self.folder / name} was not written by `{self._command}`"
                for name in obstacles
            ]
            advice = "No file was replaced. Move what is in the way, or write elsewhere"
            raise BadInputError("\n".join([*causes, advice]))

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        # On the same file system, so that each draft goes into place in one step.
        self._scratch = TemporaryDirectory(dir=self.folder, prefix=".gmplab-drafts-")
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._scratch:
            if failure is None:
                self._put_in_place()

    def draft(self, name: str) -> Path:
        """Where another program is to write that file."""
        path = self._drafts[name] = Path(self._scratch.name, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: str, content: str | bytes) -> Path:
        """Returns the path that the file will have."""
        self.draft(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.folder / name

    def remove_others(self) -> None:
        """Removes what the command wrote earlier and not this time, whose numbers are stale."""
        others = sorted((self._hashes.keys() | self._inherited) - self._drafts.keys())
        self._set_aside(others)
        for name in others:
            if self._is_unchanged(name):
                (self.folder / name).unlink()
            elif (self.folder / name).exists():
                note(f"warning: {self.folder / name} is out of date, and stays as it was edited")

    def _put_in_place(self) -> None:
        hashes = {name: _hash(draft) for name, draft in self._drafts.items() if draft.exists()}
        changed = [name for name in hashes if hashes[name] != _hash(self.folder / name)]
        self.require_free(changed)
        self._set_aside(changed)
        # The ledger comes first: if this is killed, both the old and the new files are known.
        self._record(hashes)
        for name in changed:
            target = (self.folder / name).resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self._drafts[name], target)

    def _is_free(self, name: str) -> bool:
        path = self.folder / name
        if not path.is_file():
            return not path.exists()
        # An empty file, as from `mktemp`, has nothing to lose.
        return not path.stat().st_size or name in self._inherited or self._is_unchanged(name)

    def _is_unchanged(self, name: str) -> bool:
        return _hash(self.folder / name) in self._hashes.get(name, ())

    def _set_aside(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self._inherited and (self.folder / name).is_file():
                (self._shelf / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(self.folder / name, self._shelf / name)

    @cached_property
    def _shelf(self) -> Path:
        shelves = (self.folder / f"earlier-{number}" for number in itertools.count(1))
        shelf = next(each for each in shelves if not each.exists())
        note(f"Files that an earlier gmplab wrote are moved to {shelf}, in case they were edited")
        return shelf

    def _record(self, hashes: dict[str, str | None]) -> None:
        """Only appends, so that commands which share a folder need no lock."""
        lines = [
            json.dumps([self._command, name, digest]) + "\n"
            for name, digest in hashes.items()
            if digest not in self._hashes.get(name, ())
        ]
        # In a shared folder such as /tmp the ledger may be another user's. The files are then
        # not known to be gmplab's, which errs on the safe side.
        with suppress(PermissionError), (self.folder / _LEDGER).open("ab") as ledger:
            ledger.write("".join(lines).encode())


def create(path: Path, text: str) -> None:
    """Writes a file that is the user's from then on. It never takes the place of another."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise BadInputError(f"{path} exists already; choose another name, or move it") from None


def begins_with(path: Path, text: str) -> bool:
    """Whether a file starts with `text`. This recognises files from before the ledger."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(text.encode())) == text.encode()


def _hash(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_ledger(path: Path, command: str) -> dict[str, set[str]]:
    """For each file that the command has written, the hash of each version."""
    hashes = defaultdict(set)
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        for line in path.read_bytes().splitlines():
            # A full disk can cut a line short.
            with suppress(ValueError, TypeError):
                writer, name, digest = json.loads(line)
                # A folder may come from someone else, and has no say over files outside it.
                if writer == command and not {"/", ".."} & set(Path(name).parts):
                    hashes[name].add(digest)
    return dict(hashes)
