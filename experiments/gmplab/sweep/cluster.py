"""Runs on the workers of a Dask cluster. docs/guides/cluster.md is the guide.

Dask only carries the runs. Where each goes is decided here, because a native block stays on one
host, one run at a time, and because only workers of the sweep's build may be used.
"""

# mypy: allow-untyped-calls

from __future__ import annotations

import logging
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

import dask.config
from distributed import Client, Future, KilledWorker, Security
from distributed.comm.core import CommClosedError

from gmplab_analysis.errors import BadInputError, LabError
from gmplab_analysis.output.terminal import note
from gmplab_analysis.values import Json

from ..host.installation import NATIVE
from ..host.processes import NoAnswerError, StoppedError
from ..runners.client import RefusedError, Request, Runners, failure_record
from .credentials import advice_on_refusal, scheduler_address, tls_settings
from .task import Task, perform, stamped
from .workers import POLL_SECONDS, Worker, Workers, submit

_CONNECT_SECONDS = 10
# A run that takes its worker down so often is the cause, and must not take down the rest.
_MOST_LOSSES = 3
_COMM_ERRORS = (CommClosedError, CancelledError, ConnectionError, TimeoutError)


@contextmanager
def connect(
    address: str, runners: Runners, known_kinds: Collection[str], wait_seconds: float
) -> Iterator[Cluster]:
    """Native runs go to hosts of one kind: one of `known_kinds` if there is any."""
    secure = scheduler_address("--cluster", address)
    # They log tracebacks for what is reported below.
    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with dask.config.set(tls_settings()):
        security = Security()
    try:
        client = Client(secure, timeout=_CONNECT_SECONDS, set_as_default=False, security=security)
    except (OSError, ValueError, TypeError) as error:
        raise BadInputError(
            f"cannot reach a Dask scheduler of yours at {address} ({error}). {advice_on_refusal()}"
        ) from None
    try:
        yield Cluster(client, runners, known_kinds, wait_seconds)
    except Exception as error:
        # A client that has given up on its scheduler fails in all sorts of ways.
        lost = client.status != "running" or isinstance(error, _COMM_ERRORS)
        if isinstance(error, LabError) or not lost:
            raise
        raise LabError(
            f"lost the Dask scheduler at {address}. The same command resumes the sweep"
        ) from None
    finally:
        with suppress(TimeoutError):
            client.close()


class Cluster:
    """A `Site` on Dask. It is a `Resolver` too, since native points resolve on the workers."""

    def __init__(
        self, client: Client, runners: Runners, known_kinds: Collection[str], wait_seconds: float
    ) -> None:
        self._client, self._runners = client, runners
        self.resolver = self
        self.names, self.plugins = runners.names, runners.plugins
        self._workers = Workers(client, runners, wait_seconds)
        self._losses: Counter[tuple[str, int, object]] = Counter()

        hosts = Counter(
            host.kind for host in {w.installed.host for w in self._workers.wait_for_all()}
        )
        self.host_kind = max(hosts, key=lambda kind: (kind in known_kinds, hosts[kind], kind))
        if NATIVE in runners.names and len(hosts) > 1:
            note(f"The hosts differ. Native runs go only to those with [{self.host_kind}]")

    def build(self, name: str) -> str:
        return self._runners.build(name)

    def catalogue(self, name: str) -> Json:
        return self._runners.catalogue(name)

    def resolve(self, requests: Sequence[Request]) -> list[Json]:
        native = [request for request in requests if request.runner == NATIVE]
        others = [request for request in requests if request.runner != NATIVE]
        there, here = iter(self._resolve_there(native)), iter(self._runners.resolve(others))
        return [next(there if request.runner == NATIVE else here) for request in requests]

    def _resolve_there(self, requests: list[Request]) -> list[Json]:
        while requests:
            worker = self._usable(simulated=False)[0]
            future = submit(
                self._client, worker.address, worker.installed.runners.resolve, requests
            )
            while worker.address in self._workers.accepted:
                with suppress(TimeoutError):
                    return list(future.result(timeout=POLL_SECONDS))
                self._workers.refresh()
        return []

    def native_hosts(self) -> Collection[str]:
        hosts = {worker.installed.host for worker in self._workers.accepted.values()}
        return {host.name for host in hosts if host.kind == self.host_kind}

    def width(self, *, simulated: bool) -> int:
        if simulated:
            return sum(worker.threads for worker in self._workers.accepted.values())
        return len(self.native_hosts())

    def _usable(self, *, simulated: bool) -> list[Worker]:
        if simulated:
            return self._workers.wait_for(lambda _: True, "worker")
        kind = self.host_kind
        return self._workers.wait_for(
            lambda w: w.installed.host.kind == kind, f"worker with [{kind}]"
        )

    def execute(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Json]]:
        simulated = tasks[0].point.simulated
        waiting = _AnyWorker(tasks) if simulated else _BlockByHost(tasks)
        running: dict[Future[Any], tuple[Task, Worker]] = {}
        ended: SimpleQueue[Future[Any]] = SimpleQueue()
        while waiting or running:
            workers = self._usable(simulated=simulated)
            for task, worker in waiting.deal(workers, [worker for _, worker in running.values()]):
                future = submit(self._client, worker.address, perform, task, worker.installed)
                future.add_done_callback(ended.put)
                running[future] = task, worker
            with suppress(Empty):
                ended.get(timeout=POLL_SECONDS)
            for future, (task, worker) in list(running.items()):
                if future.done() or worker.address not in self._workers.accepted:
                    del running[future]
                    if record := _result(future, worker) or self._give_up(task, worker):
                        yield task, record
                    else:
                        waiting.put_back(task, worker)

    def _give_up(self, task: Task, worker: Worker) -> Json | None:
        """A record for a run that was lost with its worker, if it is not to be tried again."""
        run = task.point.id, task.seed, task.probe
        self._losses[run] += 1
        if self._losses[run] < _MOST_LOSSES:
            return None
        failure = NoAnswerError("crash", f"its worker was lost {_MOST_LOSSES} times while it ran")
        return stamped(
            failure_record(task.point.resolved, task.seed, failure), task, worker.installed, 0
        )


