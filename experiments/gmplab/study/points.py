"""From a study to its points, each checked by the runner that will run it."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from gmplab_analysis.design.axes import ABLATION, Case, Given
from gmplab_analysis.errors import BadInputError, unknown
from gmplab_analysis.values import Json, Value, show_place

from ..host.installation import NATIVE, SIMULATED
from ..plugins.source import Plugin
from ..runners.client import RefusedError, Request
from .ablation import find_steps
from .command_series import resolve_command
from .file import parse_study
from .model import FIELDS, Study
from .scaling import PREFIX, scaled_costs

# The keys of a record that stand for the content of files.
DIGESTS = ("machine_digest", "file_digests", "command_digests")

_DEFAULT_PRESET = Given("gmp")
_POINTS_AT_ONCE = 1000


class Resolver(Protocol):
    """What planning needs of the runners, whether they are on this host or on a cluster."""

    names: list[str]
    plugins: list[Plugin]

    def build(self, name: str) -> str: ...
    def catalogue(self, name: str) -> Json: ...
    def resolve(self, requests: Sequence[Request]) -> list[Json]: ...


@dataclass(frozen=True)
class Point:
    """One configuration to run. `id` hashes its resolved settings, however they were written."""

    id: str
    axes: Mapping[str, Value]
    request: Request
    resolved: Json
    # A hash of the request as it was written, and of the build that resolved it.
    spelling: str

    @property
    def simulated(self) -> bool:
        return bool(self.resolved["simulated"])


# What earlier sweeps have resolved: for each `Point.spelling`, the point's hash and resolved form.
Known = Mapping[str, tuple[str, Json]]


@dataclass(frozen=True)
class _Draft:
    """A point as the study gives it, before a runner has resolved it."""

    place: Mapping[str, Case]
    # The series' name in the study. For a study's own preset, `request` names its built-in base.
    policy: str
    request: Request


def runners_needed(study: Study) -> set[str]:
    default = study.fixed.get("machine", Given("native"))
    machines = [default]
    for cases in study.axes.values():
        if any("machine" in case.sets for case in cases):
            machines = [case.sets.get("machine", default) for case in cases]
    return {NATIVE if machine.value == "native" else SIMULATED for machine in machines}


def with_steps(study: Study, runners: Resolver) -> Study:
    """The study with the steps of its ablation, if it has one."""
    if not study.ablation:
        return study
    _check_own_series(study, runners)
    first = {axis: cases[0] for axis, cases in study.axes.items()}
    ends = [_draft(study, first | {ABLATION: case}) for case in study.axes[ABLATION]]
    for end in ends:
        if end.policy in study.commands:
            raise study.source.error((ABLATION,), f"{end.policy} is a command, and has no settings")
    before, after = (
        {key: value for key, value in end["settings"].items() if not study.always_gives(key)}
        for end in _resolve(study, ends, runners)
    )
    kinds = {policy["kind"] for policy in runners.catalogue(runners.names[0])["policies"]}
    steps = find_steps(study.source, study.ablation, before, after, kinds)
    return parse_study(study.source, quick=study.quick, steps=steps)


def plan(study: Study, runners: Resolver, known: Known | None = None) -> list[Point]:
    """Every point of the study, in the order of its axes. Refuses the study if one is bad."""
    _check_own_series(study, runners)
    drafts = [_draft(study, place) for place in study.grid()]
    if not drafts:
        raise study.source.error(("exclude",), "every point is excluded")
    drafts = _with_scaled_costs(study, drafts, runners)
    spellings = list(map(_speller(study, runners), drafts))
    found = _still_true(study, dict(zip(spellings, drafts, strict=True)), known or {}, runners)
    new = {at: draft for at, draft in zip(spellings, drafts, strict=True) if at not in found}
    found.update(zip(new, _identified(study, list(new.values()), runners), strict=True))

    copies: Counter[str] = Counter()
    points = []
    for draft, spelling in zip(drafts, spellings, strict=True):
        digest, resolved = found[spelling]
        # Two labels for one configuration are run apart: that is how noise is measured.
        copies[digest] += 1
        identity = digest if copies[digest] == 1 else f"{digest}-{copies[digest]}"
        points.append(Point(identity, _labels(draft), draft.request, resolved, spelling))
    return points


def _check_own_series(study: Study, runners: Resolver) -> None:
    if not study.presets and not study.commands:
        return
    built_in = [preset["name"] for preset in runners.catalogue(runners.names[0])["presets"]]
    for section, names in (("presets", study.presets), ("commands", study.commands)):
        for name in filter(built_in.__contains__, names):
            raise study.source.error((section, name), f"there is already a preset named '{name}'")
    for preset in study.presets.values():
        if preset.base.value not in built_in:
            message = unknown("preset", preset.base.value, built_in)
            raise study.source.error(preset.base.path, message)
    usable = [*built_in, *study.presets, *study.commands]
    for sets in (study.fixed, *(case.sets for cases in study.axes.values() for case in cases)):
        if (policy := sets.get("policy", _DEFAULT_PRESET)).value not in usable:
            raise study.source.error(policy.path, unknown("preset", policy.value, usable))


def _draft(study: Study, place: Mapping[str, Case]) -> _Draft:
    policy, given = _given(study, place)
    if "workload" not in given:
        raise study.source.error((), 'every point needs a workload, as in: workload = "skynet"')
    return _Draft(place, policy, _request(given))


def _given(study: Study, place: Mapping[str, Case]) -> tuple[str, dict[str, Given]]:
    """The name of the point's series, and all that the runner is to be told."""
    given = study.given_at(place)
    policy = str(given.get("policy", _DEFAULT_PRESET).value)
    if preset := study.presets.get(policy):
        given = {**preset.settings, **given, "policy": preset.base}
    elif policy in study.commands:
        given["policy"] = _DEFAULT_PRESET
    if study.search:
        given[study.search.vary] = Given(study.search.values[0], ("search", "from"))
    return policy, given


