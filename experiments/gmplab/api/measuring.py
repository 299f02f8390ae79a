"""`gmplab.run`, `gmplab.compare` and `gmplab.sweep`, which do what the commands of those names do.

As there, what is heavy to import is imported only by the functions that need it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.terminal import note

from ..host.installation import find_study
from ..runners.single_run import require_success, run_once
from .arguments import FileName, path_of, paths_of, plain, request_of, text_of, whole_number
from .errors import with_plain_errors

if TYPE_CHECKING:
    from gmplab_analysis.design.source import Source

    from .record import Record
    from .sweep_results import Results

# What messages and the report call a study that was given as a dict. Like the name of a file in
# the current folder, it makes the study's file names relative to that folder.
_NAME_OF_A_DICT = "study"


@with_plain_errors
def run(
    workload: str,
    *,
    policy: str = "gmp",
    procs: int | None = None,
    machine: FileName = "native",
    seed: int = 1,
    settings: Mapping[str, Any] | None = None,
    plugins: FileName | Iterable[FileName] = (),
    trace: FileName | None = None,
    check: bool = True,
) -> Record:
    """Runs a workload once, and returns its record.

    A run that fails raises LabError. With `check=False` its record is returned instead.
    """
    from .record import Record

    request = request_of(workload, policy, machine, procs, settings)
    if trace is not None:
        file = str(path_of("trace", trace).absolute())
        request = replace(request, settings={**request.settings, "trace.file": file})
    record, _ = run_once(request, whole_number("seed", seed), paths_of("plugins", plugins))
    if check:
        require_success(record)
    return Record(record)


@with_plain_errors
def compare(
    workload: str,
    *,
    policy: str | Iterable[str] = ("gmp", "gm", "global", "numa"),
    procs: int | None = None,
    machine: FileName = "native",
    seed: int = 1,
    settings: Mapping[str, Any] | None = None,
    plugins: FileName | Iterable[FileName] = (),
    repeats: int = 7,
    measure: str | None = None,
    timeout: str = "5min",
    jobs: int | None = None,
) -> Results:
    """Runs a workload under several presets, of which the first is the baseline. Stores nothing."""
    from gmplab_analysis.measures.measure import Measure

    from ..sweep.compare import measure_without_store, study_of_presets
    from .sweep_results import Results

    request = request_of(workload, "", machine, procs, settings)
    first = whole_number("seed", seed)
    seeds = range(first, first + whole_number("repeats", repeats))
    chosen = None if measure is None else Measure.parse(text_of("measure", measure))
    files = paths_of("plugins", plugins)
    study = study_of_presets(request, _presets_of(policy), seeds, timeout, files)
    found = measure_without_store(study, _jobs_of(jobs))
    if chosen:
        chosen.check(found.records)
    return Results(found, measure=chosen)


@with_plain_errors
def sweep(
    study: FileName | Mapping[str, Any],
    out: FileName,
    *,
    quick: bool = False,
    jobs: int | None = None,
    retry: bool = False,
    retry_disturbed: bool = False,
    allow_mixed: bool = False,
    cluster: str | None = None,
    wait: str = "10min",
) -> Results:
    """Runs what the folder `out` still lacks of a study, and returns all of its results.

    `study` is a TOML file, a shipped study's name, or a dict with the keys of such a file.
    After an interruption, the same call resumes.
    """
    from ..study.values import seconds_of
    from ..sweep.engine import Options, run_study, study_to_sweep
    from .reading import results

    folder = path_of("out", out)
    options = Options(
        jobs=_jobs_of(jobs),
        retry=retry,
        retry_disturbed=retry_disturbed,
        allow_mixed=allow_mixed,
        cluster=cluster,
        wait_seconds=seconds_of("--wait", wait),
    )
    source = _source_of(study)
    try:
        with _quoting_the_line(source):
            parsed = study_to_sweep(source, quick=quick)
            done = run_study(parsed, folder, options)
    except KeyboardInterrupt:
        note(f"Interrupted. The runs that have ended are in {folder}, and the same call resumes.")
        raise
    note(f"{folder}: {done.tally()}")
    for remark in done.remarks(parsed):
        note(remark)
    if done.failed:
        note(f"warning: {done.failure()}")
    return results(folder)


def _presets_of(policy: str | Iterable[str]) -> list[str]:
    names = policy.split(",") if isinstance(policy, str) else policy
    if not isinstance(names, Iterable) or isinstance(names, set) or not (listed := list(names)):
        raise BadInputError(f"policy is {policy!r}; it must be a list of presets, baseline first")
    return [text_of("a preset", name).strip() for name in listed]


def _jobs_of(jobs: int | None) -> int | None:
    return None if jobs is None else whole_number("jobs", jobs)


def _source_of(study: FileName | Mapping[str, Any]) -> Source:
    """A dict is written as TOML, so that it is checked, stored and reported as a file is."""
    from gmplab_analysis.design.source import Source

    from ..study.toml_file import read_source, toml_document

    if isinstance(study, Mapping):
        return Source(_NAME_OF_A_DICT, toml_document(plain(study, "study")))
    return read_source(find_study(path_of("study", study)), "study")


@contextmanager
def _quoting_the_line(source: Source) -> Iterator[None]:
    """Whoever gave a dict has not seen the text to which a message's line number refers."""
    try:
        yield
    except BadInputError as error:
        place = re.match(rf"{_NAME_OF_A_DICT}:(\d+): ", str(error))
        if place and source.name == _NAME_OF_A_DICT:
            line = source.text.split("\n")[int(place[1]) - 1]
            error.add_note(f"Line {place[1]} of the study as TOML is: {line}")
        raise
