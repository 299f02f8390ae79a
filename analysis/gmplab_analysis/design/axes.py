"""A study as analysis sees it: its axes, and what it asks to have drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..values import Value
from .figure_specs import FiguresAndTables
from .search import Search
from .source import Source
from .toml_lines import KeyPath

# The axis that an [ablation] makes.
ABLATION = "ablation"

Mode = Literal["add", "cumulative", "leave-out"]


@dataclass(frozen=True)
class Given:
    """A value, and where the file gives it."""

    value: Value
    path: KeyPath = ()


@dataclass(frozen=True)
class Case:
    """One value of an axis. A plain one sets the axis's own key, and is its own label."""

    label: Value
    sets: Mapping[str, Given]
    # On an ablation's axis: the part that this case plays, and the name of its step.
    role: Literal["", "from", "to"] | Mode = ""
    step: str = ""


@dataclass(frozen=True)
class Step:
    """Settings that an ablation changes together, as each of its two ends has them."""

    name: str
    before: Mapping[str, Value]
    after: Mapping[str, Value]


@dataclass(frozen=True)
class Ablation:
    start: Given
    end: Given
    modes: Sequence[Mode]
    # The keys of each step, by its name. Empty for a step for each difference.
    wanted: Mapping[str, Sequence[Given]]
    # None until a runner has told how the two ends differ.
    steps: Sequence[Step] | None = None


@dataclass(frozen=True, kw_only=True)
class Design:
    axes: Mapping[str, list[Case]]
    # The axis to compare along. Its first value is the baseline.
    series: str | None = None
    ablation: Ablation | None = None
    search: Search | None = None
    title: str = ""
    description: str = ""
    specs: FiguresAndTables = field(default_factory=FiguresAndTables)
    source: Source = field(default_factory=Source)
    quick: bool = False

    def labels(self, axis: str) -> list[Value]:
        return [case.label for case in self.axes[axis]]

    def keys_set_along(self, axis: str) -> set[str]:
        """The keys that the study itself gives to values of an axis, beyond any preset's."""
        return {key for case in self.axes.get(axis, ()) for key in case.sets}
