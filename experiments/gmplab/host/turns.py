"""This host: what kind it is, and the lock by which a native run has it to itself."""

import fcntl
import math
import os
import platform
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gmplab_analysis.errors import LabError, explain
from gmplab_analysis.output.terminal import note

# Set for a study's outside command. If that calls gmplab, it must not wait for its own sweep.
HAS_TURN = "GMPLAB_HAS_TURN"


@dataclass(frozen=True)
class Host:
    name: str
    # Equal for hosts whose timings can be pooled.
    kind: str


def this_host() -> Host:
    cpus = os.sched_getaffinity(0)
    nodes = len(list(Path("/sys/devices/system/node").glob("node[0-9]*")))
    traits = [
        _cpu_model(),
        "1 CPU" if len(cpus) == 1 else f"{len(cpus)} CPUs",
        *([f"{nodes} nodes"] if nodes > 1 else []),
        f"Linux {platform.release()}",
        *(f"governor {name}" for name in governors()),
    ]
    return Host(socket.gethostname(), ", ".join(traits))


def usable_cpus(root: Path = Path("/")) -> int:
    """A container may see every CPU of its host, and have the time of only a few."""
    cpus = len(os.sched_getaffinity(0))
    for file in root.glob("sys/fs/cgroup/cpu.max"):
        quota, period = file.read_text().split()
        if quota != "max":
            return min(cpus, math.ceil(int(quota) / int(period)))
    return cpus


def governors(root: Path = Path("/")) -> list[str]:
    """The frequency governors of the CPUs that this process may use. A virtual machine has none."""
    folders = [root / f"sys/devices/system/cpu/cpu{n}/cpufreq" for n in os.sched_getaffinity(0)]
    files = [folder / "scaling_governor" for folder in folders]
    return sorted({file.read_text().strip() for file in files if file.exists()})


def _cpu_model() -> str:
    lines = [line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines()]
    facts = {key.strip(): " ".join(value.split()) for key, _, value in lines}
    # Arm's kernel gives numbers only.
    return facts.get("model name") or f"{platform.machine()} part {facts.get('CPU part')}"


@contextmanager
def turn_on_host(*, alone: bool) -> Iterator[None]:
    """Holds the host's lock, like an RWMutex: exclusively if `alone`, and otherwise shared.

    Whoever waits holds the gate, so that a stream of simulated runs cannot starve a native one.
    """
    mode = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
    with ExitStack() as held:
        if HAS_TURN not in os.environ:
            with _locked("gmplab-gate.lock", mode):
                held.enter_context(_locked("gmplab-host.lock", mode))
        yield


def is_sweeping() -> bool:
    """Whether a run of any sweep is under way on this host."""
    with _lock_file("gmplab-host.lock") as descriptor:
        return not _lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def _locked(name: str, mode: int) -> Iterator[None]:
    with _lock_file(name) as descriptor:
        if not _lock(descriptor, mode | fcntl.LOCK_NB):
            _say_once("Another run is using this host; taking turns with it.")
            _lock(descriptor, mode)
        try:
            yield
        finally:
            # Closing is not enough: a child that another thread is starting shares the descriptor
            # for a moment.
            fcntl.flock(descriptor, fcntl.LOCK_UN)


def _lock(descriptor: int, mode: int) -> bool:
    """False if `mode` says not to wait, and somebody else has the lock."""
    try:
        fcntl.flock(descriptor, mode)
    except BlockingIOError:
        return False
    except OSError as error:
        raise _unusable(_lock_folder(), error) from None
    return True


@contextmanager
def _lock_file(name: str) -> Iterator[int]:
    path = _lock_folder() / name
    try:
        descriptor = _open_for_all_users(path)
    except OSError as error:
        raise _unusable(path, error) from None
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _open_for_all_users(path: Path) -> int:
    """Opens a lock file for writing if it can, since NFS gives exclusive locks only to writers."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
        os.fchmod(descriptor, 0o666)
        return descriptor
    # Any user may have put something else under this name, such as a link or a pipe.
    careful = os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        return os.open(path, os.O_RDWR | careful)
    except OSError:
        # Another user's file, or a read-only mount. On a local disk a reader can lock it too.
        return os.open(path, os.O_RDONLY | careful)


def _lock_folder() -> Path:
    """All users and jobs must agree on this folder, so TMPDIR is ignored."""
    return Path(os.environ.get("GMPLAB_LOCK_DIR") or "/tmp")


def _unusable(path: Path, error: OSError) -> LabError:
    cause = explain(error, "name another folder, on a local disk, in GMPLAB_LOCK_DIR")
    return LabError(f"cannot take the host's lock in {path}: {cause}")


_say_once = cache(note)
