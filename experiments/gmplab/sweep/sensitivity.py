"""Runs a study again with each group of the machine's costs halved, and then doubled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gmplab_analysis.design.figure_specs import Table
from gmplab_analysis.errors import BadInputError, LabError
from gmplab_analysis.measures import caveats
from gmplab_analysis.output.files import Outputs
from gmplab_analysis.output.terminal import note, print_table
from gmplab_analysis.output.text_table import TextTable
from gmplab_analysis.records.results import Results
from gmplab_analysis.sensitivity.ranges import FACTORS, Range, Variant, find_ranges
from gmplab_analysis.sensitivity.report import FILES, as_table, write_files

from ..host.installation import SIMULATED
from ..study.model import Study
from ..study.points import runners_needed
from ..study.scaling import GROUPS


@dataclass(frozen=True)
class Sensitivity:
    ranges: list[Range]
    table: TextTable
    figure: Path

    def print(self) -> None:
        print_table(self.table.title, self.table.header, self.table.rows)
        print(*self.table.notes, f"Figure, with a CSV beside it: {self.figure}", sep="\n")


def prepare_outputs(study: Study, folder: Path) -> Outputs:
    """Refuses, before anything has run, if the study or the folder will not do."""
    if runners_needed(study) != {SIMULATED} or study.commands:
        raise BadInputError(
            "--sensitivity varies the costs of a simulated machine, so no point can be native"
        )
    outputs = Outputs(folder, "--sensitivity")
    outputs.require_free(FILES)
    return outputs


def measure_sensitivity(
    study: Study,
    results: Results,
    tables: Sequence[Table],
    measure: Callable[[Study, str], Results],
    outputs: Outputs,
) -> Sensitivity:
    """`results` are the study's own. `measure` sweeps a variant, and is told a name for it."""

    def ranges(variants: Sequence[Variant]) -> list[Range]:
        return [each for table in tables for each in find_ranges(results, variants, table)]

    if not ranges([]):
        raise LabError("no ratio has a verdict, so --sensitivity has nothing to test")
    changes = [(group, factor) for group in GROUPS for factor in FACTORS]
    variants = []
    for place, (group, factor) in enumerate(changes, 1):
        note(f"[{place}/{len(changes)}] {group} × {factor:g}")
        scaled = measure(replace(study, scale={group: factor}), f"{group}-x{factor:g}")
        variants.append(Variant(group, factor, scaled))
    found, origin = ranges(variants), caveats.origin(results.cells, quick=study.quick)
    return Sensitivity(found, as_table(found, origin), write_files(found, origin, outputs))
