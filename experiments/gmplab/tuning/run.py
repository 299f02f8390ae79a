"""A tuning from start to end: the searches, the test of what they chose, and the presets' files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gmplab_analysis.errors import BadInputError, LabError
from gmplab_analysis.figures.drawing import style
from gmplab_analysis.measures import caveats
from gmplab_analysis.output.files import Outputs, begins_with
from gmplab_analysis.records.results import Results
from gmplab_analysis.values import show_label

from ..store.reading import read_results
from ..study.model import FIELDS
from ..sweep.engine import Options, run_study
from .file import TuningFile
from .presets import FILES, write_presets
from .search import SearchResult, search
from .setup import Setup
from .studies import study_of_test

# The subfolders, each an ordinary sweep's.
_SEARCHES = ("search", "search-baseline")
_TEST = "test"

_RESULTS = (*FILES, "summary.md", "summary.csv", "trials.csv", *style.file_names("search"))


@dataclass(frozen=True)
class TunedPresets:
    tuning: TuningFile
    # The search from the base and then, with tune_baseline, the one from the baseline.
    searches: Sequence[SearchResult]
    test: Results


def run_tuning(setup: Setup, folder: Path, options: Options) -> TunedPresets:
    tuning = setup.tuning
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _SEARCHES[0]).is_dir():
        raise BadInputError(f"{folder} holds files that tune may replace; choose another --out")
    tuning_outputs(folder).require_free(_RESULTS)
    searches = []
    for name, part in zip(setup.spaces, _SEARCHES, strict=False):
        searches.append(found := search(setup, name, folder / part, options))
        if not found.chosen:
            # The results of an earlier search would pass for this one's.
            tuning_outputs(folder).remove_others()
            raise LabError(_why_none(found))
    presets = {found.name: found.preset for found in searches}
    run_study(study_of_test(tuning, presets), folder / _TEST, options)
    (test,) = read_results(folder / _TEST, brief=True)
    with tuning_outputs(folder) as outputs:
        write_presets(outputs, presets, _provenance(tuning, test))
    return TunedPresets(tuning, searches, test)


def tuning_outputs(folder: Path) -> Outputs:
    tuned_before = begins_with(folder / "trials.csv", "preset,trial,status,")
    return Outputs(folder, "tune", inherited=_RESULTS if tuned_before else ())


def _why_none(found: SearchResult) -> str:
    statuses = Counter(trial.status for trial in found.trials)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    return f"no trial for {found.name} can be chosen ({counts}); the cause of each is above"


def _provenance(tuning: TuningFile, test: Results) -> str:
    first, *others = (case.sets for case in tuning.cases)
    conditions = [
        f"{key}={show_label(given.value)}"
        for key, given in first.items()
        if key not in FIELDS
        and not key.startswith("workload.")
        and all(sets.get(key) == given for sets in others)
    ]
    apart = f" Its runs also had {' '.join(conditions)}." if conditions else ""
    return (
        f"Tuned for {' and '.join(tuning.written.objectives)} by {Path(tuning.source.name).name}."
        f" {caveats.origin(test.cells)}.{apart}"
    )
