"""For the commands that measure again each time, such as `demo`, `reproduce` and `review`.

They delete nothing. The runs that a folder holds are superseded, as those that `--retry` repeats
are, and `export --all` still prints them.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.terminal import note

from ..host.installation import command_name
from ..store.database import FILE_NAME
from ..store.store import Store, read_store, write_store
from ..study.model import Study
from .engine import (
    Options,
    SweepPlan,
    difference,
    prepare,
    refuse_to_displace_full_size,
    runners_for,
    schedules_for,
)
from .site import ThisHost


def stored_study(folder: Path) -> Study | None:
    if not (folder / FILE_NAME).exists():
        return None
    with read_store(folder) as store:
        return store.study()


def require_room(folder: Path, studies: Mapping[str, Study]) -> None:
    """Refuses if sweeping and plotting would displace other work. Keys are subfolders, or ""."""
    from gmplab_analysis.report.plot import require_room_to_plot

    # `plot` would draw a sweep in the folder itself, and not those in its subfolders.
    for name in {"", *studies}:
        stored, study = stored_study(folder / name), studies.get(name)
        if stored is None:
            continue
        if study is None or not _is_a_version_of(stored, study):
            raise BadInputError(
                f"{folder / name} holds the runs of another study, {stored.source.name};"
                " choose another --out"
            )
        refuse_to_displace_full_size(stored, study, folder / name)
    require_room_to_plot(folder, studies)


def _is_a_version_of(stored: Study, study: Study) -> bool:
    """An upgrade may change a shipped study's text, and a move its path."""
    return stored.source.name == study.source.name or stored.source.text == study.source.text


def start_over(studies: Mapping[Path, Study]) -> None:
    """Supersedes the runs in each folder, so that the next sweep makes them all again.

    They are one measurement. If that was interrupted, and nothing has changed, it goes on instead.
    """
    sites = {folder: ThisHost(runners_for(study), None) for folder, study in studies.items()}
    plans = {folder: prepare(study, sites[folder]) for folder, study in studies.items()}
    with ExitStack() as stack:
        stores = {folder: stack.enter_context(write_store(folder)) for folder in studies}
        left = [_runs_left(plans[folder], stores[folder], sites[folder]) for folder in studies]
        if None not in left and any(left):
            note("Going on with the measurement that was interrupted")
            return
        for folder, store in stores.items():
            if count := store.supersede_all():
                note(
                    f"Measuring again. The {count:,} earlier runs are kept:"
                    f" {command_name()} export {folder} --all"
                )
            # Now, so that an interruption leaves the later studies unfinished too.
            store.begin(plans[folder].study, plans[folder].points, sites[folder].resolver.plugins)


def _runs_left(planned: SweepPlan, store: Store, site: ThisHost) -> int | None:
    """How many runs remain. None if the store has another study, build or kind of host."""
    if not store.has_in_force(planned.study, planned.points, site.resolver.plugins):
        return None
    schedules = schedules_for(planned, store, Options())
    if any(difference(store, site, schedule) for schedule in schedules):
        return None
    return sum(len(schedule.known_tasks(site.native_hosts())) for schedule in schedules)
