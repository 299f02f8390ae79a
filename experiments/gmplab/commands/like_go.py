from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import LabError


def like_go(
    quick: Annotated[
        bool, Option("--quick", help="Use fewer and shorter runs, which show only the shape.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Default: results/like-go, or results/like-go-quick."),
    ] = None,
) -> None:
    """Overlay real Go and gmp on latency, CPU time and threads."""
    from gmplab_analysis.plot import plot
    from gmplab_analysis.tables import Tabulation

    from ..builds import present_builds
    from ..like_go import faults, sweep_beside_go
    from ..terminal import print_table

    out = out or Path("results/like-go-quick" if quick else "results/like-go")
    swept = sweep_beside_go(out, quick=quick)
    if found := [fault for results in swept for fault in faults(results)]:
        raise LabError("\n  ".join([f"the runs in {out} cannot be compared:", *found]))

    *figures, report = plot(out, present_builds())
    for results in swept:
        for table in results.study.exhibits.table:
            text = Tabulation(results, table).text()
            print_table(text.title, text.header, text.rows)
            print(*text.notes, sep="\n", end="\n\n")
    print("Figures, each with a PDF, an SVG and a CSV beside it:", *figures, sep="\n  ")
    print(f"Report: {report}")