def _request(given: Mapping[str, Given]) -> Request:
    settings: Json = {key: each.value for key, each in given.items() if not key.startswith(PREFIX)}
    fields = {key: settings.pop(key) for key in FIELDS if key in settings}
    return Request(**fields, settings=settings)


def _with_scaled_costs(study: Study, drafts: list[_Draft], runners: Resolver) -> list[_Draft]:
    """Only a runner knows a point's costs. It is asked, and then given the products as settings."""

    def factors(draft: _Draft) -> list[tuple[str, Given]]:
        given = _given(study, draft.place)[1].items()
        own = [(key.removeprefix(PREFIX), each) for key, each in given if key.startswith(PREFIX)]
        return own + [(group, Given(factor)) for group, factor in study.scale.items()]

    def scaled(draft: _Draft, resolved: Json) -> _Draft:
        costs: Json = {}
        for name, factor in factors(draft):
            with study.source.blaming(factor.path):
                costs |= scaled_costs(resolved, name, factor.value)
            resolved["settings"] |= costs
        return replace(
            draft, request=replace(draft.request, settings={**draft.request.settings, **costs})
        )

    done = list(drafts)
    places = [place for place, draft in enumerate(drafts) if factors(draft)]
    for first in range(0, len(places), _POINTS_AT_ONCE):
        some = places[first : first + _POINTS_AT_ONCE]
        answers = _resolve(study, [drafts[place] for place in some], runners)
        for place, resolved in zip(some, answers, strict=True):
            done[place] = scaled(drafts[place], resolved)
    return done


def _labels(draft: _Draft) -> dict[str, Value]:
    return {axis: case.label for axis, case in draft.place.items()}


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _speller(study: Study, runners: Resolver) -> Callable[[_Draft], str]:
    shared = [
        [plugin.digest for plugin in runners.plugins],
        study.search and study.search.to_json(),
    ]
    contexts = {name: repr([runners.build(name), *shared]) for name in runners.names}

    def spelling(draft: _Draft) -> str:
        command = study.commands.get(draft.policy)
        return _hash(f"{contexts[draft.request.runner]}{draft.policy!r}{command}{draft.request}")

    return spelling


def _still_true(
    study: Study, drafts: Mapping[str, _Draft], known: Known, runners: Resolver
) -> dict[str, tuple[str, Json]]:
    """The points that need not be resolved again. Empty if an input or the host has changed.

    Resolving is most of the work of resuming a large sweep. Besides the build, only files and the
    host's CPUs bear on it, so one point speaks for all that saw the same ones in the same state.
    """
    found = {spelling: known[spelling] for spelling in drafts if spelling in known}
    samples = {_world(drafts[at].request, resolved): at for at, (_, resolved) in found.items()}
    now = _identified(study, [drafts[spelling] for spelling in samples.values()], runners)
    unchanged = [digest for digest, _ in now] == [found[each][0] for each in samples.values()]
    return found if unchanged else {}


def _world(request: Request, resolved: Json) -> Hashable:
    cpus = request.settings.get("cpus"), None if request.procs else resolved["procs"]
    files = [resolved["settings"].get(key) for key in resolved.get("file_digests", ())]
    return request.machine, *cpus, *files, repr([resolved.get(key) for key in DIGESTS])


def _identified(
    study: Study, drafts: Sequence[_Draft], runners: Resolver
) -> Iterator[tuple[str, Json]]:
    texts: dict[str, str] = {}
    for first in range(0, len(drafts), _POINTS_AT_ONCE):
        some = drafts[first : first + _POINTS_AT_ONCE]
        for draft, answer in zip(some, _resolve(study, some, runners), strict=True):
            # A million points share their keys and nearly all their values.
            answer["settings"] = {
                texts.setdefault(key, key): texts.setdefault(it, it) if type(it) is str else it
                for key, it in answer["settings"].items()
            }
            resolved = _as_the_study_has_it(study, draft, answer)
            yield _hash(json.dumps(resolved, sort_keys=True)), resolved


def _as_the_study_has_it(study: Study, draft: _Draft, resolved: Json) -> Json:
    if draft.policy in study.presets:
        resolved |= {"policy": draft.policy, "base_policy": resolved["policy"]}
    elif command := study.commands.get(draft.policy):
        with study.source.blaming(("commands", draft.policy, "run")):
            resolved = resolve_command(command, resolved, study.folder) | {"policy": draft.policy}
    if study.search:
        resolved["settings"].pop(study.search.vary, None)
        resolved["search"] = study.search.to_json()
    return resolved


def _resolve(study: Study, drafts: Sequence[_Draft], runners: Resolver) -> list[Json]:
    requests = [draft.request for draft in drafts]
    try:
        resolved = runners.resolve(requests)
    except RefusedError as refusal:
        if not study.source.text:
            raise
        draft = drafts[requests.index(refusal.request)]
        culprit = _culprit(_given(study, draft.place)[1], str(refusal), runners)
        at = show_place(_labels(draft))
        raise study.source.error(culprit.path, str(refusal) + (at and f"\n  at {at}")) from None
    if search := study.search:
        with study.source.blaming(("search", "to")):
            runners.resolve([probing(each, search.vary, search.values[-1]) for each in requests])
    return resolved


def probing(request: Request, key: str, value: Value) -> Request:
    return replace(request, settings={**request.settings, key: value})


def _culprit(given: Mapping[str, Given], message: str, runners: Resolver) -> Given:
    """Finds the value that the runner refused, by leaving out each value in turn."""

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
