"""The tuning file, which docs/guides/tune.md describes, and every check that needs no runner."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from gmplab_analysis.design.axes import Case, Given
from gmplab_analysis.design.source import Section, Source, flatten
from gmplab_analysis.design.toml_lines import KeyPath
from gmplab_analysis.values import Value, as_list

from ..study.file import read_limits
from ..study.model import MAX_RUNS
from ..study.ranges import is_range, read_range
from ..study.toml_file import parse, read_source
from ..study.values import read_values

MOST_TRIALS = 2000
_MOST_VALUES = 1000


class TuningKeys(Section):
    version: Annotated[int, Field(alias="schema", ge=1, le=1)] = 1
    title: str = ""
    description: str = ""
    name: str = "tuned"
    base: str = "gmp"
    baseline: str | None = None
    tune_baseline: bool = False
    objectives: list[Literal["throughput", "p99", "cpu", "time"]]
    max_loss: Any = None
    check: bool = True
    workloads: list[Any]
    held_out: list[Any] = Field(default_factory=list)
    machine: Any = None
    procs: Any = None
    trials: Annotated[int, Field(ge=1, le=MOST_TRIALS)] = 100
    batch: Annotated[int, Field(ge=1, le=100)] = 4
    repeats: Annotated[int, Field(ge=1, le=1000)] = 3
    test_repeats: Annotated[int, Field(ge=5, le=1000)] = 9
    # The sampler takes no larger one.
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1
    timeout: Any = "1min"
    memory: Any = None
    plugins: list[str] = Field(default_factory=list)
    vary: list[str] | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    space: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Listed:
    """The values that [space] allows a key."""

    values: Sequence[Value]
    path: KeyPath


@dataclass(frozen=True)
class TuningFile:
    source: Source
    written: TuningKeys
    # Each case has all its settings: its own, and those that the file gives to every workload.
    workloads: Sequence[Case]
    held_out: Sequence[Case]
    space: Mapping[str, Listed]
    # A share: 0.1 for "10%".
    max_loss: float | None

    @property
    def baseline(self) -> str:
        return self.written.baseline or self.written.base

    @property
    def tuned_baseline(self) -> str:
        """The name of the preset that tuning the baseline makes."""
        return f"{self.baseline}-tuned"

    @property
    def cases(self) -> list[Case]:
        return [*self.workloads, *self.held_out]

    @property
    def seeds(self) -> range:
        return range(self.written.seed, self.written.seed + self.written.repeats)

    @property
    def test_seeds(self) -> range:
        return range(self.seeds.stop, self.seeds.stop + self.written.test_repeats)


def read_tuning(path: Path, *, trials: int | None = None) -> TuningFile:
    """`trials` takes the place of the file's."""
    source = read_source(path, "tuning file")
    written = parse(source, TuningKeys)
    written = written.model_copy(update={"trials": trials or written.trials})
    _check_plain_keys(source, written)
    fields = [(key, (key,), getattr(written, key)) for key in ("machine", "procs")]
    entries = [entry for entry in fields if entry[2] is not None]
    shared = read_values(source, [*entries, *flatten(written.set, ("set",))])
    tuning = TuningFile(
        source,
        written,
        workloads=[*_read_cases(source, "workloads", written.workloads, shared)],
        held_out=[*_read_cases(source, "held_out", written.held_out, shared)],
        space=_read_space(source, written.space),
        max_loss=_read_max_loss(source, written.max_loss),
    )
    names: set[Value] = set()
    for case in tuning.cases:
        if case.label in names:
            message = f"two workloads are called '{case.label}'; give each its own 'name'"
            raise source.error(case.sets["workload"].path, message)
        names.add(case.label)
    return tuning


def _check_plain_keys(source: Source, written: TuningKeys) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", written.name):
        message = f"name is {written.name!r}; use a letter and up to 39 more, digits, - or _"
        raise source.error(("name",), message)
    if not 1 <= len(set(written.objectives)) == len(written.objectives) <= 2:
        raise source.error(("objectives",), "give one objective, or two that differ")
    if not written.workloads:
        raise source.error(("workloads",), "give a workload to tune on")
    if (runs := written.trials * len(written.workloads) * written.repeats) > MAX_RUNS // 2:
        raise source.error((), f"the search has {runs:,} runs; the limit is {MAX_RUNS // 2:,}")
    read_limits(source, written.timeout, written.memory)


def _read_cases(
    source: Source, key: str, entries: Sequence[Any], shared: Mapping[str, Given]
) -> Iterator[Case]:
    for place, entry in enumerate(entries):
        path = (key, place)
        table = entry if isinstance(entry, dict) else {"workload": entry}
        own = read_values(source, flatten(table, path))
        if "workload" not in own:
            raise source.error(path, f'each table of {key} needs a workload: workload = "fib"')
        name = own.pop("name", own["workload"])
        sets = {**shared, **own}
        if policy := sets.get("policy"):
            raise source.error(policy.path, "the presets are given by base and baseline")
        yield Case(str(name.value), sets)


def _read_space(source: Source, table: Mapping[str, Any]) -> dict[str, Listed]:
    space = {}
    for key, path, entry in flatten(table, ("space",), keep=is_range):
        if key in space:
            raise source.error(path, f"{key} is given twice")
        if key in TuningKeys.model_fields:
            raise source.error(path, f"{key} is a key of the file itself, and goes above [space]")
        values = as_list(entry)
        span = read_range(source, path, entry) if isinstance(entry, dict) else None
        if not 1 <= (span.size if span else len(values)) <= _MOST_VALUES:
            raise source.error(path, f"{key} needs from 1 to {_MOST_VALUES:,} values")
        checked = (read_values(source, [(key, path, each)])[key] for each in span or values)
        space[key] = Listed([each.value for each in checked], path)
    return space


def _read_max_loss(source: Source, text: object) -> float | None:
    if text is None:
        return None
    if not isinstance(text, str) or not (found := re.fullmatch(r" *(\d{1,6}(\.\d+)?) *% *", text)):
        raise source.error(("max_loss",), f'max_loss is {text!r}; write a share, such as "10%"')
    return float(found[1]) / 100
