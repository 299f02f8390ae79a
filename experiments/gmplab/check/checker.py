"""Chooses the schedulers that `check` is about, and gives each to gmplab-check."""

import json
import shlex
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path

from gmplab_analysis.errors import BadInputError, LabError, unknown
from gmplab_analysis.values import Json

from ..host.installation import command_name
from ..plugins.programs import program_folder
from ..plugins.source import read_plugin
from .pairwise import Cover, Option, cover

PROGRAM = "gmplab-check"
DEFAULT_PRESET = "gmp"


@dataclass(frozen=True)
class Subject:
    """A scheduler and the runs to put it through. A field that is None is chosen by each seed."""

    policy: str | None
    settings: Mapping[str, str] = field(default_factory=dict)
    machine: str | None = None
    procs: int | None = None
    scenario: str | None = None
    seed: int = 1
    seeds: int = 1

    def __str__(self) -> str:
        changes = [f"{key}={value}" for key, value in self.settings.items()]
        return " ".join([self.policy or "any scheduler", *changes])

    def arguments(self) -> list[str]:
        """The options that select this subject, for gmplab-check and for `gmplab check` alike."""
        given = [
            ("--policy", self.policy),
            *(("--set", f"{key}={value}") for key, value in self.settings.items()),
            ("--machine", self.machine),
            ("--procs", self.procs),
            ("--scenario", self.scenario),
            ("--seed", self.seed),
            ("--seeds", self.seeds),
        ]
        return [str(word) for pair in given if pair[1] is not None for word in pair]


@dataclass(frozen=True)
class Policy:
    kind: str
    name: str
    # Each parameter's choices, if it has any.
    parameters: Mapping[str, Sequence[str]] = field(compare=False)

    def __str__(self) -> str:
        return f"{self.kind}={self.name}"


@dataclass(frozen=True)
class Schedulers:
    policies: Sequence[Policy]
    presets: Mapping[str, Mapping[str, str]]

    def policies_of(self, subject: Subject) -> list[Policy]:
        chosen = {**self.presets.get(subject.policy or "", {}), **subject.settings}
        return [policy for policy in self.policies if chosen.get(policy.kind) == policy.name]


