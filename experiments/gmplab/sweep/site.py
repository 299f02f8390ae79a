"""Where runs happen: the interface, and this host's side of it. cluster.py has the other."""

from collections.abc import Collection, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Protocol

from gmplab_analysis.values import Json

from ..host.processes import KillSwitch
from ..host.turns import this_host, usable_cpus
from ..runners.client import Runners
from ..study.points import Resolver
from .task import HostRunners, Task, perform


class Site(Protocol):
    @property
    def resolver(self) -> Resolver: ...

    @property
    def host_kind(self) -> str:
        """The kind of host that all native runs go to."""

    def native_hosts(self) -> Collection[str]: ...

    def width(self, *, simulated: bool) -> int:
        """How many runs can go at once."""

    def execute(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Json]]:
        """Runs tasks that are all simulated or all native. A lost host's tasks yield no record."""


def on_this_host(runners: Runners) -> HostRunners:
    return HostRunners(this_host(), runners, {name: runners.build(name) for name in runners.names})


class ThisHost:
    def __init__(self, runners: Runners, jobs: int | None) -> None:
        self.resolver = runners
        self._installed = on_this_host(runners)
        self._jobs = jobs or usable_cpus()
        self.host_kind = self._installed.host.kind

    def native_hosts(self) -> Collection[str]:
        return [self._installed.host.name]

    def width(self, *, simulated: bool) -> int:
        return self._jobs if simulated else 1

    def execute(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Json]]:
        def finish(task: Task) -> tuple[Task, Json]:
            return task, perform(task, self._installed)

        width = self.width(simulated=tasks[0].point.simulated)
        if width == 1:
            # In this thread, so that committing and drawing happen between runs, never beside one.
            yield from map(finish, tasks)
        else:
            switch = KillSwitch()
            try:
                with ThreadPool(width, switch.govern_this_thread) as pool:
                    yield from pool.imap_unordered(finish, tasks)
            finally:
                switch.pull()
