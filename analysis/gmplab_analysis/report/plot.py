"""Writes a folder's figures and tables, each with its data, and the report that holds them."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

import matplotlib.figure

from ..design.axes import Design
from ..design.figure_specs import Figure, Table
from ..errors import BadInputError, unknown
from ..figures.chart import Chart, chart
from ..figures.defaults import default_figures
from ..figures.drawing import style
from ..figures.drawing.style import STYLES, Style
from ..figures.drawing.style_file import find_style
from ..figures.page import compose, pages
from ..output.files import Outputs
from ..output.latex import figure_float
from ..output.latex_table import table_floats
from ..output.terminal import note
from ..output.text_table import TextTable
from ..records.export import csv_text
from ..records.origins import OTHER_BUILD, by_origin, flag_other_builds
from ..records.results import Results
from ..tables.findings import findings
from ..tables.macros import Macros, Quoted
from ..tables.tabulation import Tabulation
from .page import Picture, SweepSection, report_page

# Of one figure. Its CSV file has the panels that these leave out.
_MOST_PAGES = 8
_MOST_POINTS_IN_A_DEFAULT_TABLE = 500

# In inches. A figure that is no wider than a column but for this stays in its column.
_ROUNDING = 0.05

_REPORT = "report.html"
# Where gmplab 0.1.0 listed the figures and tables that it had written.
_OLD_LIST = ".plotted"


def plot(
    folder: Path,
    found: Sequence[Results],
    builds: Mapping[bool, str],
    style_name: str | Path | None = None,
) -> list[Path]:
    """Returns the PNG files, and then the report.

    `builds` are those of the runners now, by whether they simulate. Runs of others are flagged.
    `style_name` is a built-in style or a matplotlib style file, in place of each study's own.
    """
    chosen = None if style_name is None else find_style(style_name)
    if flag_other_builds([cell for each in found for cell in each.cells], builds):
        note(
            f"warning: the runner has been rebuilt since runs in {folder} were made, so they are"
            f" flagged {OTHER_BUILD}. To measure the present code, sweep into another folder."
        )
    # Drawing makes garbage, and each collection would search every record for it.
    gc.freeze()
    outputs = _outputs(folder)
    outputs.require_free(_declared_files({each.name: each.study for each in found}))
    with outputs:
        sections = [
            _write(replace(each, cells=by_origin(each.cells)), outputs, chosen) for each in found
        ]
        report = outputs.write(_REPORT, report_page(sections))
    # A figure that was renamed must not stay behind with its old numbers.
    outputs.remove_others()
    return [*(picture.png for section in sections for picture in section.pictures), report]


def draw_figure(
    found: Sequence[Results], name: str, style_name: str | Path | None = None
) -> matplotlib.figure.Figure:
    """Draws the first page of the figure that `plot` writes as figures/NAME.pdf. Saves nothing."""
    apart = [replace(each, cells=by_origin(each.cells)) for each in found]
    figures = {
        _prefix(results.name) + figure.name: (results, place, figure)
        for results in apart
        for place, figure in enumerate(results.study.specs.figure or default_figures(results))
    }
    if name not in figures:
        raise BadInputError(unknown("figure", name, figures))
    results, place, figure = figures[name]
    chosen = find_style(results.study.specs.style if style_name is None else style_name)
    with _blamed_on(results, "figure", place), style.applied(chosen):
        return compose(next(pages(chart(results, figure))))


def require_room_to_plot(folder: Path, studies: Mapping[str, Design]) -> None:
    """Refuses if `plot` could not write its files. The keys of `studies` are subfolders, or ""."""
    _outputs(folder).require_free(_declared_files(studies))


def _outputs(folder: Path) -> Outputs:
    inherited = []
    if (folder / _OLD_LIST).is_file():
        listed = (folder / _OLD_LIST).read_text(encoding="utf-8").splitlines()
        present = [*folder.glob("figures/*"), *folder.glob("tables/*")]
        names = {str(path.relative_to(folder)) for path in present}.intersection(listed)
        inherited = [*names, _REPORT, _OLD_LIST]
    return Outputs(folder, "plot", inherited=inherited)


def _declared_files(studies: Mapping[str, Design]) -> Iterator[str]:
    """Default figures and later pages depend on the runs, and are checked once they are drawn."""
    yield _REPORT
    for name, study in studies.items():
        for figure in study.specs.figure:
            stem = f"figures/{_prefix(name)}{figure.name}"
            yield from (f"{stem}.csv", *style.file_names(stem))
        for table in study.specs.table:
            yield from _table_files(_prefix(name) + table.name)
        if study.specs.ratio:
            yield from _macro_files(_prefix(name))


def _prefix(subfolder: str) -> str:
    return f"{subfolder}-" if subfolder else ""


def _table_files(name: str) -> list[str]:
    return [f"tables/{name}.{suffix}" for suffix in ("csv", "md", "tex")]


def _macro_files(prefix: str) -> list[str]:
    return [f"{prefix}numbers.{suffix}" for suffix in ("csv", "tex")]


def _write(results: Results, outputs: Outputs, chosen: Style | None) -> SweepSection:
    specs, prefix = results.study.specs, _prefix(results.name)
    section = SweepSection(results, [], [])
    for place, figure in enumerate(specs.figure or default_figures(results)):
        with _blamed_on(results, "figure", place), style.applied(chosen or STYLES[specs.style]):
            section.pictures.extend(
                _write_figure(chart(results, figure), prefix + figure.name, outputs)
            )
    if specs.ratio:
        section.tables.append(_write_macros(results, prefix, outputs))
    small = len(results.cells) <= _MOST_POINTS_IN_A_DEFAULT_TABLE
    for place, table in enumerate(specs.table or [Table(name="comparison")] * small):
        with _blamed_on(results, "table", place):
            tabulation = Tabulation(results, table)
            written = _write_table(tabulation, prefix + table.name, outputs)
        # The report has a fuller comparison of its own.
        section.tables.extend([written] if specs.table else [])
        if sentences := list(findings(tabulation)):
            section.findings.setdefault(table.title or "", []).extend(sentences)
    if small and specs.table and not section.findings:
        # No table has ratios, so the report speaks of those in its own comparison.
        sentences = list(findings(Tabulation(results, Table(name="comparison"))))
        section.findings.update({"": sentences} if sentences else {})
    return section


@contextmanager
def _blamed_on(results: Results, what: str, place: int) -> Iterator[None]:
    """Adds the study's line to an error. A misspelt measure shows only once there are records."""
    try:
        yield
    except BadInputError as error:
        # A message about any key but the measure starts with that key.
        first = str(error).partition(" ")[0]
        key = first if first in Figure.model_fields else "y"
        advice = "Correct the study and plot again. No run has to be repeated."
        raise results.study.source.error((what, place, key), f"{error}\n{advice}") from None


