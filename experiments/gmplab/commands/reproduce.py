from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gmplab_analysis.errors import LabError

from .options import Jobs, Quick


def reproduce(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="Claims that `list studies` shows. By default, all."),
    ] = None,
    quick: Quick = False,
    out: Annotated[
        Path, Option(metavar="DIR", help="Each claim gets a folder in this one.")
    ] = Path("results/reproduce"),
    jobs: Jobs = None,
) -> None:
    """Run the studies behind the findings afresh, and draw their figures."""
    from gmplab_analysis.output.terminal import note

    from ..shipped.reproduce import choose_claims, place_claim, reproduce_claim

    claims = {name: place_claim(name, out, quick=quick) for name in choose_claims(names or [])}
    failed = 0
    for place, (name, (study, folder)) in enumerate(claims.items(), 1):
        note(f"[{place}/{len(claims)}] {name}")
        failed += reproduce_claim(name, study, folder, jobs)
    if failed:
        raise LabError(f"{failed} runs failed; the report gives the causes")