class Checker:
    """gmplab-check, with these plugins in it."""

    def __init__(self, plugins: Sequence[Path] = ()) -> None:
        self._plugins = plugins
        self._program = program_folder([PROGRAM], map(read_plugin, plugins)) / PROGRAM

    @cached_property
    def registry(self) -> Schedulers:
        listed = self._ask(["--list"])
        return Schedulers([Policy(**policy) for policy in listed["policies"]], listed["presets"])

    @cached_property
    def added(self) -> Schedulers:
        """What the plugins register."""
        plain = Checker().registry if self._plugins else self.registry
        added = Schedulers(
            [policy for policy in self.registry.policies if policy not in plain.policies],
            {name: own for name, own in self.registry.presets.items() if name not in plain.presets},
        )
        if self._plugins and not added.policies and not added.presets:
            names = ", ".join(map(str, self._plugins))
            raise BadInputError(f"there is nothing to check: no policy or preset in {names}")
        return added

    def subjects(self, asked: Subject) -> list[Subject]:
        """`asked` or, if it uses no plugin, a subject for each thing that the plugins add."""
        base = replace(asked, policy=asked.policy or DEFAULT_PRESET)
        added = self.added
        if not self._plugins or base.policy in added.presets or self._added_in([base]):
            return [base]

        found = [] if asked.policy else [replace(base, policy=name) for name in added.presets]
        for policy in added.policies:
            if policy.kind not in base.settings and policy not in self._added_in(found):
                found.append(replace(base, settings={policy.kind: policy.name, **base.settings}))
        if not found:
            names = ", ".join([*added.presets, *map(str, added.policies)])
            raise BadInputError(f"{base} uses nothing of the plugins', which add {names}")
        return [self._without_foreign_keys(each, added.policies) for each in found]

    def pairwise(self, asked: Subject) -> tuple[list[Subject], Cover]:
        """Mixes in which every two policies meet. With plugins, one of the two is theirs."""
        base = replace(asked, policy=asked.policy or DEFAULT_PRESET)
        if base.policy not in self.registry.presets:
            raise BadInputError(unknown("preset", base.policy, self.registry.presets))

        def subject(mix: Mapping[str, str]) -> Subject:
            whole = replace(base, settings={**mix, **base.settings})
            return self._without_foreign_keys(whole, self.registry.policies)

        def refusal(mix: Mapping[str, str]) -> str | None:
            answer = self._ask(replace(subject(mix), scenario=None, seeds=0).arguments())
            return None if answer["accepted"] else str(answer["refusal"])

        own = {(policy.kind, policy.name) for policy in self.added.policies}
        factors = _factors(self.registry.policies, base.settings)
        found = cover(factors, refusal, lambda pair: not own or bool(own & pair))
        if not found.mixes:
            raise BadInputError(next(iter(found.refused.values()), f"{base} leaves no pair to try"))
        # Each mix meets other interleavings.
        subjects = [
            replace(subject(mix), seed=base.seed + place * base.seeds)
            for place, mix in enumerate(found.mixes)
        ]
        return subjects, found

    def check(self, subject: Subject, *, strict: bool) -> Json:
        """Raises BadInputError if the scheduler is refused."""
        answer = self._ask(subject.arguments())
        if not answer.pop("accepted"):
            raise BadInputError(answer["refusal"])
        for finding in answer["findings"]:
            finding["fails"] = strict or not finding["declared_by"]
            finding["replay"] = self._replay(subject, finding)
        passed = not any(finding["fails"] for finding in answer["findings"])
        return {"scheduler": str(subject), "passed": passed, **answer}

    def _replay(self, subject: Subject, finding: Json) -> str:
        once = replace(subject, scenario=finding["scenario"], seed=finding["seed"], seeds=1)
        words = [command_name(), "check", *([] if subject.policy else ["--any"])]
        for path in self._plugins:
            words += ["--plugin", str(path)]
        return shlex.join(words + once.arguments())

    def _added_in(self, subjects: Iterable[Subject]) -> set[Policy]:
        used = {policy for each in subjects for policy in self.registry.policies_of(each)}
        return used.intersection(self.added.policies)

    def _without_foreign_keys(self, subject: Subject, others: Iterable[Policy]) -> Subject:
        """Drops the parameters of those policies in `others` that the subject does not use."""
        own = {key for policy in self.registry.policies_of(subject) for key in policy.parameters}
        foreign = {key for policy in others for key in policy.parameters} - own
        kept = {key: value for key, value in subject.settings.items() if key not in foreign}
        return replace(subject, settings=kept)

    def _ask(self, arguments: Sequence[str]) -> Json:
        done = subprocess.run(
            [self._program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode == -signal.SIGINT:
            raise KeyboardInterrupt
        lines = [line for line in done.stdout.split("\n") if line.startswith('{"')]
        if done.returncode < 0 or not lines:
            raise LabError(f"{PROGRAM} ended with status {done.returncode}\n{done.stderr}".strip())
        answer: Json = json.loads(lines[-1])
        if "error" in answer:
            refused = done.returncode == BadInputError.exit_status
            raise (BadInputError if refused else LabError)(answer["error"])
        return answer


def _factors(policies: Sequence[Policy], fixed: Mapping[str, str]) -> list[list[Option]]:
    """For each kind, every policy with every choice of its parameters."""
    factors: dict[str, list[Option]] = {policy.kind: [] for policy in policies}
    for policy in policies:
        if fixed.get(policy.kind, policy.name) != policy.name:
            continue
        choices = [
            [(key, value) for value in values]
            for key, values in policy.parameters.items()
            if values and key not in fixed
        ]
        factors[policy.kind] += map(frozenset, product([(policy.kind, policy.name)], *choices))
    for kind, options in factors.items():
        if not options:
            names = [policy.name for policy in policies if policy.kind == kind]
            raise BadInputError(unknown(f"{kind} policy", fixed[kind], names))
    return list(factors.values())
