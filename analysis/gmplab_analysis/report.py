"""One HTML file with each sweep's figures, its comparison, its study and its environment."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from gmplab.export import flatten
from gmplab.results import Results
from gmplab.runners import Json

from . import comparison
from .comparison import Table

_POINTS_IN_A_TABLE = 500
# They differ from run to run. `export` has them.
_PER_RUN = ("environment.finished", "environment.bindings")


def write_report(path: Path, sweeps: Sequence[tuple[Results, Sequence[Path]]]) -> None:
    """Each sweep comes with its PNG files."""
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    sections = [_section(results, pictures) for results, pictures in sweeps]
    page = templates.get_template("report.html").render(sections=sections)
    path.write_text(page, encoding="utf-8")


def _section(results: Results, pictures: Sequence[Path]) -> Json:
    study, cells = results.study, results.cells
    axis = comparison.series_axis(study)
    _, group = comparison.group_by(cells, [each for each in study.axes if each != axis])[0]
    details = [
        *([comparison.settings_table(group, axis)] if axis else []),
        _failures(results),
        _environment(results),
    ]
    return {
        "title": study.title or Path(study.source.name).stem,
        "study": study,
        "runs": len(results.records),
        "planned": len(cells) * len(study.seeds),
        "warnings": comparison.warnings(cells, axis),
        "pictures": {path.stem: base64.b64encode(path.read_bytes()).decode() for path in pictures},
        "comparison": len(cells) <= _POINTS_IN_A_TABLE and comparison.compare(cells, axis),
        "details": [table for table in details if table.rows],
    }


def _failures(results: Results) -> Table:
    rows = [
        [comparison.show_place(cell.axes), str(run["seed"]), run["status"], run.get("error", "")]
        for cell in results.cells
        for run in cell.failures
    ]
    return Table("Runs that failed", ["point", "seed", "status", "cause"], rows)


def _environment(results: Results) -> Table:
    facts: dict[str, dict[str, None]] = {}
    for record in results.records:
        for key, value in flatten({"environment": record["environment"]}).items():
            if key.startswith("environment.") and key not in _PER_RUN:
                facts.setdefault(key.removeprefix("environment."), {})[str(value)] = None
    rows = [[key, " | ".join(values)] for key, values in facts.items()]
    return Table("Environment", ["fact", "value"], rows)
