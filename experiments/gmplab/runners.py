"""Talks to gmplab-native and gmplab-sim: one JSON request in, one JSON line out, one process."""

import json
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .checkout import runner_folder
from .errors import BadInputError, LabError

Json = dict[str, Any]
Value = str | int | float | bool

NATIVE = "gmplab-native"
SIMULATED = "gmplab-sim"
RECORD_SCHEMA = 1

# A runner that dies of these was stopped by someone, and has not crashed.
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Request:
    """What to run, as the user wrote it."""

    workload: str
    policy: str = "gmp"
    machine: str = "native"
    procs: int = 0
    settings: Mapping[str, Value] = field(default_factory=dict)

    @property
    def runner(self) -> str:
        return NATIVE if self.machine == "native" else SIMULATED

    def to_json(self, seed: int = 1) -> Json:
        return {
            "command": "run",
            "workload": self.workload,
            "policy": self.policy,
            "machine": self.machine,
            "procs": self.procs,
            "seed": seed,
            "set": dict(self.settings),
        }


class RefusedError(BadInputError):
    """A runner would not take a request."""

    def __init__(self, message: str, request: Request) -> None:
        super().__init__(message)
        self.request = request


class NoAnswerError(LabError):
    """A runner ended without a record. `status` is "crash" or "timeout"."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


class Runners:
    """The named runners, up to date. File names in requests are relative to `folder`."""

    def __init__(self, names: Iterable[str] = (NATIVE, SIMULATED), folder: Path = Path()) -> None:
        self.names = sorted(set(names))
        self._programs = runner_folder(*self.names)
        self._folder = folder

    def catalogue(self, name: str) -> Json:
        """Everything that the runner offers, and its build's hash."""
        return self._query(name, {"command": "list"})

    def resolve(self, requests: Sequence[Request]) -> list[Json]:
        """Each request with nothing left to default, and no seed. Runs nothing."""
        resolved: dict[int, Json] = {}
        for name in self.names:
            places = [place for place, each in enumerate(requests) if each.runner == name]
            if not places:
                continue
            asked = [requests[place].to_json() for place in places]
            answer = self._query(name, {"command": "resolve", "requests": asked})
            if "error" in answer:
                raise RefusedError(answer["error"], requests[places[answer.get("index", 0)]])
            for place, point in zip(places, answer["points"], strict=True):
                resolved[place] = {key: value for key, value in point.items() if key != "seed"}
        return [resolved[place] for place in range(len(requests))]

    def run(self, request: Request, seed: int = 1, timeout: float | None = None) -> Json:
        """The run's record. A crash or a timeout, in seconds, gets one too."""
        try:
            record = self._ask(request.runner, request.to_json(seed), timeout)
        except NoAnswerError as failure:
            return _failure_record(self.resolve([request])[0], seed, failure)
        if record["status"] == "bad_input":
            raise RefusedError(record["error"], request)
        return record

    def _query(self, name: str, message: Json) -> Json:
        answer = self._ask(name, message)
        if answer.pop("status", "ok") == "error":
            raise LabError(f"{name}: {answer['error']}")
        return answer

    def _ask(self, name: str, message: Json, timeout: float | None = None) -> Json:
        program = self._programs / name
        try:
            done = subprocess.run(
                [program],
                input=json.dumps(message),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=self._folder,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise NoAnswerError("timeout", f"still running after {timeout:g} s") from None
        except OSError as error:
            raise LabError(f"cannot start {program}: {error.strerror}") from None
        if -done.returncode in _STOP_SIGNALS:
            raise KeyboardInterrupt
        return _read_answer(name, done)


def _read_answer(name: str, done: subprocess.CompletedProcess[str]) -> Json:
    try:
        answer = json.loads(done.stdout.rstrip("\n").rpartition("\n")[2])
    except ValueError:
        answer = None
    # A runner that says "ok" and then dies cannot be believed.
    if isinstance(answer, dict) and (done.returncode == 0) == (answer.get("status", "ok") == "ok"):
        return answer
    if done.returncode < 0:
        ending = f"was killed by signal {-done.returncode} ({signal.strsignal(-done.returncode)})"
    else:
        ending = f"ended with status {done.returncode} and no valid record"
    raise NoAnswerError("crash", f"{name} {ending}\n{done.stderr[-2000:]}".rstrip())


def _failure_record(resolved: Json, seed: int, failure: NoAnswerError) -> Json:
    return {
        "schema": RECORD_SCHEMA,
        "status": failure.status,
        "error": str(failure),
        **resolved,
        "seed": seed,
        "result": {},
        "metrics": {},
        "counters": {},
        "counters_per_p": {},
        "histograms": {},
        "flags": [],
        "environment": {},
    }
