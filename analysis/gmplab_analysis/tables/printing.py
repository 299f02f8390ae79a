"""Prints tables in the terminal: those of `compare`, and those that a study declares."""

import json

from ..measures import caveats
from ..measures.differences import differing_keys, settings_table, telling_keys
from ..measures.measure import Measure, main_measure
from ..measures.time_split import split_table
from ..output.terminal import print_table
from ..records.results import Results
from ..values import Json
from . import comparison
from .tabulation import Tabulation


def print_comparison(
    results: Results,
    asked: str | None,
    *,
    as_json: bool,
    all_settings: bool = False,
    more: Json | None = None,
) -> None:
    """`more` has further keys for the JSON object."""
    cells = results.cells
    measure = Measure.parse(asked) if asked else main_measure(cells)
    measure.check(results.records)
    if as_json:
        print(json.dumps(comparison.to_json(cells, "policy", measure) | (more or {})))
        return
    ratios = comparison.compare(cells, "policy", measure)
    runs = caveats.show_runs(len(cell.records) for cell in cells)
    title = f"{cells[0].resolved['workload']}, {runs} each. {ratios.title}"
    print_table(title, ratios.header, ratios.terminal_rows)
    differing = differing_keys(cells, "policy")
    shown = differing if all_settings else telling_keys(cells)
    split, settings = split_table(cells, "policy"), settings_table(cells, "policy", shown)
    for table in (split, settings):
        if table.rows:
            print_table(table.title, table.header, table.terminal_rows)
    if not differing:
        print("No setting differs.")
    elif others := len(differing) - len(shown):
        subject = "1 parameter differs" if others == 1 else f"{others} parameters differ"
        print(f"{subject} too. --all-settings lists them all.")
    for remark in (*split.notes, *comparison.warnings(cells, "policy", measure)):
        print(remark)


def print_declared_tables(results: Results) -> None:
    for table in results.study.specs.table:
        text = Tabulation(results, table).text()
        print_table(text.title, text.header, text.terminal_rows)
        print(*text.notes, sep="\n", end="\n\n")