def _result(future: Future[Any], worker: Worker) -> Json | None:
    """Fetches a run's record from its worker. None if the worker was lost first."""
    try:
        return dict(future.result(timeout=_CONNECT_SECONDS)) if future.done() else None
    except (KilledWorker, StoppedError, TimeoutError):
        return None
    except RefusedError as refusal:
        advice = "a worker needs the study's files at the same paths"
        raise LabError(f"{worker.installed.host.name} refused a run: {refusal}; {advice}") from None
    finally:
        future.release()


class _AnyWorker:
    """Simulated runs: one for each thread of each worker."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = deque(tasks)

    def __bool__(self) -> bool:
        return bool(self._tasks)

    def deal(self, workers: list[Worker], busy: list[Worker]) -> Iterator[tuple[Task, Worker]]:
        taken = Counter(worker.address for worker in busy)
        for worker in workers:
            for _ in range(min(worker.threads - taken[worker.address], len(self._tasks))):
                yield self._tasks.popleft(), worker

    def put_back(self, task: Task, _: Worker) -> None:
        self._tasks.appendleft(task)


class _BlockByHost:
    """Native runs: a host takes a whole block, and makes one run at a time."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._by_host: dict[str, deque[Task]] = {}
        self._untaken: dict[int, deque[Task]] = {}
        for task in tasks:
            if task.host:
                self._by_host.setdefault(task.host, deque()).append(task)
            else:
                self._untaken.setdefault(task.block, deque()).append(task)

    def __bool__(self) -> bool:
        return bool(self._untaken) or any(self._by_host.values())

    def deal(self, workers: list[Worker], busy: list[Worker]) -> Iterator[tuple[Task, Worker]]:
        hosts = {worker.installed.host.name: worker for worker in workers}
        # What a lost host has left goes into a new block, in the next round.
        self._by_host = {host: tasks for host, tasks in self._by_host.items() if host in hosts}
        for host in sorted(hosts.keys() - {worker.installed.host.name for worker in busy}):
            if not self._by_host.get(host) and self._untaken:
                self._by_host[host] = self._untaken.pop(next(iter(self._untaken)))
            if self._by_host.get(host):
                yield self._by_host[host].popleft(), hosts[host]

    def put_back(self, task: Task, worker: Worker) -> None:
        self._by_host.setdefault(worker.installed.host.name, deque()).appendleft(task)
