from pathlib import Path
from typing import Annotated

from typer import Option

from gmplab_analysis.errors import LabError

from .options import Quick


def like_go(
    quick: Quick = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Default: results/like-go, or results/like-go-quick."),
    ] = None,
) -> None:
    """Overlay real Go and gmp on latency, CPU time and threads."""
    from gmplab_analysis.tables.printing import print_declared_tables

    from ..shipped.like_go import faults, sweep_beside_go
    from ..sweep.plotting import plot_folder

    out = out or Path("results/like-go-quick" if quick else "results/like-go")
    swept = sweep_beside_go(out, quick=quick)
    if found := [fault for results in swept for fault in faults(results)]:
        raise LabError("\n  ".join([f"the runs in {out} cannot be compared:", *found]))

    *figures, report = plot_folder(out)
    for results in swept:
        print_declared_tables(results)
    print("Figures, each with a PDF, an SVG and a CSV beside it:", *figures, sep="\n  ")
    print(f"Report: {report}")
