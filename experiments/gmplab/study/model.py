"""A study once it has been read: plain data, checked as far as is possible without a runner."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gmplab_analysis.design.axes import ABLATION, Case, Design, Given
from gmplab_analysis.values import Value

from ..host.processes import Limits

MAX_RUNS = 1_000_000

# What a request has besides settings.
FIELDS = ("workload", "policy", "machine", "procs")


@dataclass(frozen=True)
class Preset:
    """A preset that the study defines: a built-in preset, and changes to it."""

    base: Given
    settings: Mapping[str, Given] = field(default_factory=dict)


@dataclass(frozen=True)
class Command:
    """An outside program that stands in the place of a preset."""

    arguments: Sequence[str]
    files: Sequence[str] = ()


@dataclass(frozen=True)
class Precision:
    """Repeats go on until the interval of `measure` lies within a share of its estimate."""

    fewest: int
    within: float
    measure: str | None = None


@dataclass(frozen=True, kw_only=True)
class Study(Design):
    """The design, and all else that it takes to run it."""

    fixed: Mapping[str, Given]
    # With a `precision`, a point uses only as many of the first as it needs.
    seeds: range
    limits: Limits
    precision: Precision | None = None
    exclusions: Sequence[Mapping[str, Sequence[Value]]] = ()
    presets: Mapping[str, Preset] = field(default_factory=dict)
    commands: Mapping[str, Command] = field(default_factory=dict)
    plugins: Sequence[Path] = ()
    # Factors for groups of the machine's costs, on top of any that the points themselves give.
    scale: Mapping[str, float] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        """The folder that the study's file names are relative to."""
        return Path(self.source.name).parent

    @property
    def first_seeds(self) -> range:
        """The seeds that every point runs, however narrow its interval is."""
        return self.seeds[: self.precision.fewest] if self.precision else self.seeds

    @property
    def baselines(self) -> dict[str, list[Value]]:
        """Each axis along which the study may show ratios, with the labels of its baselines."""
        pairs: list[tuple[str | None, Value | None]] = [(self.series, None)]
        if self.ablation:
            pairs += [(ABLATION, None), (ABLATION, self.ablation.end.value)]
        for spec in (*self.specs.figure, *self.specs.table, *self.specs.ratio):
            named, label = spec.series, spec.baseline
            having = [axis for axis in self.axes if label in self.labels(axis)]
            usual = [self.series] if self.series else []
            for axis in [named] if named else having or usual:
                kept = spec.where.get(axis, self.labels(axis))
                if len(shown := [each for each in self.labels(axis) if each in kept]) > 1:
                    pairs.append((axis, shown[0] if label is None else label))
        baselines: dict[str, list[Value]] = {}
        for along, label in pairs:
            if along is not None:
                first = self.labels(along)[0]
                baselines.setdefault(along, []).append(first if label is None else label)
        return baselines

    def keys_set_along(self, axis: str) -> set[str]:
        cases = self.axes.get(axis, ())
        named = {str(case.sets["policy"].value) for case in cases if "policy" in case.sets}
        own = (self.presets[name].settings for name in named & self.presets.keys())
        return super().keys_set_along(axis).union(*own)

    def always_gives(self, key: str) -> bool:
        on_axis = (all(key in case.sets for case in cases) for cases in self.axes.values())
        return key in self.fixed or any(on_axis)

    def grid(self) -> Iterator[dict[str, Case]]:
        """Each combination that is not excluded, in the order of the axes."""
        for cases in itertools.product(*self.axes.values()):
            place = dict(zip(self.axes, cases, strict=True))
            if not any(
                all(place[axis].label in labels for axis, labels in exclusion.items())
                for exclusion in self.exclusions
            ):
                yield place

    def given_at(self, place: Mapping[str, Case]) -> dict[str, Given]:
        given = dict(self.fixed)
        for case in place.values():
            given.update(case.sets)
        return given
