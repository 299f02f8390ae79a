"""The results of a comparison or a sweep, as the API returns them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from gmplab_analysis.design.figure_specs import Table
from gmplab_analysis.errors import BadInputError, LabError, unknown
from gmplab_analysis.measures import caveats
from gmplab_analysis.measures.measure import Measure, histogram
from gmplab_analysis.output.text_table import TextTable
from gmplab_analysis.records import results as analysed
from gmplab_analysis.records.export import BULKY
from gmplab_analysis.records.frame import frame_of_rows, to_frame
from gmplab_analysis.records.grouping import series_axis
from gmplab_analysis.records.origins import by_origin
from gmplab_analysis.tables import comparison
from gmplab_analysis.tables.tabulation import Tabulation
from gmplab_analysis.values import Json, Value

from ..store.database import FILE_NAME
from ..store.reading import identity_of
from ..store.store import read_store
from .arguments import one_or_several, plain, text_of
from .errors import with_plain_errors
from .notebook_html import tables_as_html
from .record import Record

# With more, a table takes long to make and is not read.
_MOST_POINTS_SHOWN = 500
# The columns that are not named as in a table's CSV file.
_PLAINER = {"quantity": "measure", "y": "estimate"}


class Results:
    """The runs as they were when this was made. It shows as each point against its baseline."""

    def __init__(
        self, found: analysed.Results, *, measure: Measure | None = None, store: Path | None = None
    ) -> None:
        """`store` is the folder from which `found` was read as brief records, if it was."""
        self._found, self._measure, self._store = found, measure, store
        self._series = series_axis(found.study)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each run, those that failed too, as from `gmplab.load`."""
        return to_frame(self._found.runs)

    @cached_property
    @with_plain_errors
    def records(self) -> list[Record]:
        """The whole record of each run, in the order of the frame's rows."""
        if self._store is None:
            return [Record(run) for run in self._found.runs]
        # A store never loses a run, so all are still there, whatever was swept meanwhile.
        runs, stored = self._found.runs, {}
        if (self._store / FILE_NAME).exists():
            with read_store(self._store) as store:
                points = {run["point"] for run in runs}
                stored = {identity_of(run): run for run, _ in store.records(points=points)}
        if any(identity_of(run) not in stored for run in runs):
            raise LabError(f"the store in {self._store} has been removed or replaced")
        return [_completed(run, stored[identity_of(run)]) for run in runs]

    @with_plain_errors
    def estimates(
        self,
        measure: str | Iterable[str] | None = None,
        *,
        series: str | None = None,
        baseline: Value | None = None,
    ) -> pd.DataFrame:
        """A row for each point and measure: its estimate and its ratio, each with an interval.

        The arguments are a table's `y`, `series` and `baseline`, and the numbers are that table's.
        """
        usual = [str(self._measure)] if self._measure else []
        asked = usual if measure is None else one_or_several(measure)
        table = Table(
            name="estimates",
            y=[text_of("measure", each) for each in asked],
            series=None if series is None else text_of("series", series),
            baseline=None if baseline is None else plain(baseline, "baseline"),
        )
        self._require_known(table)
        apart = replace(self._found, cells=by_origin(self._found.cells))
        rows = Tabulation(apart, table).rows()
        frame = frame_of_rows([{_PLAINER.get(key, key): row[key] for key in row} for row in rows])
        numbers = ("estimate", "low", "high", "ratio", "ratio_low", "ratio_high")
        return frame.astype(dict.fromkeys(numbers, float))

    @with_plain_errors
    def histogram(self, name: str = "latency") -> pd.DataFrame:
        """A row for each bucket of each run that ended well. `high_ns` is outside the bucket."""
        ended_well = [(c, run) for c in by_origin(self._found.cells) for run in c.ok]
        known = sorted({each for _, run in ended_well for each in run["histograms"]})
        if name not in known:
            raise BadInputError(unknown("histogram", name, known))
        labels, buckets = [], []
        for cell, run in ended_well:
            found = histogram(run, name)
            buckets.append(np.asarray([] if found is None else found, np.int64).reshape(-1, 3))
            axes = {f"axes.{axis}": label for axis, label in cell.axes.items()}
            labels.append(axes | {key: run[key] for key in ("simulated", "seed", "block")})
        runs = frame_of_rows(labels)
        frame = runs.loc[runs.index.repeat([*map(len, buckets)])].reset_index(drop=True)
        low, high, count = np.concatenate(buckets).T
        return frame.assign(low_ns=low, high_ns=high, count=count)

    @cached_property
    def warnings(self) -> list[str]:
        """What weakens these results, in the words of the report."""
        cells, runs = self._found.cells, self._found.runs
        found = []
        if failed := sum(run["status"] != "ok" for run in runs):
            found.append(f"{failed:,} of {len(runs):,} runs failed, and are in no estimate.")
        if any(cell.pending for cell in cells):
            found.append("The sweep has not finished.")
        if len(cells) > _MOST_POINTS_SHOWN:
            return found + caveats.warnings(cells, self._series)
        return found + comparison.warnings(cells, self._series, self._measure)

    def __repr__(self) -> str:
        lines = [self._heading()]
        for table in self._tables():
            rows = [table.header, *table.rows]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, *self.warnings])

    def _repr_html_(self) -> str:
        return tables_as_html(self._heading(), self._tables(), self.warnings)

    def _require_known(self, table: Table) -> None:
        study = self._found.study
        if table.series is not None and table.series not in study.axes:
            raise BadInputError(unknown("axis", table.series, study.axes))
        axes = [table.series] if table.series else study.axes
        labels = [label for axis in axes for label in study.labels(axis)]
        if table.baseline is not None and table.baseline not in labels:
            raise BadInputError(unknown("baseline", table.baseline, labels))

    def _heading(self) -> str:
        study, cells = self._found.study, self._found.cells
        size = f"Points: {len(cells):,}, runs: {len(self._found.runs):,}"
        origin = caveats.origin(cells, quick=study.quick)
        return ". ".join(filter(None, [study.title.rstrip("."), origin, size]))

    def _tables(self) -> list[TextTable]:
        if len(self._found.cells) > _MOST_POINTS_SHOWN:
            return []
        table = comparison.compare(self._found.cells, self._series, self._measure)
        return [replace(table, title="")]


def _completed(brief: Json, stored: Json) -> Record:
    """Only the brief record has what reading adds, such as a search's answer."""
    numbers = {key: dict(brief[key]) for key in ("metrics", "counters")}
    return Record(brief | numbers | {key: stored[key] for key in BULKY})
