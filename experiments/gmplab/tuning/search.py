"""One search, from its first trial to its preset.

The store is its only state. To resume, it starts over: the sampler proposes the same mixes, and
finds their runs already made.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from gmplab_analysis.errors import LabError
from gmplab_analysis.measures import objectives as scoring
from gmplab_analysis.output.terminal import note
from gmplab_analysis.records.results import Cell

from ..host.disturbance import FOREIGN_LOAD
from ..host.installation import command_name
from ..store.store import write_store
from ..sweep.engine import Options, run_study
from .fairness import Fairness
from .sampler import Sampler
from .setup import Setup
from .space import Mix, Space, changes_of
from .studies import BASELINE, CASE, Preset, search_study
from .trial import Trial, front
from .trial_runs import TrialRuns

# The changes that are left out of the best trial may together be worth this share of its score.
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class SearchResult:
    name: str
    space: Space
    trials: Sequence[Trial]
    # How many of them the sampler proposed. The others simplify the best of those.
    proposed: int
    # None if no trial could win.
    chosen: Trial | None
    # The policies by whose design its preset lets Gs wait.
    waivers: Sequence[str]

    @property
    def preset(self) -> Preset:
        assert self.chosen
        return _preset(self.space, self.chosen.mix)


def search(setup: Setup, name: str, folder: Path, options: Options) -> SearchResult:
    with write_store(folder) as store:
        found = _Search(setup, name, TrialRuns(setup, store, options)).run()
    # All of the trials as one study, for `export` and `plot`. It has no run left to make.
    ran = (trial for trial in found.trials if trial.status != "refused")
    whole = search_study(setup.tuning, {it.number: _preset(found.space, it.mix) for it in ran})
    run_study(whole, folder, Options(options.jobs))
    return found


def _preset(space: Space, mix: Mix) -> Preset:
    return {"base": space.preset, **changes_of(mix)}


class _Search:
    def __init__(self, setup: Setup, name: str, trial_runs: TrialRuns) -> None:
        self._tuning, self._written = setup.tuning, setup.tuning.written
        self._name, self._space, self._trial_runs = name, setup.spaces[name], trial_runs
        self._objectives: Sequence[str] = self._written.objectives
        self._fairness = Fairness(self._tuning, self._space.preset) if self._written.check else None
        self._trials: list[Trial] = []
        self._checked: set[int] = set()

    def run(self) -> SearchResult:
        self._require_sound_baseline(self._trial_runs.run({})[BASELINE])
        sampler = Sampler(self._space, self._objectives, self._written.seed)
        while left := min(self._written.batch, self._written.trials - len(self._trials)):
            if not (mixes := [*islice(iter(sampler.ask, None), left)]):
                break
            for trial in self._try(mixes):
                sampler.tell(trial)
        proposed = len(self._trials)
        # It is on the front, so it has been checked.
        best = min(self._front(), key=lambda trial: trial.score(self._objectives))
        chosen = self._simplified(best) if best.status == "ok" else None
        waivers = self._fairness.waivers if self._fairness else []
        return SearchResult(self._name, self._space, self._trials, proposed, chosen, waivers)

    def _simplified(self, best: Trial) -> Trial:
        """Undoes each change of `best` that gains nothing, since it may cost on other workloads."""
        lowest = best.score(self._objectives)
        for dimension in reversed([*best.mix]):
            if best.mix.get(dimension, dimension.start) == dimension.start:
                continue
            mix = self._space.completed({**best.mix, dimension: dimension.start})
            known = [trial for trial in self._trials if trial.mix == mix]
            (trial,) = known or self._try([mix])
            if trial.score(self._objectives) <= lowest + math.log1p(NEGLIGIBLE):
                self._trials[trial.number - 1] = trial = self._after_check(trial)
                best = trial if trial.status == "ok" else best
                lowest = min(lowest, best.score(self._objectives))
        return best

    def _try(self, mixes: Sequence[Mix]) -> Iterator[Trial]:
        numbered = dict(enumerate(mixes, len(self._trials) + 1))
        presets = {number: _preset(self._space, mix) for number, mix in numbered.items()}
        refusals = {number: self._trial_runs.refusal(preset) for number, preset in presets.items()}
        cells = self._trial_runs.run(
            {n: preset for n, preset in presets.items() if not refusals[n]}
        )
        for number, mix in numbered.items():
            if refusal := refusals[number]:
                trial = Trial(number, mix, "refused", refusal)
            else:
                trial = self._scored(
                    number, mix, [*zip(cells[number], cells[BASELINE], strict=True)]
                )
            if trial in front([*self._front(), trial], self._objectives):
                trial = self._after_check(trial)
            self._trials.append(trial)
            note(self._describe(trial))
            yield trial

    def _scored(self, number: int, mix: Mix, pairs: Sequence[scoring.Pair]) -> Trial:
        for cell, baseline in pairs:
            if fault := scoring.fault(cell, baseline, self._objectives):
                return Trial(number, mix, "failed", f"{cell.axes[CASE]}: {fault}")
        means = {name: scoring.mean_ratio(name, pairs).estimate for name in self._objectives}
        ratios = {name: mean.value for name, mean in means.items() if mean}
        worst, name, cell = max(scoring.losses(self._objectives, pairs), key=lambda each: each[0])
        if self._tuning.max_loss is not None and worst > 1 + self._tuning.max_loss:
            cause = f"{cell.axes[CASE]}: {name} is {worst - 1:.1%} worse"
            return Trial(number, mix, "over_max_loss", cause, ratios, worst)
        return Trial(number, mix, "ok", "", ratios, worst)

    def _after_check(self, trial: Trial) -> Trial:
        if not self._fairness or trial.status != "ok" or trial.number in self._checked:
            return trial
        self._checked.add(trial.number)
        objection = self._fairness.objection(changes_of(trial.mix))
        return replace(trial, status="failed_check", cause=objection) if objection else trial

    def _front(self) -> list[Trial]:
        return front(self._trials, self._objectives)

    def _require_sound_baseline(self, cells: Sequence[Cell]) -> None:
        source, baseline = self._tuning.source, self._tuning.baseline
        for case, cell in zip(self._tuning.workloads, cells, strict=True):
            # Natively it runs again with each batch, and a mishap then fails only that batch.
            first = {run["seed"]: run for run in reversed(cell.records)}
            cell = replace(cell, records=[*first.values()])
            path = case.sets["workload"].path
            if cell.failures:
                raise LabError(
                    f"{baseline} fails on {case.label}: {scoring.fault(cell, cell, ())}\n"
                    f"Once that is mended, add --retry to `{command_name()} tune`"
                )
            if fault := scoring.fault(cell, cell, self._objectives, excused=[FOREIGN_LOAD]):
                message = f"{baseline} is no baseline on {case.label}: {fault}; change the workload"
                raise source.error(path, message)
            if not any(scoring.measure_of(name, cell) for name in self._objectives):
                message = f"{case.label} has no {' or '.join(self._objectives)} to tune"
                raise source.error(path, f"{message}; the objective 'time' suits any workload")
        for name in self._objectives:
            if not any(scoring.measure_of(name, cell) for cell in cells):
                raise source.error(("objectives",), f"none of the workloads has a {name} to tune")

    def _describe(self, trial: Trial) -> str:
        ratios = ", ".join(f"{name} {ratio:.3f}×" for name, ratio in trial.ratios.items())
        cause = trial.cause and f"{trial.status}: {trial.cause.splitlines()[0]}"
        return f"{self._name}, trial {trial.number}: {'; '.join(filter(None, [ratios, cause]))}"
