"""`review`: redraws an artifact's figures or repeats its runs, and says whether they agree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.text_table import abridge
from gmplab_analysis.records.origins import by_origin
from gmplab_analysis.records.results import Cell, Results

from ..store.reading import read_results
from ..study.file import read_study
from ..study.model import Study
from ..sweep.afresh import require_room, start_over
from ..sweep.engine import Options, run_study
from .drawing import draw
from .findings import Finding, Outcome, first_few
from .inputs import with_new_names
from .manifest import RESULTS, STUDY, Manifest, PackedSweep, read_manifest
from .same_figures import compare_figures
from .same_ratios import compare_ratios
from .same_records import SimulatedRuns, compare_records
from .software import this_software

# The facts of a record's environment that can explain a difference, as a reviewer would name them.
_FACTS = {
    "build": "The runner's build",
    "compiler": "The compiler",
    "flags": "The compiler's flags",
    "host_kind": "The kind of host",
}


def redraw(artifact: Path, out: Path) -> list[Finding]:
    manifest = _open(artifact, out)
    findings = list(_tampering(artifact, manifest))
    draw(artifact, out, manifest.style)
    finding = compare_figures(artifact / RESULTS, out)
    if finding.details:
        finding = replace(finding, details=[*finding.details, *_other_software(manifest)])
    return [*findings, finding]


def repeat(artifact: Path, out: Path, jobs: int | None) -> list[Finding]:
    """Measures again each time, as the reviewer may have mended a cause. Resumes if interrupted."""
    manifest = _open(artifact, out)
    findings = list(_tampering(artifact, manifest))
    studies = {
        sweep.subfolder: read_study(
            artifact / STUDY / sweep.subfolder / sweep.study_file, quick=sweep.quick
        )
        for sweep in manifest.sweeps
    }
    require_room(out, studies)
    start_over({out / subfolder: study for subfolder, study in studies.items()})
    for sweep in manifest.sweeps:
        run_study(studies[sweep.subfolder], out / sweep.subfolder, Options(jobs))
        for finding in _compare(manifest, sweep, artifact / RESULTS, out):
            prefix = f"{sweep.subfolder}: " if sweep.subfolder else ""
            findings.append(replace(finding, summary=prefix + finding.summary))
    draw(artifact, out, manifest.style, stores=out)
    return findings


def _open(artifact: Path, out: Path) -> Manifest:
    manifest = read_manifest(artifact)
    if out.resolve().is_relative_to((artifact / RESULTS).resolve()):
        raise BadInputError(f"{out} holds the artifact's own results; choose another --out")
    return manifest


def _tampering(artifact: Path, manifest: Manifest) -> Iterator[Finding]:
    if changed := manifest.changed_files(artifact):
        summary = "files of the artifact are missing, or not as they were packed"
        yield Finding(Outcome.DIFFER, summary, first_few(changed))


def _compare(manifest: Manifest, sweep: PackedSweep, stores: Path, out: Path) -> Iterator[Finding]:
    folders = stores / sweep.subfolder, out / sweep.subfolder
    (packed,), (repeated,) = (read_results(folder, brief=True) for folder in folders)
    if _cells(packed, simulated=True):
        finding = compare_records(
            SimulatedRuns(folders[0], packed, sweep.renamed),
            SimulatedRuns(folders[1], repeated, {}),
        )
        unlike = _other_facts(packed, repeated, simulated=True)
        if finding.outcome == Outcome.DIFFER:
            causes = _causes_of_other_records(manifest, unlike)
            yield replace(finding, details=[*finding.details, *causes])
            for each in _by_statistics(sweep, packed, repeated, simulated=True):
                yield replace(each, outcome=None)
        else:
            yield replace(finding, details=[*finding.details, *unlike])
    if _cells(packed, simulated=False):
        unlike = _other_facts(packed, repeated, simulated=False)
        for each in _by_statistics(sweep, packed, repeated, simulated=False):
            software = _other_software(manifest) if each.outcome != Outcome.AGREE else []
            yield replace(each, details=[*unlike, *software])


def _by_statistics(
    sweep: PackedSweep, packed: Results, repeated: Results, *, simulated: bool
) -> Iterator[Finding]:
    kind = "simulated" if simulated else "native"
    before, after = _cells(packed, simulated=simulated), _cells(repeated, simulated=simulated)
    if [with_new_names(cell.axes, sweep.renamed) for cell in before] != [c.axes for c in after]:
        yield Finding(Outcome.DIFFER, f"the study has other {kind} points here")
        return
    assert isinstance(repeated.study, Study)
    # An artifact may mix builds or kinds of host. Each is compared alone, as figures show them.
    parts = by_origin(before)
    for first in range(0, len(parts), len(before)):
        yield compare_ratios(repeated.study, parts[first : first + len(before)], after, kind)


def _cells(results: Results, *, simulated: bool) -> list[Cell]:
    return [cell for cell in results.cells if cell.resolved["simulated"] == simulated]


def _other_facts(packed: Results, repeated: Results, *, simulated: bool) -> list[str]:
    def values(results: Results, key: str) -> str:
        runs = (run for run in results.runs if run["simulated"] == simulated)
        facts = {str(fact) for run in runs if (fact := run["environment"].get(key))}
        return abridge(sorted(facts), between="; ")

    return [
        f"{name}: {was} in the artifact, and {now} here."
        for key, name in _FACTS.items()
        if (was := values(packed, key)) and (now := values(repeated, key)) and was != now
    ]


def _causes_of_other_records(manifest: Manifest, unlike_facts: Sequence[str]) -> list[str]:
    if not unlike_facts:
        return [
            "The runner is the same build, so it is not the cause. Look for a changed file, or for"
            " a plugin that another compiler has built or that is not deterministic."
        ]
    return [
        *unlike_facts,
        *_other_software(manifest),
        *manifest.doubts,
        "The simulator charges for the code that a run executes, so exact agreement needs the"
        " same commit, built by the same compiler with the same flags.",
    ]


def _other_software(manifest: Manifest) -> list[str]:
    was, now = manifest.software, this_software()
    found = []
    if str(was) != str(now):
        found.append(f"The artifact is from {was}. This is {now}.")
    if was.matplotlib != now.matplotlib:
        found.append(f"It was drawn by matplotlib {was.matplotlib}. This is {now.matplotlib}.")
    return found
