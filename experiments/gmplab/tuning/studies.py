"""The studies behind a tuning. They have a text like any other, so their stores stand alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gmplab_analysis.design.axes import Case
from gmplab_analysis.design.source import Source
from gmplab_analysis.values import Value

from ..study.file import parse_study
from ..study.model import Study
from ..study.toml_file import toml_key, toml_value
from .file import TuningFile

CASE = "case"
TRIAL = "trial"
# The baseline's label on the axis of trials.
BASELINE = 0

# A `base` and the changes to it, as under a study's [presets.NAME].
Preset = Mapping[str, Value]


def search_study(tuning: TuningFile, trials: Mapping[int, Preset]) -> Study:
    presets = {f"{TRIAL} {number}": preset for number, preset in trials.items()}
    policies = zip([BASELINE, *trials], [tuning.baseline, *presets], strict=True)
    axis = [{"name": number, "policy": name} for number, name in policies]
    figure = {"name": "trials", "x": TRIAL, "series": CASE, "y": "cpu_ns / ops", "notes": False}
    keys = {"series": TRIAL, f"axes.{TRIAL}": axis, "figure": [figure]}
    return _study(tuning, "search", tuning.workloads, tuning.seeds, keys, presets)


def study_of_test(tuning: TuningFile, presets: Mapping[str, Preset]) -> Study:
    """The tuned preset comes last. The tables make each other series a baseline of it."""
    series = [*dict.fromkeys([tuning.baseline, tuning.written.base, *reversed([*presets])])]
    tables = [
        {"name": f"against-{place}", "baseline": name} for place, name in enumerate(series[:-1], 1)
    ]
    figure = {"name": "ratios", "kind": "ratios"}
    keys = {"axes.policy": series, "figure": [figure], "table": tables}
    return _study(tuning, "test", tuning.cases, tuning.test_seeds, keys, presets)


def preset_table(name: str, preset: Preset) -> str:
    lines = [f"{toml_key(key)} = {toml_value(value)}\n" for key, value in preset.items()]
    return "".join([f"[presets.{toml_key(name)}]\n", *lines])


def _study(
    tuning: TuningFile,
    part: str,
    cases: Sequence[Case],
    seeds: range,
    own: Mapping[str, object],
    presets: Mapping[str, Preset],
) -> Study:
    written = tuning.written
    keys = {
        "title": f"{written.title or f'Tuning {written.base}'}: the {part}",
        "description": written.description,
        "seed": seeds.start,
        "repeats": len(seeds),
        "timeout": written.timeout,
        "memory": written.memory,
        "plugins": written.plugins,
        f"axes.{CASE}": [
            {"name": case.label, **{key: given.value for key, given in case.sets.items()}}
            for case in cases
        ],
        **own,
    }
    head = "".join(f"{key} = {toml_value(it)}\n" for key, it in keys.items() if it is not None)
    text = "\n".join([head, *(preset_table(*each) for each in presets.items())])
    # In the tuning file's folder, since the names of files are relative to that.
    path = Path(tuning.source.name)
    return parse_study(Source(str(path.with_name(f"{path.stem} ({part})")), text))
