"""Starving some Gs is a cheap way to a good score. So `check` sees each trial that would win."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.values import Json, Value, show_label

from ..check.checker import Checker, Subject
from .file import TuningFile

# The most interleavings that come with one run of each progress scenario.
_SEEDS = 100


class Fairness:
    """Checks the mixes made from one preset. A mix may let Gs wait only where that preset does."""

    def __init__(self, tuning: TuningFile, preset: str) -> None:
        folder = Path(tuning.source.name).parent
        self._checker = Checker([folder / name for name in tuning.written.plugins])
        self._preset = preset

    def objection(self, changes: Mapping[str, Value]) -> str | None:
        try:
            findings = self._findings(changes) if changes else self._inherited
        except BadInputError as refusal:
            return f"check cannot run it: {refusal}"
        excused = {_kind(each) for each in self._inherited}
        faults = (each for each in findings if each["fails"] or _kind(each) not in excused)
        return next(map(_kind, faults), None)

    @property
    def waivers(self) -> list[str]:
        """The policies by whose design the preset itself lets Gs wait."""
        return sorted({name for each in self._inherited for name in each["declared_by"]})

    @cached_property
    def _inherited(self) -> list[Json]:
        return self._findings({})

    def _findings(self, changes: Mapping[str, Value]) -> list[Json]:
        settings = {key: show_label(value) for key, value in changes.items()}
        subject = Subject(self._preset, settings, seeds=_SEEDS)
        return [*self._checker.check(subject, strict=False)["findings"]]


def _kind(finding: Json) -> str:
    return f"{finding['problem']} in {finding['scenario']}"
