"""What `tune` prints and writes, once its presets have been tested."""

import json
import math
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from gmplab_analysis.measures import caveats
from gmplab_analysis.measures.objectives import LABELS, losses
from gmplab_analysis.output.terminal import note, print_table
from gmplab_analysis.output.text_table import TextTable
from gmplab_analysis.records.export import csv_text
from gmplab_analysis.values import Json, show_label

from .comparisons import Comparison, comparisons
from .figure import draw
from .presets import FILES, as_options
from .run import TunedPresets, tuning_outputs
from .search import SearchResult
from .space import changes_of
from .studies import CASE
from .trial import front


def summarise(tuned: TunedPresets, folder: Path, *, as_json: bool) -> bool:
    """Returns whether every run of the test ended well."""
    compared = comparisons(tuned)
    tables = [*map(_changes, tuned.searches), *(each.table() for each in compared)]
    notes = [*_account(tuned), *_doubts(tuned, compared)]
    trials = [row for found in tuned.searches for row in _trials(tuned, found)]
    ratios = [row for each in compared for row in each.data()]

    parts = [*(table.markdown() for table in tables), *(f"{line}\n" for line in notes)]
    with tuning_outputs(folder) as outputs:
        for name, rows in (("trials.csv", trials), ("summary.csv", ratios)):
            outputs.write(name, csv_text(rows))
        outputs.write("summary.md", "\n".join(parts))
        figure = draw(tuned, outputs, "search")

    if as_json:
        whole = {
            "schema": 1,
            "simulated": tuned.test.cells[0].resolved["simulated"],
            "presets": {found.name: found.preset for found in tuned.searches},
        }
        print(json.dumps(whole | {"trials": trials, "ratios": ratios, "notes": notes}))
    else:
        for table in tables:
            print_table(table.title, table.header, table.rows)
        print(*notes, "", f"Figure: {figure}", *_usage(tuned, folder), sep="\n")
    failures = {
        f"{cell.axes['policy']} on {cell.axes[CASE]}: {run['status']}: {run.get('error', '')}": None
        for cell in tuned.test.cells
        for run in cell.failures
    }
    for failure in failures:
        note(f"error: {failure}")
    return not failures


def _changes(found: SearchResult) -> TextTable:
    assert found.chosen
    rows = [
        [each.key, show_label(each.own), show_label(value)]
        for each, value in found.chosen.mix.items()
        if value != each.own
    ]
    base = found.space.preset
    if not rows:
        return TextTable(f"{found.name} is {base} unchanged: no trial was better", ["setting"], [])
    return TextTable(f"{found.name} is {base} with these changes", ["setting", "from", "to"], rows)


def _trials(tuned: TunedPresets, found: SearchResult) -> Iterator[Json]:
    objectives = tuned.tuning.written.objectives
    best = {trial.number for trial in front(found.trials, objectives)}
    for trial in found.trials:
        yield {
            "preset": found.name,
            "trial": trial.number,
            "status": trial.status,
            **{name: trial.ratios.get(name) for name in objectives},
            "worst": None if math.isnan(trial.worst) else trial.worst,
            "on_front": trial.number in best,
            "chosen": trial == found.chosen,
            "settings": shlex.join(
                f"{k}={show_label(v)}" for k, v in changes_of(trial.mix).items()
            ),
            "cause": trial.cause,
            "simulated": tuned.test.cells[0].resolved["simulated"],
        }


def _account(tuned: TunedPresets) -> Iterator[str]:
    tuning = tuned.tuning
    for found in tuned.searches:
        assert found.chosen
        statuses = Counter(trial.status for trial in found.trials).most_common()
        counts = ", ".join(f"{count} {status}" for status, count in statuses)
        simpler = len(found.trials) - found.proposed
        yield (
            f"{found.name} is trial {found.chosen.number} of {found.proposed}"
            f"{f' and {simpler} that simplify the best' * bool(simpler)} ({counts})."
        )
        if found.proposed < tuning.written.trials:
            yield f"The search for {found.name} ended early, as it found no new mix to try."
    yield (
        f"The search ran {_seeds(tuning.seeds)}, and the test {_seeds(tuning.test_seeds)}, with"
        f" {caveats.confidence([len(tuning.test_seeds)])} intervals. The verdicts of each table"
        " are corrected for their number."
    )


def _seeds(seeds: range) -> str:
    return f"seeds {seeds[0]} to {seeds[-1]}" if seeds[1:] else f"seed {seeds[0]}"


def _doubts(tuned: TunedPresets, compared: Sequence[Comparison]) -> Iterator[str]:
    tuning = tuned.tuning
    if flags := {flag for each in compared for row in each.rows for flag in row.ratio.doubts}:
        yield f"† Flagged: {', '.join(sorted(flags))}. summary.csv has each ratio's flags."
    rows = (row for each in compared for row in each.rows)
    yield from caveats.withheld((row.workload, row.ratio) for row in rows)
    if tuning.max_loss is not None:
        pairs = [pair for group in compared[0].pairs.values() for pair in group]
        for loss, name, cell in losses(tuning.written.objectives, pairs):
            if loss > 1 + tuning.max_loss:
                yield (
                    f"Over max_loss in the test: {LABELS[name]} on {cell.axes[CASE]} is"
                    f" {loss - 1:.1%} worse than under {tuning.baseline}."
                )
    if not tuning.written.check:
        yield "No trial was checked, so the preset may starve Gs."
    for found in (found for found in tuned.searches if found.waivers):
        yield (
            f"{found.space.preset} lets Gs wait by design ({', '.join(found.waivers)}), so"
            f" {found.name} may too."
        )
    if not tuning.written.tune_baseline:
        yield f"{tuning.baseline} was not tuned; tune_baseline gives it the same budget."
    yield from caveats.warnings(tuned.test.cells, "policy")


def _usage(tuned: TunedPresets, folder: Path) -> Iterator[str]:
    found, (table, plugin) = tuned.searches[0], (folder / name for name in FILES)
    beside = Path(tuned.tuning.source.name).parent
    plugins = [word for x in tuned.tuning.written.plugins for word in ("--plugin", str(beside / x))]
    yield f"For a study: copy the table in {table}"
    words = [*plugins, "--plugin", str(plugin), "--policy", found.name]
    yield f"For run, compare and check: {shlex.join(words)}"
    yield f"Or, for run and check: {shlex.join([*plugins, *as_options(found.preset)])}"
