"""What a search may change in a preset. It comes from the registry, and the file narrows it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gmplab_analysis.design.toml_lines import KeyPath
from gmplab_analysis.errors import unknown
from gmplab_analysis.values import Json, Value

from .file import TuningFile
from .parameters import is_numeric, tidy_value, tidy_values, usual_values

# A search could gain by these without scheduling any better, so all series have them alike.
_CONDITIONS = {
    "the program": ("workload", "workload.*"),
    "the machine": ("machine", "machine.*", "procs", "cpus", "gc.cost.*"),
    "pinning": ("placement", "placement.*"),
    "timer resolution": ("timers.resolution",),
    "what a run records": ("stats", "stats.*", "trace.*", "schedtrace"),
    "which faults a run notices": ("verify", "stall.*", "stack.size", "stack.guard*"),
}


def condition(key: str) -> str | None:
    """What the key changes, if that is a condition of the measurement."""
    found = (what for what, keys in _CONDITIONS.items() if _matches(key, keys))
    return next(found, None)


@dataclass(frozen=True)
class Dimension:
    key: str
    values: tuple[Value, ...]
    ordered: bool
    # What the preset gives it, which the file may have left out of `values`.
    own: Value

    @property
    def start(self) -> Value:
        return self.own if self.own in self.values else self.values[0]


# A value for each dimension that the chosen policies have.
Mix = Mapping[Dimension, Value]


def changes_of(mix: Mix) -> dict[str, Value]:
    """The settings in which the mix differs from its preset."""
    return {each.key: value for each, value in mix.items() if value != each.own}


@dataclass(frozen=True)
class Space:
    preset: str
    kinds: Sequence[Dimension]
    # By kind and policy.
    parameters: Mapping[tuple[str, Value], Sequence[Dimension]]
    core: Sequence[Dimension]

    @property
    def dimensions(self) -> list[Dimension]:
        own = (each for group in self.parameters.values() for each in group)
        return [*dict.fromkeys([*self.kinds, *own, *self.core])]

    def mix(self, choose: Callable[[Dimension], Value]) -> Mix:
        """Asks for each policy, and then only for the parameters that it has."""
        mix = {}
        for kind in self.kinds:
            mix[kind] = choose(kind)
            mix |= {each: choose(each) for each in self.parameters[kind.key, mix[kind]]}
        return mix | {each: choose(each) for each in self.core}

    def completed(self, part: Mix) -> Mix:
        return self.mix(lambda each: part.get(each, each.start))


class Registry:
    """A runner's catalogue, as the tuning file sees it."""

    def __init__(self, tuning: TuningFile, catalogue: Json) -> None:
        self._tuning, self._source = tuning, tuning.source
        self.presets = {each["name"]: each["settings"] for each in catalogue["presets"]}
        self._policies: dict[str, dict[Value, list[Json]]] = {}
        for each in catalogue["policies"]:
            if not condition(each["kind"]):
                self._policies.setdefault(each["kind"], {})[each["name"]] = each["parameters"]
        self._core = [each for each in catalogue["parameters"] if not condition(each["key"])]
        self._given = {key: each for case in tuning.cases for key, each in case.sets.items()}
        usual = [key for kind in self._policies for key in (kind, f"{kind}.*")]
        self._vary = usual if tuning.written.vary is None else tuning.written.vary
        self._check_keys()

    def space(self) -> Space:
        """The space of the main search, which starts from the file's `base`."""
        base, listed = self._tuning.written.base, self._tuning.space
        kinds = []
        for kind, policies in self._policies.items():
            own = self.presets[base][kind]
            names = [*policies] if _matches(kind, self._vary) else [own]
            if kind in listed:
                names = [*dict.fromkeys(listed[kind].values)]
                for name in (name for name in names if name not in policies):
                    message = unknown(f"{kind} policy", name, policies)
                    raise self._source.error(listed[kind].path, message)
            kinds.append(Dimension(kind, tuple(names), False, own))
        space = self._with_parameters(base, kinds, self._narrowed)
        for key in [key for key in listed if all(each.key != key for each in space.dimensions)]:
            message = f"{key} is a parameter of no policy that the search can choose"
            raise self._source.error(listed[key].path, message)
        if all(len(each.values) == 1 for each in space.dimensions):
            raise self._source.error(("vary",), "the space has one mix, so nothing is left to tune")
        return space

    def baseline_space(self) -> Space:
        """The baseline's own policies. The file can widen their parameters, but not narrow them."""
        own = self.presets[self._tuning.baseline]
        kinds = [Dimension(kind, (own[kind],), False, own[kind]) for kind in self._policies]
        return self._with_parameters(self._tuning.baseline, kinds, self._widened)

    def _with_parameters(
        self,
        preset: str,
        kinds: Sequence[Dimension],
        values_of: Callable[[Json, Value], Sequence[Value]],
    ) -> Space:
        def dimensions(parameters: Sequence[Json]) -> Iterator[Dimension]:
            for each in (each for each in parameters if each["key"] not in self._given):
                own = tidy_value(each, self.presets[preset].get(each["key"], each["default"]))
                if values := values_of(each, own):
                    yield Dimension(each["key"], tuple(values), is_numeric(each), own)

        parameters = {
            (kind.key, name): [*dimensions(self._policies[kind.key][name])]
            for kind in kinds
            for name in kind.values
        }
        return Space(preset, kinds, parameters, [*dimensions(self._core)])

    def _narrowed(self, parameter: Json, own: Value) -> Sequence[Value]:
        if listed := self._tuning.space.get(parameter["key"]):
            with self._source.blaming(listed.path):
                return tidy_values(parameter, listed.values)
        return usual_values(parameter, own) if _matches(parameter["key"], self._vary) else []

    def _widened(self, parameter: Json, own: Value) -> Sequence[Value]:
        listed = self._narrowed(parameter, own)
        if not listed and parameter in self._core:
            return []
        return tidy_values(parameter, [*usual_values(parameter, own), *listed])

    def _check_keys(self) -> None:
        of_policies = [*self._policies]
        for policies in self._policies.values():
            of_policies += [each["key"] for own in policies.values() for each in own]
        known = [*dict.fromkeys([*of_policies, *(each["key"] for each in self._core)])]

        named: list[tuple[str, KeyPath, bool]] = [
            *((key, each.path, key in known) for key, each in self._tuning.space.items()),
            *(
                (pattern, ("vary", place), any(fnmatchcase(key, pattern) for key in known))
                for place, pattern in enumerate(self._tuning.written.vary or ())
            ),
        ]
        for key, path, exists in named:
            if what := condition(key):
                message = f"{key} cannot be tuned, as it changes {what}; give it to all under [set]"
                raise self._source.error(path, message)
            if not exists:
                raise self._source.error(path, unknown("setting", key, known))
            if key in self._given:
                raise self._source.error(path, f"{key} is given twice; fix it or tune it")
        for key in filter(self._given.__contains__, of_policies):
            message = f"{key} would change the baseline too; to fix it, give it under [space]"
            raise self._source.error(self._given[key].path, message)


def _matches(key: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in patterns)
