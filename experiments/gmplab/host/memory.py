"""How much memory is left for a run: on this host, and in each cgroup that holds this process."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_ROOT = Path("/")
# Runs leave this share of the memory free, so that the kernel never has to kill anything.
_RESERVE = 0.05


@dataclass(frozen=True)
class Room:
    """The memory of the host or of one cgroup, in bytes."""

    owner: str
    total: int
    # Includes the cache of files, which the kernel gives up when memory is needed.
    free: int

    def is_outgrown_by(self, used: int) -> bool:
        """Whether a run that has `used` bytes must stop.

        A run that is smaller than what is still free is not the problem, and may go on. So small
        runs work on a host that others have nearly filled.
        """
        return self.free < min(self.total * _RESERVE, used)


@dataclass(frozen=True)
class _CgroupFiles:
    mount: str
    limits: tuple[str, ...]
    usage: str
    # The lines of memory.stat that count in the usage, but that the kernel can take back.
    reclaimable: tuple[str, ...]


_VERSION_1 = _CgroupFiles(
    "sys/fs/cgroup/memory",
    ("memory.limit_in_bytes",),
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_VERSION_2 = _CgroupFiles(
    "sys/fs/cgroup",
    # Above memory.high the kernel kills nothing, but it slows a run almost to a halt.
    ("memory.max", "memory.high"),
    "memory.current",
    ("active_file", "inactive_file", "slab_reclaimable"),
)


def rooms() -> list[Room]:
    """The memory of the host, and of each cgroup that allows less than the host has."""
    kibibytes = _read_table(_ROOT / "proc/meminfo")
    host = Room("this host", kibibytes["MemTotal:"] << 10, kibibytes["MemAvailable:"] << 10)
    found = [host]
    for name, files in _cgroups():
        folder = _ROOT / files.mount / name.relative_to("/")
        # The root has no limit files, and a container does not see the folders above its own.
        with suppress(OSError):
            limits = [(folder / limit).read_text().strip() for limit in files.limits]
            total = min(host.total if limit == "max" else int(limit) for limit in limits)
            if total < host.total:
                stat = _read_table(folder / "memory.stat")
                used = int((folder / files.usage).read_text())
                used -= sum(stat.get(line, 0) for line in files.reclaimable)
                found.append(Room(f"the cgroup {name}", total, max(total - used, 0)))
    return found


def _cgroups() -> Iterator[tuple[Path, _CgroupFiles]]:
    """This process's cgroups and their ancestors, since Slurm limits the job and not the step."""
    for listing in _ROOT.glob("proc/self/cgroup"):
        for line in listing.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                files = _VERSION_1 if controllers else _VERSION_2
                yield from ((each, files) for each in (Path(name), *Path(name).parents))


def _read_table(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, path.read_text().splitlines())}
