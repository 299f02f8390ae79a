"""`reproduce`: the shipped studies that each back one claim of docs/findings/README.md."""

from collections.abc import Sequence
from pathlib import Path

from gmplab_analysis.errors import BadInputError, unknown

from ..host.installation import shipped_studies
from ..store.reading import read_results
from ..study.file import read_study
from ..study.model import Study
from ..sweep.afresh import require_room, start_over
from ..sweep.engine import Options, run_study
from ..sweep.plotting import plot_folder

# In the order of the findings. A study's title is its claim, and its tables are the evidence.
CLAIMS = (
    "why-p",
    "ablation",
    "spin-limit",
    "handoff",
    "numa-gain",
    "numa-cost",
    "numa-programs",
    "numa-server",
    "one-queue",
    "two-choices",
    "time-slice",
    "idle-marking",
    "many-cores",
    "quota",
    "batch-share",
    "reserved-cores",
    "forced-stops",
)


def choose_claims(names: Sequence[str]) -> list[str]:
    """All, if none is named."""
    for name in names:
        if name not in CLAIMS:
            raise BadInputError(unknown("claim", name, CLAIMS))
    return list(dict.fromkeys(names or CLAIMS))


def place_claim(name: str, out: Path, *, quick: bool) -> tuple[Study, Path]:
    """Its study and its folder. Refuses if that holds anything which would be displaced."""
    study = read_study(shipped_studies()[name], quick=quick)
    # Apart, so that a quick figure never replaces a full one.
    folder = out / (f"{name}-quick" if quick else name)
    require_room(folder, {"": study})
    return study, folder


def reproduce_claim(name: str, study: Study, folder: Path, jobs: int | None) -> int:
    """Sweeps, plots and prints the evidence. Returns the number of runs that failed."""
    from gmplab_analysis.tables.printing import print_declared_tables

    start_over({folder: study})
    outcome = run_study(study, folder, Options(jobs=jobs))
    *figures, report = plot_folder(folder, any_build=True)

    print(f"Claim {name}: {study.title}", study.description, sep="\n", end="\n\n")
    (results,) = read_results(folder)
    print_declared_tables(results)
    if study.quick:
        print("This is the quick size, so its numbers differ from the published ones.")
    print("Figures, each with a PDF, an SVG and a CSV beside it:", *figures, sep="\n  ")
    print(f"Report: {report}\n")
    return outcome.failed
