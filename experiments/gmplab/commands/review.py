from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gmplab_analysis.errors import BadInputError, LabError, message_for, unknown
from gmplab_analysis.output.terminal import print_table

from .options import Jobs

_SUBFOLDERS = {"redraw": "redrawn", "repeat": "repeated"}
# For each outcome, the exit status and what it means.
_ENDINGS = {
    "AGREE": (0, "what was {} here agrees with the artifact"),
    "DIFFER": (1, "what was {} here does not agree with the artifact"),
    "UNCLEAR": (3, "nothing that was {} here contradicts the artifact, but not all is confirmed"),
}


class _NotCheckedError(LabError):
    """The usual exit status of a failure would say that the results differ."""

    exit_status = _ENDINGS["UNCLEAR"][0]


def review(
    folder: Annotated[Path, Argument(metavar="DIR", help="An artifact, unpacked.")],
    action: Annotated[str, Argument(metavar="redraw|repeat", help="Its figures, or its runs.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write. Default: review/ in the artifact.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Redraw or repeat an artifact, and say whether it agrees."""
    from ..artifact.review import redraw, repeat

    if action not in _SUBFOLDERS:
        raise BadInputError(unknown("action", action, _SUBFOLDERS))
    into = (out or folder / "review") / _SUBFOLDERS[action]
    try:
        findings = redraw(folder, into) if action == "redraw" else repeat(folder, into, jobs)
    except Exception as error:
        if isinstance(error, BadInputError) or (message := message_for(error)) is None:
            raise
        raise _NotCheckedError(message) from None

    for finding in findings:
        label = "for information" if finding.outcome is None else finding.outcome.name.lower()
        print(f"{label}: {finding.summary}", *finding.details, sep="\n  ")
        if table := finding.table:
            print_table(table.title, table.header, table.rows)
    outcome = max(each.outcome for each in findings if each.outcome is not None)
    status, meaning = _ENDINGS[outcome.name]
    print(f"The figures that were made here are in {into / 'report.html'}")
    print(f"{outcome.name}: {meaning.format(_SUBFOLDERS[action])}")
    raise typer.Exit(status)
