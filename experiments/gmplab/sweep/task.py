"""One run, from taking its turn on a host to its finished record. Any host can do this."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from gmplab_analysis.errors import LabError
from gmplab_analysis.values import Json, Value

from ..host.disturbance import DISTURBED_ATTEMPTS, Disturbance, is_worth_repeating
from ..host.processes import MEMORY_RAN_OUT, Limits
from ..host.turns import Host, turn_on_host
from ..runners.client import Runners
from ..study.command_series import run_command
from ..study.points import DIGESTS, Point, probing


@dataclass(frozen=True)
class Task:
    point: Point
    seed: int
    block: int
    limits: Limits
    # The value that a search tries.
    probe: Value | None = None
    # The host on which its block began. All runs of a native block are made on one host.
    host: str | None = None
    # How often it is run again if other programs disturb it.
    retries: int = 0


@dataclass(frozen=True)
class HostRunners:
    """A host with its runners, and the builds that those were when the sweep first saw them."""

    host: Host
    runners: Runners
    builds: dict[str, str]


def perform(task: Task, installed: HostRunners) -> Json:
    simulated = task.point.simulated
    record = _take_turn(task, installed, alone=not simulated)
    if simulated and record.get("error", "").startswith(MEMORY_RAN_OUT):
        # The runs beside it may have had the memory. A record must not depend on its neighbours.
        record = _take_turn(task, installed, alone=True)
    # A disturbed run is repeated at once, so that it stays beside the others of its block.
    disturbed: list[Json] = []
    while len(disturbed) < task.retries and is_worth_repeating(record):
        disturbed.append(record)
        record = _take_turn(task, installed, alone=True)
    return record | {DISTURBED_ATTEMPTS: disturbed} if disturbed else record


def _take_turn(task: Task, installed: HostRunners, *, alone: bool) -> Json:
    point = task.point
    with turn_on_host(alone=alone):
        disturbance = None if point.simulated else Disturbance()
        began = time.monotonic()
        record = _run(task, installed.runners)
        elapsed = time.monotonic() - began
        if disturbance:
            disturbance.note_in(record)
    _require_unchanged(record, point, installed)
    return stamped(record, task, installed, elapsed)


def _run(task: Task, runners: Runners) -> Json:
    request, resolved = task.point.request, task.point.resolved
    if task.probe is not None:
        key = resolved["search"]["vary"]
        request = probing(request, key, task.probe)
        resolved = resolved | {"settings": resolved["settings"] | {key: task.probe}}
    if "command" in resolved:
        return run_command(resolved, task.seed, runners, task.limits)
    record = runners.run(request, task.seed, task.limits.seconds, task.limits.resident_bytes)
    return record | {"policy": resolved["policy"]}


def _require_unchanged(record: Json, point: Point, installed: HostRunners) -> None:
    """Stops the sweep if the runner or an input has changed, since the record would be misfiled."""
    runner, host = point.request.runner, installed.host.name
    if "command" not in record:
        # A run that failed may be the first to meet a new build, and does not say which it was.
        build = record["environment"].get("build") or installed.runners.build(runner)
        if build != installed.builds[runner]:
            raise LabError(f"{runner} on {host} was rebuilt during the sweep, which has stopped")
    if record["procs"] != point.resolved["procs"]:
        raise LabError(
            f"procs defaults to {record['procs']} on {host}, and to {point.resolved['procs']} where"
            " and when the sweep began, which has stopped; give procs in the study"
        )
    for key in DIGESTS:
        now, planned = record.get(key), point.resolved.get(key)
        if now != planned:
            if isinstance(now, dict) and planned:
                changed = [record["settings"].get(at, at) for at in now if now[at] != planned[at]]
            else:
                changed = [record["machine"]]
            raise LabError(
                f"{changed[0]} on {host} is not as it was when the sweep began, which has stopped"
            )


def stamped(record: Json, task: Task, installed: HostRunners, elapsed: float) -> Json:
    record["environment"] |= {
        "build": "" if "command" in record else installed.builds[task.point.request.runner],
        "host": installed.host.name,
        **({} if task.point.simulated else {"host_kind": installed.host.kind}),
        "finished": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "elapsed_s": round(elapsed, 4),
    }
    return record
