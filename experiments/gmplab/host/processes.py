"""Runs a program under limits, so that neither it nor its children outlive this process."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from gmplab_analysis.errors import LabError, explain
from gmplab_analysis.units import show

from .memory import Room, rooms
from .turns import usable_cpus

# A run's error begins with this if the host ran short of memory, rather than the study's cap.
MEMORY_RAN_OUT = "memory ran out"

# A look at a run's memory takes a CPU from it for a moment. So the next look comes only when the
# run could be near a limit, if each of its CPUs were filling fresh pages at this generous rate.
_BYTES_A_SECOND_FOR_EACH_CPU = 4 << 30
_LEAST_SECONDS_BETWEEN_LOOKS = 0.01

# The variables that tune the C library, OpenMP and the runtimes of Go and Python, and those of
# Dask. A Dask worker sets several of them for its own sake.
_TUNING_VARIABLE = re.compile(
    r"MALLOC_\w+|GLIBC_TUNABLES|LD_PRELOAD|OMP_\w+|\w+_NUM_THREADS|PYTHONHASHSEED"
    r"|GO(MAXPROCS|GC|MEMLIMIT|DEBUG)|_*DASK_\w+"
)

# A program that dies of these was stopped by someone, and has not crashed.
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

Ended = subprocess.CompletedProcess[str]


@dataclass(frozen=True)
class Limits:
    seconds: float | None = None
    # With or without this cap, a run is stopped before it exhausts the host or its cgroup.
    resident_bytes: int | None = None


class NoAnswerError(LabError):
    """A program ended without a record. `status` is "crash", "timeout" or "out_of_memory"."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)  # Pickle, which Dask uses, needs both.
        self.status = status

    def __str__(self) -> str:
        return str(self.args[1])


class StoppedError(LabError):
    """Someone ended a run from outside, which says nothing about its point."""


class KillSwitch:
    """Ends the programs that other threads are running, and any that they start later.

    Ctrl-C reaches only the main thread. A command then exits, which ends all its programs, but a
    notebook's process lives on.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._groups: set[int] = set()
        self._pulled = False

    def govern_this_thread(self) -> None:
        _kill_switch.set(self)

    def pull(self) -> None:
        with self._lock:
            self._pulled = True
            for group in self._groups:
                os.killpg(group, signal.SIGKILL)

    @contextmanager
    def covering(self, group: int) -> Iterator[None]:
        """The group's leader must not be waited for meanwhile, or its number could be reused."""
        with self._lock:
            self._groups.add(group)
            if self._pulled:
                os.killpg(group, signal.SIGKILL)
        try:
            yield
        finally:
            with self._lock:
                self._groups.remove(group)


_kill_switch: ContextVar[KillSwitch | None] = ContextVar("kill_switch", default=None)


def tuning_variables() -> dict[str, str]:
    """The part of this process's environment that goes with its runs, to whichever host."""
    return {name: value for name, value in os.environ.items() if _TUNING_VARIABLE.fullmatch(name)}


def run_process(
    command: Sequence[str | Path],
    text: str,
    folder: Path,
    limits: Limits,
    tuning: Mapping[str, str],
) -> Ended:
    """Gives the program `text` as its input, and waits for its output.

    Its environment is that of this process, with `tuning` in the place of `tuning_variables()`.
    """
    switch = _kill_switch.get() or KillSwitch()
    with _doomed_group() as group, _start(command, folder, group, tuning) as process:
        try:
            with switch.covering(group), _memory_capped(process.pid, group, limits.resident_bytes):
                out, err = process.communicate(text, limits.seconds)
        except subprocess.TimeoutExpired:
            if process.poll() is None:
                raise NoAnswerError(
                    "timeout", f"still running after {limits.seconds:g} s"
                ) from None
            # It is done, but a child holds its pipes, or this process has been suspended.
            os.killpg(group, signal.SIGKILL)
            out, err = process.communicate()
        finally:
            os.killpg(group, signal.SIGKILL)
    if -process.returncode in _STOP_SIGNALS:
        name = signal.Signals(-process.returncode).name
        raise StoppedError(f"{Path(command[0]).name} was stopped from outside, by {name}")
    return Ended(command, process.returncode, out, err)


