"""A sweep from start to end: check everything, refuse to mix, then run round after round."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gmplab_analysis.design.source import Source
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.files import Outputs
from gmplab_analysis.output.terminal import note
from gmplab_analysis.records.results import Results

from ..host.installation import NATIVE, SIMULATED
from ..plugins.source import Plugin, read_plugin
from ..runners.client import Runners, plugin_label
from ..store.database import FILE_NAME
from ..store.gc_pause import gc_paused
from ..store.reading import collect
from ..store.store import EndedRun, Store, read_store, write_store
from ..study.file import parse_study
from ..study.model import Study
from ..study.points import Point, plan, runners_needed, with_steps
from .measure_check import MeasureCheck
from .progress import Meter
from .schedule import Schedule
from .site import Site, ThisHost
from .task import Task


@dataclass(frozen=True)
class Options:
    # Simulated runs at once on this host. By default, one for each CPU.
    jobs: int | None = None
    retry: bool = False
    retry_disturbed: bool = False
    allow_mixed: bool = False
    # The address of a Dask scheduler, and how long it may be without a worker.
    cluster: str | None = None
    wait_seconds: float = 600

    def __post_init__(self) -> None:
        if self.cluster is not None and self.jobs:
            raise BadInputError("--jobs is for this host; a worker runs as many as it has threads")

    def asks_again_for(self, run: EndedRun) -> bool:
        return (self.retry and run.status != "ok") or (self.retry_disturbed and run.disturbed)


@dataclass(frozen=True)
class SweepSummary:
    statuses: Counter[str]
    new: int
    # Kept, but not part of the study as it is now.
    unplanned: int
    # Points whose interval is still too wide at the most repeats.
    too_wide: int
    # Runs that still had the flag foreign_load at their last attempt.
    disturbed: int

    @property
    def failed(self) -> int:
        return self.statuses.total() - self.statuses["ok"]

    def tally(self) -> str:
        """For example "38 ok, 2 timeout (10 new)"."""
        counts = ", ".join(f"{count} {status}" for status, count in self.statuses.most_common())
        return f"{counts} ({self.new} new)"

    def remarks(self, study: Study) -> Iterator[str]:
        if self.unplanned:
            yield f"Earlier runs that are kept but not used: {self.unplanned}; see `export --all`"
        if self.too_wide:
            most = len(study.seeds)
            yield f"Points whose interval is still too wide after {most} repeats: {self.too_wide}"
        if self.disturbed:
            yield f"Runs that other programs disturbed: {self.disturbed}; see --retry-disturbed"

    def failure(self) -> str:
        return f"{self.failed} of {self.statuses.total()} runs failed; see --retry"


@dataclass(frozen=True)
class SweepPlan:
    study: Study
    points: list[Point]


def study_to_sweep(source: Source, *, quick: bool) -> Study:
    """Refuses `quick` if the study has no such size, rather than run the full one."""
    study = parse_study(source, quick=quick)
    if quick and not study.quick:
        raise source.error((), "--quick needs a [quick] table, and this study has none")
    return study


@gc_paused()
def prepare(study: Study, site: Site | None = None, store: Store | None = None) -> SweepPlan:
    """Checks the study and lists its points. Those that `store` knows are not resolved again."""
    resolver = site.resolver if site else runners_for(study)
    study = with_steps(study, resolver)
    _warn_of_overridden_presets(study)
    return SweepPlan(study, plan(study, resolver, store.known() if store else None))


def _warn_of_overridden_presets(study: Study) -> None:
    """Warns where [set] overrides a preset's setting, since the series' name then misleads."""
    for name, preset in study.presets.items():
        for key, own in preset.settings.items():
            if study.fixed.get(key, own).value != own.value:
                message = f"[set] overrides {key} for all points, those of the preset {name} too"
                note(f"warning: {study.source.error(own.path, message)}")


def run_study(study: Study, folder: Path, options: Options | None = None) -> SweepSummary:
    options = options or Options()
    with ExitStack() as stack:
        # A bad study leaves no new folder behind.
        resumed = (folder / FILE_NAME).exists()
        store = stack.enter_context(write_store(folder)) if resumed else None
        if study.quick and store and (stored := store.study()):
            refuse_to_displace_full_size(stored, study, folder)
        site = stack.enter_context(open_site(study, options, store))
        planned = prepare(study, site, store)
        store = store or stack.enter_context(write_store(folder))

        schedules = schedules_for(planned, store, options)
        for schedule in schedules:
            if difference(store, site, schedule) and schedule.known_tasks(site.native_hosts()):
                refuse_to_mix(store, site, schedule, options)
            if schedule.cut_by_a_pause:
                note(
                    f"Repeating the {schedule.cut_by_a_pause:,} native runs of interrupted blocks,"
                    " since the host may have drifted meanwhile"
                )
        _keep_sources(site.resolver.plugins, folder)
        store.begin(planned.study, planned.points, site.resolver.plugins)

        new, measures = 0, MeasureCheck(planned.study, planned.points)
        for schedule in schedules:
            # Only now can intervals be looked at, and they may ask for more runs.
            if tasks := schedule.next_round(site.native_hosts()):
                refuse_to_mix(store, site, schedule, options)
                new += _run(schedule, tasks, site, measures)
            elif unlike := difference(store, site, schedule):
                note(
                    f"warning: no {schedule.kind} run is left, but the folder holds {unlike}."
                    " To measure again, sweep into another folder."
                )
            schedule.save()

        runs = [run for schedule in schedules for _, run in schedule.runs()]
        return SweepSummary(
            statuses=Counter(run.status for run in runs),
            new=new,
            unplanned=store.count_runs() - len(runs),
            too_wide=sum(schedule.repeats.too_wide for schedule in schedules),
            disturbed=sum(run.disturbed for run in runs),
        )


def run_and_collect(study: Study, folder: Path, options: Options) -> Results:
    run_study(study, folder, options)
    with read_store(folder) as store:
        # Only the stored study has the steps of an ablation, and only a file's study is stored.
        return collect(store, (study.source.text and store.study()) or study)


def runners_for(study: Study) -> Runners:
    plugins = []
    for place, path in enumerate(study.plugins):
        with study.source.blaming(("plugins", place)):
            plugins.append(read_plugin(path))
    return Runners(runners_needed(study), study.folder, plugins)


@contextmanager
def open_site(study: Study, options: Options, store: Store | None) -> Iterator[Site]:
    runners = runners_for(study)
    if options.cluster is None:
        yield ThisHost(runners, options.jobs)
        return
    try:
        from .cluster import connect
    except ModuleNotFoundError as missing:
        advice = "install it with: pip install 'gmplab[cluster]'"
        raise BadInputError(f"--cluster needs Dask ({missing}); {advice}") from None
    kinds = [origin.host_kind for origin in store.origins()] if store else []
    with connect(options.cluster, runners, kinds, options.wait_seconds) as cluster:
        yield cluster


@gc_paused()
def schedules_for(planned: SweepPlan, store: Store, options: Options) -> list[Schedule]:
    """One schedule for the native points, then one for the simulated. The store is not changed."""
    blocks = store.blocks()
    schedules = []
    for simulated in (False, True):
        if points := [point for point in planned.points if point.simulated == simulated]:
            schedule = Schedule(planned.study, points, store, blocks)
            if options.retry or options.retry_disturbed:
                schedule.forget(options.asks_again_for)
            schedules.append(schedule)
    return schedules


def refuse_to_displace_full_size(stored: Study, study: Study, folder: Path) -> None:
    if study.quick and not stored.quick:
        raise BadInputError(
            f"{folder} holds runs of the full size, which quick ones must not displace;"
            " choose another --out"
        )


def refuse_to_mix(store: Store, site: Site, schedule: Schedule, options: Options) -> None:
    """Refuses to add runs to those of another build or host. Call it only if a run is left."""
    if not options.allow_mixed and (unlike := difference(store, site, schedule)):
        raise BadInputError(
            f"the folder holds {unlike}. Sweep into another folder, or add --allow-mixed,"
            " which the figures will then report"
        )


def difference(store: Store, site: Site, schedule: Schedule) -> str | None:
    """How the store's runs are unlike those that would be made now."""
    runner = SIMULATED if schedule.simulated else NATIVE
    build = site.resolver.build(runner)
    for origin in store.origins():
        if origin.simulated != schedule.simulated:
            continue
        if origin.build not in (build, ""):
            return f"runs of build {origin.build}, and {runner} is now build {build}"
        if not origin.simulated and origin.host_kind != site.host_kind:
            return f"native runs from [{origin.host_kind}], unlike [{site.host_kind}]"
    return None


def _keep_sources(plugins: Sequence[Plugin], folder: Path) -> None:
    if not plugins:
        return
    with Outputs(folder, "sweep") as outputs:
        for plugin in plugins:
            for name, content in plugin.files.items():
                outputs.write(f"plugins/{plugin_label(plugin)}/{name}", content)


def _run(schedule: Schedule, tasks: list[Task], site: Site, measures: MeasureCheck) -> int:
    """Runs these tasks and all later rounds. Returns the number of new runs."""
    with Meter(schedule.kind) as meter:
        while tasks:
            schedule.save()
            meter.expect(schedule.runs_left())
            for task, record in site.execute(tasks):
                schedule.commit(task, record)
                meter.advance(task, record)
                measures.see(task.point, record)
            tasks = schedule.next_round(site.native_hosts())
    return meter.done
