"""One HTML file with each sweep's figures, tables, settings, environment and study."""

import base64
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..measures import caveats
from ..measures.differences import common_settings_table, settings_table
from ..measures.time_split import split_table
from ..output.text_table import TextTable, abridge
from ..records.grouping import series_axis
from ..records.results import Results
from ..tables import comparison
from ..values import Json, show_place

_MOST_ROWS = 500
# They differ from run to run. `export` has them.
_PER_RUN = dict.fromkeys(("finished", "bindings", "foreign_cpus", "elapsed_s"), "")


@dataclass(frozen=True)
class Picture:
    png: Path
    svg: bytes
    # Empty if the picture holds its own title and notes.
    caption: str

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.svg).decode()


@dataclass(frozen=True)
class SweepSection:
    results: Results
    pictures: list[Picture]
    tables: list[TextTable]
    # What the ratios say, in sentences under the title of their table.
    findings: dict[str, list[str]] = field(default_factory=dict)


def report_page(sections: Sequence[SweepSection]) -> str:
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("report.html").render(sections=[*map(_describe, sections)])


def _describe(section: SweepSection) -> Json:
    results = section.results
    study, cells = results.study, results.cells
    axis, small = series_axis(study), len(cells) <= _MOST_ROWS
    details = [
        *([split_table(cells, axis)] if small else []),
        *([settings_table(cells, axis)] if axis else []),
        common_settings_table(cells),
        _environment(results),
    ]
    return {
        "title": study.title or Path(study.source.name).stem,
        "study": study,
        "origin": caveats.origin(cells, quick=study.quick),
        "runs": len({id(run) for run in results.runs}),
        "pending": any(cell.pending for cell in cells),
        "warnings": [
            *_flagged(results),
            *(comparison.warnings if small else caveats.warnings)(cells, axis),
        ],
        "findings": section.findings,
        "pictures": section.pictures,
        "tables": section.tables,
        "comparison": small and comparison.compare(cells, axis),
        "failures": _failures(results),
        "details": [table for table in details if table.rows],
        "plugins": results.plugins,
    }


def _flagged(results: Results) -> list[str]:
    counts = Counter(flag for run in results.records for flag in run.get("flags", ()))
    listed = ", ".join(f"{flag} ({count:,})" for flag, count in counts.most_common())
    return [f"Flagged runs: {listed}."] if counts else []


def _failures(results: Results) -> TextTable:
    failed = [(cell, run) for cell in results.cells for run in cell.failures]
    rows = [
        [show_place(cell.axes), str(run["seed"]), run["status"], run.get("error", "")]
        for cell, run in failed[:_MOST_ROWS]
    ]
    notes = [f"These are the first of {len(failed):,}."] if len(failed) > len(rows) else []
    return TextTable("Runs that failed", ["point", "seed", "status", "cause"], rows, notes)


def _environment(results: Results) -> TextTable:
    facts: dict[str, dict[str, None]] = {}
    blanked = (record["environment"] | _PER_RUN for record in results.runs)
    for environment, _ in groupby(blanked):
        for key, value in environment.items():
            if value != "":
                facts.setdefault(key, {})[_show_fact(value)] = None
    rows = [[key, abridge(values, 20, "\n")] for key, values in facts.items()]
    return TextTable("Environment", ["fact", "value"], rows)


def _show_fact(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {each}" for key, each in value.items())
    return str(value)
