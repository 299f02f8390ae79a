"""Reasons why a reviewer's runs may differ, which are known when the artifact is packed."""

import os
from collections.abc import Iterator, Sequence

from gmplab_analysis.output.text_table import abridge
from gmplab_analysis.records.results import Results
from gmplab_analysis.values import Json

from ..host.installation import NATIVE, SIMULATED, checkout_root
from ..runners.client import Runners
from .inputs import Bundle, with_new_names
from .manifest import Software


def doubts_about_settings(
    bundle: Bundle, stored: Sequence[Json], planned: Sequence[Json]
) -> Iterator[str]:
    """A default may have changed, or a command such as `tune` have added to the study's text."""
    if len(stored) != len(planned):
        yield f"{bundle.study_file} now gives {len(planned):,} points, not {len(stored):,}."
        return
    keys: set[str] = set()
    for old, new in zip(stored, planned, strict=True):
        was = with_new_names(old["settings"], bundle.renamed) | {"procs": old["procs"]}
        now = new["settings"] | {"procs": new["procs"]}
        keys.update(key for key in was | now if was.get(key) != now.get(key))
    if keys:
        yield (
            f"{bundle.study_file} does not now give the points that were run. These differ:"
            f" {abridge(sorted(keys))}."
        )


def doubts_about_commit(software: Software) -> Iterator[str]:
    if not software.commit:
        yield "This gmplab does not know its commit, so only its version says how to build it."
    if software.uncommitted:
        yield (
            "The commit is dirty: it alone does not give this gmplab, which also has changes to"
            f" {abridge(software.uncommitted, 8)}. They are not in the artifact."
        )
    if checkout_root() and os.environ.get("GMPLAB_RUNNERS"):
        yield "GMPLAB_RUNNERS named the runners, so they may have been built from other sources."


def doubts_about_builds(found: Sequence[Results]) -> Iterator[str]:
    runs = [run for results in found for run in results.runs]
    for runner, simulated in ((NATIVE, False), (SIMULATED, True)):
        made_by = {run["environment"]["build"] for run in runs if run["simulated"] == simulated}
        if made_by - {""} and (others := made_by - {"", Runners([runner]).build(runner)}):
            yield (
                f"This gmplab did not make the runs: they are of build {abridge(sorted(others))}"
                f" of {runner}, which has been rebuilt since. Repeated runs may differ."
            )
