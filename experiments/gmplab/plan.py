"""From a study to its points, each checked by the runner that will run it."""

import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from .errors import BadInputError
from .runners import NATIVE, SIMULATED, Json, RefusedError, Request, Runners, Value
from .study import FIELDS, Given, Study, show_label


@dataclass(frozen=True)
class Point:
    """One configuration. `id` follows from what it resolves to, not from how it was spelt."""

    id: str
    axes: Mapping[str, Value]
    request: Request
    resolved: Json


def runners_needed(study: Study) -> set[str]:
    default = study.fixed.get("machine", Given("native"))
    machines = [default]
    for cases in study.axes.values():
        if any("machine" in case.sets for case in cases):
            machines = [case.sets.get("machine", default) for case in cases]
    return {NATIVE if machine.value == "native" else SIMULATED for machine in machines}


def plan(study: Study, runners: Runners) -> list[Point]:
    """Every point of the study, in the order of its axes. Refuses the study if one is bad."""
    grid = list(itertools.product(*study.axes.values()))
    givens = [
        {**study.fixed, **{key: given for case in cases for key, given in case.sets.items()}}
        for cases in grid
    ]
    if not all("workload" in given for given in givens):
        raise study.source.error((), 'every point needs a workload, as in: workload = "skynet"')
    requests = [_request(given) for given in givens]
    try:
        resolved = runners.resolve(requests)
    except RefusedError as refusal:
        place = requests.index(refusal.request)
        labels = zip(study.axes, grid[place], strict=True)
        at = ", ".join(f"{axis} = {show_label(case.label)}" for axis, case in labels)
        if not study.source.text:
            raise
        culprit = _culprit(givens[place], str(refusal), runners)
        raise study.source.error(culprit.path, str(refusal) + (at and f"\n  at {at}")) from None

    copies: Counter[str] = Counter()
    points = []
    for cases, request, full in zip(grid, requests, resolved, strict=True):
        digest = hashlib.sha256(json.dumps(full, sort_keys=True).encode()).hexdigest()[:16]
        # Two labels for one configuration are run apart: that is how noise is measured.
        copies[digest] += 1
        identity = digest if copies[digest] == 1 else f"{digest}-{copies[digest]}"
        axes = {axis: case.label for axis, case in zip(study.axes, cases, strict=True)}
        points.append(Point(identity, axes, request, full))
    return points


def _request(given: Mapping[str, Given]) -> Request:
    fields: Json = {key: given[key].value for key in FIELDS if key in given}
    return Request(**fields, settings={k: v.value for k, v in given.items() if k not in FIELDS})


def _culprit(given: Mapping[str, Given], message: str, runners: Runners) -> Given:
    """The value that a refusal is about: one without which the runner says something else."""

    def matters(key: str) -> bool:
        rest = _request({other: value for other, value in given.items() if other != key})
        if rest.runner not in runners.names:
            return True
        try:
            runners.resolve([rest])
        except BadInputError as other:
            return str(other) != message
        return True

    def mention(key: str) -> tuple[int, int]:
        """How early the message names the key or its value; the longer name wins a tie."""
        found = [message.find(name) for name in (key, f"'{given[key].value}'")]
        return min((at for at in found if at >= 0), default=len(message)), -len(key)

    suspects = [key for key in given if key == "workload" or matters(key)]
    return given[min(suspects, key=mention)]
