"""The keys of a study file, and the order in which its parts are read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from gmplab_analysis.design.axes import ABLATION, Given, Step
from gmplab_analysis.design.figure_specs import FiguresAndTables
from gmplab_analysis.design.source import Section, Source, flatten
from gmplab_analysis.errors import unknown

from ..host.processes import Limits
from . import axes as axis_reading
from .ablation import WrittenAblation, ablation_cases, read_ablation
from .axes import Axes
from .figure_checks import check_specs
from .look_checks import check_looks
from .model import FIELDS, MAX_RUNS, Study
from .repeats_and_search import WrittenSearch, read_repeats, read_search
from .series import read_commands, read_presets
from .toml_file import parse, read_source
from .values import bytes_of, read_values, seconds_of

MAX_SEED = 2**62


class _Quick(Section):
    repeats: Any = None
    set: dict[str, Any] = Field(default_factory=dict)
    axes: dict[str, Any] = Field(default_factory=dict)


class _File(FiguresAndTables):
    version: Annotated[int, Field(alias="schema", ge=1, le=1)] = 1
    title: str = ""
    description: str = ""
    workload: Any = None
    policy: Any = None
    machine: Any = None
    procs: Any = None
    repeats: Any = 5
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 1
    timeout: Any = "5min"
    memory: Any = None
    plugins: list[str] = Field(default_factory=list)
    series: str | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    axes: dict[str, Any] = Field(default_factory=dict)
    together: list[list[str]] = Field(default_factory=list)
    exclude: list[dict[str, Any]] = Field(default_factory=list)
    presets: dict[str, Any] = Field(default_factory=dict)
    commands: dict[str, Any] = Field(default_factory=dict)
    ablation: WrittenAblation | None = None
    search: WrittenSearch | None = None
    quick: _Quick | None = None


def read_study(path: Path, *, quick: bool = False) -> Study:
    return parse_study(read_source(path, "study"), quick=quick)


def parse_study(
    source: Source, *, quick: bool = False, steps: Sequence[Step] | None = None
) -> Study:
    """`quick` applies the file's [quick] table, if it has one.

    Only a runner can tell the `steps` of an ablation. Without them its axis has just the two ends,
    and what may name a step is left unread: the exclusions, the figures and the tables.
    """
    file = parse(source, _File)
    changes = file.quick if quick and file.quick else _Quick()
    if changes.repeats is None:
        repeats, precision = read_repeats(source, ("repeats",), file.repeats)
    else:
        repeats, precision = read_repeats(source, ("quick", "repeats"), changes.repeats)
    study = Study(
        fixed=_read_fixed(source, file, changes),
        axes={},
        seeds=range(file.seed, file.seed + repeats),
        limits=read_limits(source, file.timeout, file.memory),
        precision=precision,
        presets=read_presets(source, file.presets),
        commands=read_commands(source, file.commands),
        plugins=[Path(source.name).parent / name for name in file.plugins],
        ablation=read_ablation(source, file.ablation, steps) if file.ablation else None,
        search=read_search(source, file.search) if file.search else None,
        title=file.title,
        description=file.description,
        source=source,
        quick=quick and file.quick is not None,
    )
    for name in study.commands.keys() & study.presets.keys():
        raise source.error(("commands", name), f"'{name}' is both a preset and a command")
    axes = _read_axes(study, file, changes, repeats)
    if file.series is not None and file.series not in axes:
        raise source.error(("series",), unknown("axis", file.series, axes))
    study = replace(study, axes=axes, series=file.series or axis_reading.default_series(axes))
    if study.ablation and steps is None:
        return study

    labels = {axis: study.labels(axis) for axis in axes}
    # The quick size may well lack a value that the full one excludes, or gives a look.
    full = (
        parse_study(source, steps=steps) if changes.axes and (file.exclude or file.looks) else study
    )
    excludable = {axis: [*labels[axis], *full.labels(axis)] for axis in full.axes}
    check_looks(source, file.looks, excludable)
    return replace(
        study,
        exclusions=axis_reading.read_exclusions(source, file.exclude, excludable),
        specs=check_specs(source, file, labels, file.model_fields_set, study.series),
    )


def _read_fixed(source: Source, file: _File, changes: _Quick) -> dict[str, Given]:
    fields = [(key, (key,), getattr(file, key)) for key in FIELDS if key in file.model_fields_set]
    fixed = read_values(source, [*fields, *flatten(file.set, ("set",))])
    return fixed | read_values(source, flatten(changes.set, ("quick", "set")))


def read_limits(source: Source, timeout: object, memory: object) -> Limits:
    with source.blaming(("timeout",)):
        seconds = seconds_of("timeout", timeout)
    with source.blaming(("memory",)):
        return Limits(seconds, None if memory is None else bytes_of("memory", memory))


def _read_axes(study: Study, file: _File, changes: _Quick, repeats: int) -> Axes:
    source = study.source
    written = axis_reading.written_axes(source, file.axes, ("axes",))
    for axis, smaller in axis_reading.written_axes(source, changes.axes, ("quick", "axes")).items():
        if axis not in written:
            raise source.error(smaller.path, unknown("axis", axis, written))
        written[axis] = smaller
    ablated = list(ablation_cases(study.ablation, study.presets)) if study.ablation else []

    points = axis_reading.count_points(written, file.together) * max(len(ablated), 1)
    runs = points * repeats * (study.search.most_probes if study.search else 1)
    if runs > MAX_RUNS:
        count = f"{runs:,}" if runs < 10**18 else "over 1e18"
        raise source.error((), f"the study has {count} runs; the limit is {MAX_RUNS:,}")

    axes = axis_reading.read_axes(source, written)
    if ablated and ABLATION in axes:
        raise source.error(written[ABLATION].path, "[ablation] already makes an axis of this name")
    extra = {ABLATION: ablated} if ablated else {}
    axis_reading.refuse_overlaps(source, extra | axes, study.fixed)
    axes = axis_reading.join_axes(source, axes, file.together)
    axis_reading.refuse_repeats(source, axes, written)
    if study.search:
        cases = [case.sets for each in axes.values() for case in each]
        for sets in (study.fixed, *cases):
            if given := sets.get(study.search.vary):
                raise source.error(given.path, f"the search varies {study.search.vary} itself")
    return extra | axes
