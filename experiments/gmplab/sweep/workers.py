"""The Dask workers that a sweep may use. Each is examined once, when it first appears."""

# mypy: allow-untyped-calls

from __future__ import annotations

import os
import time
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import Client, Future

from gmplab_analysis.errors import BadInputError, LabError
from gmplab_analysis.output.terminal import note

from ..runners.client import Runners
from .site import on_this_host
from .task import HostRunners

POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Worker:
    address: str
    threads: int
    installed: HostRunners


def submit(
    client: Client, address: str, function: Callable[..., Any], *arguments: Any
) -> Future[Any]:
    """Calls `function` on the worker at `address`. If that worker dies, the future never ends."""
    future: Future[Any] = client.submit(function, *arguments, workers=[address], pure=False)
    return future


class Workers:
    def __init__(self, client: Client, runners: Runners, wait_seconds: float) -> None:
        self._client, self._runners, self._wait_seconds = client, runners, wait_seconds
        self._builds = {name: runners.build(name) for name in runners.names}
        self.accepted: dict[str, Worker] = {}
        self._joining: dict[str, Future[Any]] = {}
        self._refused: dict[str, str] = {}
        self._polled = -POLL_SECONDS

    def refresh(self) -> None:
        """Notices workers that have come and gone."""
        if time.monotonic() - self._polled < POLL_SECONDS:
            return
        self._polled = time.monotonic()
        threads: dict[str, int] = self._client.nthreads()
        for address in self.accepted.keys() - threads.keys():
            note(f"Lost the worker {address} on {self.accepted.pop(address).installed.host.name}")
        self._joining = {at: future for at, future in self._joining.items() if at in threads}
        self._refused = {at: reason for at, reason in self._refused.items() if at in threads}
        for address in threads.keys() - {*self.accepted, *self._joining, *self._refused}:
            self._joining[address] = submit(self._client, address, _set_up, self._runners)
        for address in [at for at, future in self._joining.items() if future.done()]:
            self._examine(address, threads[address], self._joining.pop(address))

    def wait_for(self, suits: Callable[[Worker], bool], wanted: str) -> list[Worker]:
        """Waits until a worker suits, and returns all that do."""
        deadline = time.monotonic() + self._wait_seconds
        told = False
        while True:
            self.refresh()
            if found := [worker for worker in self.accepted.values() if suits(worker)]:
                return found
            if self._joining:
                deadline = time.monotonic() + self._wait_seconds
            elif self._refused and not self.accepted:
                raise BadInputError(
                    f"every worker is refused: {next(iter(self._refused.values()))}"
                )
            elif time.monotonic() > deadline:
                raise LabError(
                    f"the cluster has had no {wanted} for {self._wait_seconds:g} s (see --wait)."
                    " The same command resumes the sweep"
                )
            elif not told:
                note(f"Waiting for a {wanted}")
                told = True
            time.sleep(POLL_SECONDS)

    def wait_for_all(self) -> list[Worker]:
        """Waits for one worker, and then briefly for the others that are still getting ready."""
        self.wait_for(lambda _: True, "worker")
        deadline = time.monotonic() + 25 * POLL_SECONDS
        while self._joining and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            self.refresh()
        return self.wait_for(lambda _: True, "worker")

    def _examine(self, address: str, threads: int, future: Future[Any]) -> None:
        try:
            installed: HostRunners = future.result()
        except Exception as error:  # Whatever is wrong over there, the others can go on.
            self._refuse(address, f"{address} cannot run gmplab: {error}")
            return
        for name, build in self._builds.items():
            if installed.builds[name] != build:
                self._refuse(
                    address,
                    f"{address} on {installed.host.name} has build {installed.builds[name]} of"
                    f" {name}, and this sweep has build {build}",
                )
                return
        self.accepted[address] = Worker(address, threads, installed)

    def _refuse(self, address: str, reason: str) -> None:
        self._refused[address] = reason
        note(f"Refused a worker: {reason}")


def _set_up(sweeps: Runners) -> HostRunners:
    """On a worker: takes the sweep's runners if it sees them and GMPLAB_RUNNERS is unset."""
    folder = sweeps.folder if sweeps.folder.is_dir() else Path.cwd()
    if "GMPLAB_RUNNERS" not in os.environ and sweeps.programs.is_dir():
        runners = copy(sweeps)
        runners.folder = folder
    else:
        runners = Runners(sweeps.names, folder, sweeps.plugins)
        runners.tuning = sweeps.tuning
    return on_this_host(runners)