def _write_figure(whole: Chart, name: str, outputs: Outputs) -> list[Picture]:
    outputs.write(f"figures/{name}.csv", csv_text(whole.rows()))
    pictures, in_force = [], style.in_force()
    for number, page in enumerate(islice(pages(whole), _MOST_PAGES), 1):
        own = name if number == 1 else f"{name}.{number}"
        figure, caption = compose(page), page.caption if in_force.captioned else None
        png = style.save(figure, outputs, f"figures/{own}")
        pictures.append(
            Picture(png, outputs.draft(f"figures/{own}.svg").read_bytes(), " ".join(caption or ()))
        )
        if caption:
            width = figure.get_figwidth()
            wide = width > in_force.column_width + _ROUNDING
            outputs.write(
                f"figures/{own}.tex", figure_float(own, *caption, width, spans_columns=wide)
            )
    if page.span.stop < len(whole.panels):
        note(
            f"{name}: only {page.span.stop} of {len(whole.panels):,} panels are drawn, and"
            " the CSV file has all. Choose among them with a figure's 'where'."
        )
    return pictures


def _write_table(tabulation: Tabulation, name: str, outputs: Outputs) -> TextTable:
    data, markdown, latex = _table_files(name)
    outputs.write(data, csv_text(tabulation.rows()))
    table = tabulation.text()
    outputs.write(markdown, table.markdown())
    outputs.write(latex, table_floats(tabulation.text(advice=False), name))
    return table


def _write_macros(results: Results, prefix: str, outputs: Outputs) -> TextTable:
    ratios = []
    for place, spec in enumerate(results.study.specs.ratio):
        with _blamed_on(results, "ratio", place):
            ratios.append(Quoted.of(results, spec))
    macros, (data, latex) = Macros(ratios), _macro_files(prefix)
    outputs.write(data, csv_text(macros.rows()))
    outputs.write(latex, macros.latex())
    for warning in macros.warnings():
        note(f"warning: {warning}")
    return macros.text()
