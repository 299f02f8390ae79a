"""From one preset to another, a step at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from gmplab_analysis.design.axes import ABLATION, Ablation, Case, Given, Mode, Step
from gmplab_analysis.design.source import Section, Source, flatten
from gmplab_analysis.errors import unknown
from gmplab_analysis.values import Value, as_list

from .model import Preset

Settings = Mapping[str, Value]


class WrittenAblation(Section):
    start: Annotated[str, Field(alias="from")]
    end: Annotated[str, Field(alias="to")]
    modes: Annotated[list[Mode], Field(min_length=1)] = ["add", "leave-out"]  # noqa: RUF012
    steps: Any = None


def read_ablation(
    source: Source, written: WrittenAblation, steps: Sequence[Step] | None
) -> Ablation:
    if written.start == written.end:
        raise source.error((ABLATION, "to"), "an ablation needs two different presets")
    start, end = Given(written.start, (ABLATION, "from")), Given(written.end, (ABLATION, "to"))
    wanted = {} if written.steps is None else _wanted_steps(source, written.steps)
    return Ablation(start, end, written.modes, wanted, steps)


def _wanted_steps(source: Source, steps: object) -> dict[str, list[Given]]:
    at = (ABLATION, "steps")
    if isinstance(steps, list) and all(isinstance(key, str) for key in steps):
        steps = {key: key for key in steps}
    forms = 'steps is a list of settings, or names them: { stealing = ["steal", "spin"] }'
    if not isinstance(steps, dict) or not steps:
        raise source.error(at, forms)
    wanted = {}
    for name, path, value in flatten(steps, at):
        keys = as_list(value)
        if not keys or not all(isinstance(key, str) for key in keys):
            raise source.error(path, forms)
        wanted[name] = [Given(key, path) for key in keys]
    return wanted


def find_steps(
    source: Source, ablation: Ablation, before: Settings, after: Settings, kinds: set[str]
) -> list[Step]:
    """Finds the steps from the two ends' settings. A policy and its parameters change together."""
    differing = sorted(key for key in {*before, *after} if before.get(key) != after.get(key))
    swapped = kinds.intersection(differing)
    moves = {key: [key] for key in differing if key.partition(".")[0] not in swapped}
    for kind in swapped:
        moves[kind] = [key for key in sorted({*before, *after}) if key.partition(".")[0] == kind]
    if not moves:
        raise source.error((ABLATION,), "the two ends of the ablation have the same settings")

    steps = []
    for name, leads in (ablation.wanted or {key: [Given(key)] for key in sorted(moves)}).items():
        keys = []
        for lead in leads:
            if lead.value not in moves:
                problem = unknown("difference between the two ends", lead.value, sorted(moves))
                raise source.error(lead.path, problem)
            keys += moves[str(lead.value)]
        steps.append(Step(name, _only(before, keys), _only(after, keys)))
    return steps


def _only(settings: Settings, keys: Sequence[str]) -> dict[str, Value]:
    return {key: settings[key] for key in keys if key in settings}


def ablation_cases(ablation: Ablation, presets: Mapping[str, Preset]) -> Iterator[Case]:
    start, end, steps = ablation.start, ablation.end, ablation.steps or []

    def moved(origin: Given, changes: Sequence[Step]) -> dict[str, Given]:
        """One end, with these steps as the other end has them."""
        preset = presets.get(str(origin.value), Preset(origin))
        sets = {"policy": preset.base, **preset.settings}
        for step in changes:
            old, new = (step.before, step.after) if origin is start else (step.after, step.before)
            sets = {key: given for key, given in sets.items() if key not in old}
            sets |= {key: Given(value, (ABLATION, "steps")) for key, value in new.items()}
        return sets

    yield Case(start.value, {"policy": start}, "from")
    for step in steps if "add" in ablation.modes else ():
        yield Case(f"{start.value} + {step.name}", moved(start, [step]), "add", step.name)
    for count, step in enumerate(steps if "cumulative" in ablation.modes else (), 1):
        yield Case(f"up to {step.name}", moved(start, steps[:count]), "cumulative", step.name)
    for step in steps if "leave-out" in ablation.modes else ():
        yield Case(f"{end.value} - {step.name}", moved(end, [step]), "leave-out", step.name)
    yield Case(end.value, {"policy": end}, "to")
