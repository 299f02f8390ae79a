"""A study's [[table]]: a row for each point, with its measures and their ratios to a baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..design.figure_specs import Table
from ..measures import caveats
from ..measures.differences import differences_in_brief
from ..measures.formatting import show_estimate, show_reading
from ..measures.measure import Measure, common_unit, main_measure
from ..measures.naming import place_name, short_axis_name
from ..measures.readings import Reading, count_ratios, provenance, read, read_ratio
from ..output.text_table import TextTable
from ..records import grouping
from ..records.results import Cell, Results
from ..statistics import NEGLIGIBLE
from ..values import Json, Value, show_label, show_place

# A ratio that is higher or lower needs no sign.
_SIGNS: dict[str | None, tuple[str, str]] = {
    "no difference": ("=", f"No difference, within {NEGLIGIBLE:.0%}."),
    "unclear": ("?", "Unclear: a difference is neither shown nor ruled out."),
    "too few runs": ("‡", "Too few runs to tell."),
}


@dataclass(frozen=True)
class Ratio:
    # In words: the measure, the series, its place and the baseline.
    name: str
    value: float
    verdict: str
    measure: Measure
    # The label of the series that is divided by the baseline.
    series: str
    flagged: bool


@dataclass(frozen=True)
class _Entry:
    cell: Cell
    measure: Measure
    own: Reading
    # None for the baseline, and in a table without ratios.
    ratio: Reading | None

    @property
    def doubted(self) -> Reading:
        """Its own reading, with the doubts about the ratio too."""
        ratio = self.ratio or Reading(None)
        own = self.own.with_objections(ratio.objections)
        return replace(own, doubts=own.doubts | ratio.doubts)


class Tabulation:
    def __init__(self, results: Results, table: Table) -> None:
        self._study, self._table = results.study, table
        self._title = results.study.title if table.title is None else table.title
        self._cells = cells = grouping.select(results.cells, table)
        self._origin = caveats.origin(cells, quick=results.study.quick)
        self._series = grouping.series_of(results.study, table, [table.across])
        # Where workloads with and without requests meet, each kind has its column.
        usual = dict.fromkeys(main_measure([cell]) for cell in cells if cell.ok)
        self._measures = [*map(Measure.parse, table.y)] or [*usual] or [main_measure(cells)]
        for measure in self._measures:
            measure.check(run for cell in cells for run in cell.ok)
        self._baseline = grouping.baseline_name(cells, self._series, table)
        self._entries = list(self._read())
        self._among = count_ratios(entry.ratio for entry in self._entries)

        self._units = {measure: self._common_unit(measure) for measure in self._measures}

    @property
    def baseline(self) -> str:
        """Its label."""
        return self._label_of(self._baseline)

    def text(self, *, advice: bool = True) -> TextTable:
        """The columns are the quantities, or else the values of `across`, with a row for each.

        Without `advice`, as in a paper, the notes do not say how to run again.
        """
        across, series = self._table.across, self._series
        hidden = (across, series, *grouping.fixed_place(self._table))
        axes = [axis for axis in self._cells[0].axes if axis not in hidden]
        rows: dict[tuple[str, ...], dict[str, str]] = {}
        for entry in self._in_order(axes):
            names = [self._label_of(entry.cell.axes[axis]) for axis in axes]
            names.append(self._label_of(grouping.series_name(entry.cell, series)))
            column = across and place_name(self._study, {across: entry.cell.axes[across]})
            for quantity, shown in self._quantities(entry).items():
                row = rows.setdefault((*names, quantity if column else ""), {})
                row[column or quantity] = shown
        headings = list(dict.fromkeys(heading for row in rows.values() for heading in row))
        lines = [[*key, *(row.get(each, "") for each in headings)] for key, row in rows.items()]
        header = [*map(short_axis_name, [*axes, series or "policy"]), "quantity", *headings]
        return TextTable(
            ". ".join(filter(None, [self._title.rstrip("."), self._origin])),
            header,
            [line for line in lines if any(line[-len(headings) :])],
            self._notes(advice=advice),
            numeric=range(len(header) - len(headings), len(header)),
        ).without_empty_columns()

    def rows(self) -> Iterator[Json]:
        """The numbers, in the records' own units."""
        for entry in self._entries:
            ratio = entry.ratio or Reading(None)
            yield {
                **{f"axes.{axis}": label for axis, label in entry.cell.axes.items()},
                "quantity": str(entry.measure),
                **entry.own.columns(),
                **ratio.columns("ratio", "ratio_"),
                "verdict": ratio.verdict(self._among) or ratio.missing,
                **provenance(entry.cell, entry.doubted),
            }

    def ratios(self) -> Iterator[Ratio]:
        for entry in self._entries:
            if entry.ratio and entry.ratio.estimate:
                name = f"{entry.measure.label} of {self._name(entry.cell)} to {self._baseline}"
                verdict = entry.ratio.verdict(self._among) or ""
                series = self._label_of(grouping.series_name(entry.cell, self._series))
                value, flagged = entry.ratio.estimate.value, bool(entry.doubted.doubts)
                yield Ratio(name, value, verdict, entry.measure, series, flagged)

    def _read(self) -> Iterator[_Entry]:
        for _, group in grouping.group_along(self._cells, self._series):
            named = {grouping.series_name(cell, self._series): cell for cell in group}
            baseline = named.get(self._baseline)
            for cell in group:
                compared = self._table.ratios and self._series and cell is not baseline
                for measure in self._measures:
                    ratio = read_ratio(cell, baseline, measure) if compared else None
                    own = read(cell, measure, () if self._table.ratios else group)
                    yield _Entry(cell, measure, own, ratio)

    def _in_order(self, axes: Sequence[str]) -> list[_Entry]:
        """As the study's axes have them, except where its [looks] give another order."""
        ordered = [axis for axis in (*axes, self._table.across, self._series) if axis]
        listed = {axis: grouping.labels(self._cells, axis) for axis in ordered}

        def key(entry: _Entry) -> list[tuple[float, int]]:
            labels = ((axis, entry.cell.axes[axis]) for axis in ordered)
            return [
                (self._study.specs.rank_of(show_label(x)), listed[axis].index(x))
                for axis, x in labels
            ]

        return sorted(self._entries, key=key)

    def _label_of(self, label: Value) -> str:
        return self._study.specs.label_of(show_label(label))

    def _common_unit(self, measure: Measure) -> tuple[str, float]:
        found = (entry.own.estimate for entry in self._entries if entry.measure == measure)
        return common_unit(measure.unit, (each.value for each in found if each))

    def _quantities(self, entry: _Entry) -> dict[str, str]:
        """By their headings, which hold the unit."""
        intervals, (unit, size) = self._table.intervals, self._units[entry.measure]
        labels = {Measure.parse(name): label for name, label in self._table.labels.items()}
        label = labels.get(entry.measure, entry.measure.label)
        own, ratio = entry.own.missing, ""
        if entry.own.estimate:
            own = show_estimate(
                entry.measure, entry.own.estimate, interval=intervals, unit=("", size)
            )
            own += " †" * bool(entry.own.doubts)
        if entry.ratio and entry.ratio.estimate:
            sign, _ = _SIGNS.get(entry.ratio.verdict(self._among), ("", ""))
            ratio = f"{show_reading(entry.ratio, interval=intervals)} {sign}".rstrip()
            ratio += " †" * bool(entry.ratio.doubts)
        elif entry.ratio and entry.own.estimate:
            ratio = entry.ratio.missing
        what = f"{label} relative" if len(self._measures) > 1 else "relative"
        return {f"{label} ({unit})" if unit else label: own, f"{what} to {self.baseline}": ratio}

    def _name(self, cell: Cell) -> str:
        hidden = (self._series, *grouping.fixed_place(self._table))
        place = show_place({axis: x for axis, x in cell.axes.items() if axis not in hidden})
        return grouping.series_name(cell, self._series) + f" ({place})" * bool(place)

    def _notes(self, *, advice: bool) -> Sequence[str]:
        readings = [entry.doubted for entry in self._entries]
        notes = [caveats.method(readings, intervals=self._table.intervals)]
        notes.append(caveats.correction(self._among))
        verdicts = {entry.ratio.verdict(self._among) for entry in self._entries if entry.ratio}
        notes += [f"{sign} {words}" for key, (sign, words) in _SIGNS.items() if key in verdicts]
        fixed = grouping.fixed_place(self._table)
        # The title has these two.
        fixed = {axis: label for axis, label in fixed.items() if axis not in ("procs", "machine")}
        if where := place_name(self._study, fixed):
            notes.insert(0, f"For {where}.")
        if doubts := {doubt for each in readings if each.estimate for doubt in each.doubts}:
            notes.append(f"† Flagged: {', '.join(sorted(doubts))}.")
        notes += caveats.withheld(
            ((self._name(e.cell), e.doubted) for e in self._entries), advice=advice
        )
        notes += caveats.short_runs(readings, advice=advice)
        notes.append(differences_in_brief(self._study, self._cells, self._series))
        return [*filter(None, notes), *caveats.warnings(self._cells, self._series, advice=False)]
