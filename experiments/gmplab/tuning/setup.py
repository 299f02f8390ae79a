"""Checks a tuning file against the runner before anything runs, and makes its spaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gmplab_analysis.design.axes import Case, Given
from gmplab_analysis.errors import unknown
from gmplab_analysis.values import show_label

from ..host.processes import Limits
from ..runners.client import Runners
from ..study.model import Study
from ..study.points import Point, plan, runners_needed
from ..sweep.engine import runners_for
from .file import TuningFile
from .space import Registry, Space, condition
from .studies import CASE


@dataclass(frozen=True)
class Setup:
    tuning: TuningFile
    runners: Runners
    # By the name of the preset that each search is to make. The baseline's comes last.
    spaces: dict[str, Space]


def set_up(tuning: TuningFile) -> Setup:
    written, source = tuning.written, tuning.source
    presets = {tuning.baseline: "baseline", written.base: "base"}
    series = [Case(name, {"policy": Given(name, (key,))}) for name, key in presets.items()]
    study = Study(
        fixed={},
        axes={CASE: tuning.cases, "policy": series},
        seeds=tuning.seeds,
        limits=Limits(),
        plugins=[Path(source.name).parent / name for name in written.plugins],
        source=source,
    )
    if len(runners_needed(study)) > 1:
        raise source.error(("workloads",), "native and simulated workloads cannot share a search")
    runners = runners_for(study)
    registry = Registry(tuning, runners.catalogue(runners.names[0]))
    for name, key in presets.items():
        if name not in registry.presets:
            raise source.error((key,), unknown("preset", name, registry.presets))
    points = plan(study, runners)
    under = {name: [each for each in points if each.axes["policy"] == name] for name in presets}
    _require_distinct(tuning, under[tuning.baseline])
    _require_like_conditions(tuning, under[tuning.baseline], under[written.base])

    spaces = [(written.name, registry.space())]
    if written.tune_baseline:
        spaces.append((tuning.tuned_baseline, registry.baseline_space()))
    taken = [*registry.presets]
    for name, _ in spaces:
        if name in taken:
            raise source.error(("name",), f"there is already a preset named '{name}'")
        taken.append(name)
    return Setup(tuning, runners, dict(spaces))


def _require_distinct(tuning: TuningFile, points: Sequence[Point]) -> None:
    """Refuses a workload that is given twice: it would count double, or not really be held out."""
    for place, (case, point) in enumerate(zip(tuning.cases, points, strict=True)):
        for same in (each for each in points[:place] if each.resolved == point.resolved):
            message = f"'{case.label}' is the same as '{same.axes[CASE]}'"
            raise tuning.source.error(case.sets["workload"].path, message)


def _require_like_conditions(
    tuning: TuningFile, baselines: Sequence[Point], bases: Sequence[Point]
) -> None:
    for pair in zip(baselines, bases, strict=True):
        theirs, ours = (point.resolved["settings"] for point in pair)
        for key in (key for key in ours if condition(key) and ours[key] != theirs.get(key)):
            raise tuning.source.error(
                ("base",),
                f"{tuning.written.base} and {tuning.baseline} differ in {condition(key)};"
                f' give it to both under [set], as in: "{key}" = "{show_label(ours[key])}"',
            )
