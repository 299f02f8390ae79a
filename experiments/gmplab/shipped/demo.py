"""`demo`: the shipped studies whose names start with "demo-", swept afresh and plotted."""

from pathlib import Path

from gmplab_analysis.output.terminal import note, print_table

from ..host.installation import command_name, shipped_studies
from ..store.reading import read_results
from ..study.file import read_study
from ..sweep.afresh import require_room, start_over
from ..sweep.engine import run_study
from ..sweep.plotting import plot_folder

_PARTS = ("native", "scaling", "latency", "steals")


def run_demo(folder: Path) -> bool:
    """Returns whether every run ended well."""
    studies = {name: read_study(shipped_studies()[f"demo-{name}"]) for name in _PARTS}
    require_room(folder, studies)
    start_over({folder / name: study for name, study in studies.items()})
    parts = {}
    for place, (name, study) in enumerate(studies.items(), 1):
        note(f"[{place}/{len(_PARTS)}] {study.title}")
        run_study(study, folder / name)
        (parts[name],) = read_results(folder / name)

    from gmplab_analysis.tables import comparison

    note("Drawing the figures")
    *figures, report = plot_folder(folder)
    cells = parts["native"].cells
    table = comparison.compare(cells, "policy")
    print()
    print_table(table.title, table.header, table.terminal_rows)
    print(*comparison.warnings(cells, "policy"), sep="\n")
    print("\nFigures, each with a PDF and a CSV beside it:")
    for path in figures:
        print(f"  {path}" + ("" if path.name.startswith("native") else "  (simulated)"))
    print(f"Report: {report}")
    print(f"Next: {command_name()} compare skynet --machine epyc-2s, or {command_name()} list")
    return not any(cell.failures for results in parts.values() for cell in results.cells)
