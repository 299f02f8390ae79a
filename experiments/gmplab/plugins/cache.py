"""A folder of things that are slow to make, each named by a digest of all that goes into it.

Any number of processes can share it. An entry holds a lock file, which its users lock shared and
eviction exclusively, and a folder `ready`, which appears whole or not at all.
"""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path


def digest_of(parts: Iterable[str | bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(os.fsencode(part)).digest())
    return whole.hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    folder: Path
    capacity: int = 100

    @contextmanager
    def entry(self, key: str, make: Callable[[Path], None]) -> Iterator[Path]:
        """The folder that `make` filled, now or earlier. It stays until the block ends."""
        home = self.folder / key
        with _kept(home):
            if not (home / "ready").exists():
                self._evict()
                _make_once(home, make)
            yield home / "ready"

    def _evict(self) -> None:
        """Removes the entries that were used longest ago, but none that is in use."""
        last_used = {}
        for lock in self.folder.glob("*/in-use"):
            with suppress(FileNotFoundError):
                last_used[lock] = lock.stat().st_mtime_ns
        for lock in sorted(last_used, key=last_used.__getitem__)[: -self.capacity]:
            with suppress(OSError), lock.open("r+") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(file.fileno()).st_nlink:
                    _remove(lock.parent)


@contextmanager
def _kept(home: Path) -> Iterator[None]:
    while True:  # An eviction can get in at any step before the lock is held.
        home.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            home.mkdir()
        try:
            file = (home / "in-use").open("a+")
        except FileNotFoundError:
            continue
        with file:
            fcntl.flock(file, fcntl.LOCK_SH)
            if os.fstat(file.fileno()).st_nlink:
                os.utime(file.fileno())
                yield
                return


def _make_once(home: Path, make: Callable[[Path], None]) -> None:
    with (home / "making").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if (home / "ready").exists():
            return
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            draft = Path(scratch) / "draft"
            draft.mkdir()
            make(draft)
            draft.rename(home / "ready")


def _remove(home: Path) -> None:
    """Removes an entry: first `ready`, atomically, so nobody sees half of it, and the lock last."""
    with suppress(FileNotFoundError):
        (home / "ready").rename(tempfile.mkdtemp(dir=home))
    for folder in filter(Path.is_dir, list(home.iterdir())):
        shutil.rmtree(folder)
    (home / "making").unlink(missing_ok=True)
    (home / "in-use").unlink()
    home.rmdir()