def crash(ended: Ended, problem: str = "no valid record") -> NoAnswerError:
    if ended.returncode < 0:
        ending = f"was killed by signal {-ended.returncode} ({signal.strsignal(-ended.returncode)})"
    else:
        ending = f"ended with status {ended.returncode} and {problem}"
    name = Path(ended.args[0]).name
    return NoAnswerError("crash", f"{name} {ending}\n{ended.stderr[-2000:]}".rstrip())


def last_line(ended: Ended) -> str:
    return ended.stdout.rstrip().rpartition("\n")[2]


@contextmanager
def _doomed_group() -> Iterator[int]:
    """A process group, whose leader kills it when this process ends, in whatever way."""
    leader = ["/bin/sh", "-c", "read _; kill -s KILL 0"]
    with subprocess.Popen(leader, stdin=subprocess.PIPE, process_group=0) as process:
        yield process.pid


def _start(
    command: Sequence[str | Path], folder: Path, group: int, tuning: Mapping[str, str]
) -> subprocess.Popen[str]:
    kept = {name: text for name, text in os.environ.items() if not _TUNING_VARIABLE.fullmatch(name)}
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            cwd=folder,
            env={**kept, **tuning},
            process_group=group,
        )
    except OSError as error:
        raise LabError(f"cannot start {command[0]}: {explain(error)}") from None


@contextmanager
def _memory_capped(pid: int, group: int, cap: int | None) -> Iterator[None]:
    """Kills the run if it uses too much memory.

    A thread polls for that, because the kernel's limits count address space, and G stacks reserve
    terabytes of it.
    """
    # Should memory still run out between two looks, the kernel takes the run and nothing else.
    with suppress(OSError):
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
    over = threading.Event()
    fastest_growth = _BYTES_A_SECOND_FOR_EACH_CPU * usable_cpus()
    failure: Exception | None = None

    def seconds_to_next_look() -> float:
        return max(_bytes_to_spare(pid, cap) / fastest_growth, _LEAST_SECONDS_BETWEEN_LOOKS)

    def watch() -> None:
        nonlocal failure
        try:
            while not over.wait(seconds_to_next_look()):
                pass
        except Exception as error:  # A run that cannot be watched does not go on either.
            failure = error
            os.killpg(group, signal.SIGKILL)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
    if failure:
        raise failure


def _bytes_to_spare(pid: int, cap: int | None) -> int:
    """By how much a run can safely grow before the next look. Raises if it has to stop."""
    used = _resident_bytes(pid)
    if cap is not None and used > cap:
        sizes = f"{show('_bytes', used)} of memory; the cap is {show('_bytes', cap)}"
        raise NoAnswerError("out_of_memory", f"it had {sizes}. Raise `memory` in the study")
    now = rooms()
    for room in now:
        if room.is_outgrown_by(used):
            raise NoAnswerError("out_of_memory", _ran_out(room, used))
    # Half, so that the looks come closer together as the memory fills, and none comes too late.
    spare = min(room.free for room in now) // 2
    return spare if cap is None else min(spare, cap - used)


def _ran_out(room: Room, used: int) -> str:
    had, free, total = (show("_bytes", size) for size in (used, room.free, room.total))
    return (
        f"{MEMORY_RAN_OUT}: the run had {had}, and {room.owner} had {free} of {total} left."
        " Make the workload smaller, or use a host or a job with more free memory"
    )


def _resident_bytes(pid: int) -> int:
    """The resident memory of a process, with that of the children of its first thread."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return pages * os.sysconf("SC_PAGE_SIZE") + sum(_resident_bytes(int(c)) for c in children)
    return 0
