from pathlib import Path
from typing import Annotated

from typer import Option

from gmplab_analysis.errors import LabError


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
    from gmplab_analysis.output.terminal import print_table
    from gmplab_analysis.tables.tabulation import Tabulation

    from ..shipped.like_go import faults, sweep_beside_go
    from ..sweep.plotting import plot_folder

    out = out or Path("results/like-go-quick" if quick else "results/like-go")
    swept = sweep_beside_go(out, quick=quick)
    if found := [fault for results in swept for fault in faults(results)]:
        raise LabError("\n  ".join([f"the runs in {out} cannot be compared:", *found]))

    *figures, report = plot_folder(out)
    for results in swept:
        for table in results.study.specs.table:
            text = Tabulation(results, table).text()
            print_table(text.title, text.header, text.rows)
            print(*text.notes, sep="\n", end="\n\n")
    print("Figures, each with a PDF, an SVG and a CSV beside it:", *figures, sep="\n  ")
    print(f"Report: {report}")
