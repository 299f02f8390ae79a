"""Where trials run: an ordinary store, in which each batch is a small study beside the baseline."""

from collections.abc import Mapping
from dataclasses import replace

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.records.results import Cell

from ..runners.client import RefusedError
from ..store.reading import collect
from ..store.store import Store
from ..sweep.engine import Options, prepare, schedules_for
from ..sweep.site import ThisHost
from .setup import Setup
from .studies import BASELINE, TRIAL, Preset, search_study


class TrialRuns:
    def __init__(self, setup: Setup, store: Store, options: Options) -> None:
        self._tuning, self._store, self._options = setup.tuning, store, options
        self._site = ThisHost(setup.runners, options.jobs)
        (runner,) = setup.runners.names
        build = setup.runners.build(runner)
        for origin in store.origins():
            if origin.build != build or origin.host_kind not in ("", self._site.host_kind):
                raise BadInputError(
                    "the folder holds a search by another build or kind of host, whose scores"
                    " would not compare with new ones; choose another --out"
                )
        points = prepare(search_study(self._tuning, {}), self._site).points
        self._requests = [point.request for point in points]

    def refusal(self, preset: Preset) -> str | None:
        """Why the runner refuses `preset` for one of the workloads. None if it does not."""
        changes = {key: value for key, value in preset.items() if key != "base"}
        requests = [
            replace(each, policy=str(preset["base"]), settings={**changes, **each.settings})
            for each in self._requests
        ]
        try:
            self._site.resolver.resolve(requests)
        except RefusedError as refusal:
            return str(refusal)
        return None

    def run(self, trials: Mapping[int, Preset]) -> dict[int, list[Cell]]:
        """Makes the runs that the store lacks. Gives each trial's workloads, and the baseline's."""
        planned = prepare(search_study(self._tuning, trials), self._site)
        (schedule,) = schedules_for(planned, self._store, self._options)
        self._store.begin(planned.study, planned.points, self._site.resolver.plugins)
        while tasks := schedule.next_round(self._site.native_hosts()):
            schedule.save()
            for task, record in self._site.execute(tasks):
                schedule.commit(task, record)
        schedule.save()
        ids = {point.id for point in planned.points}
        cells = collect(self._store, planned.study, brief=True, points=ids).cells
        return {n: [cell for cell in cells if cell.axes[TRIAL] == n] for n in (BASELINE, *trials)}
