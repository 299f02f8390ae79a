"""Points beside a baseline, for `compare` and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from ..measures import caveats
from ..measures.differences import differing_settings
from ..measures.formatting import show_estimate, show_judged
from ..measures.hook_calls import hardly_consulted
from ..measures.measure import Measure, common_unit, main_measure
from ..measures.readings import Reading, count_ratios, failures, flags_behind, read, read_ratio
from ..measures.time_split import split
from ..output.text_table import TextTable, abridge
from ..records.grouping import Place, group_along, series_name
from ..records.origins import by_origin
from ..records.results import Cell
from ..statistics import ENOUGH_RUNS, NEGLIGIBLE, Estimate
from ..values import Json, show_label, show_place

_CPU = Measure("cpu_ns")


@dataclass(frozen=True)
class _Row:
    place: Place
    name: str
    cell: Cell
    measure: Measure
    own: Reading
    # None for the baseline itself.
    ratio: Reading | None
    # The units of its measure and of its CPU time, which the rows of one place share.
    unit: tuple[str, float]
    cpu_unit: tuple[str, float]

    @property
    def full_name(self) -> str:
        return f"{self.name} ({show_place(self.place)})" if self.place else self.name


def compare(cells: Sequence[Cell], axis: str | None, measure: Measure | None = None) -> TextTable:
    """Each point against the first along `axis`, at each place on the other axes."""
    entries = list(_entries(cells, axis, measure))
    estimates = [each.estimate for entry in entries for each in (entry.own, entry.ratio) if each]
    brackets = caveats.confidence({estimate.runs for estimate in estimates if estimate})
    header = [
        *entries[0].place,
        axis or "policy",
        "measure",
        f"estimate [{brackets}]",
        f"ratio to {entries[0].name} [{brackets}]",
        "CPU time",
        "flags",
    ]
    among = _among(entries)
    rows = [_row(entry, among, compared=axis is not None) for entry in entries]
    numeric = range(len(header) - 4, len(header) - 1)
    return TextTable(caveats.origin(cells), header, rows, (), numeric).without_empty_columns()


def warnings(cells: Sequence[Cell], axis: str | None, measure: Measure | None = None) -> list[str]:
    entries = list(_entries(cells, axis, measure))
    return [
        *caveats.withheld((entry.full_name, entry.ratio or entry.own) for entry in entries),
        *caveats.warnings(by_origin(cells), axis),
        *caveats.short_runs(entry.own for entry in entries),
        *_noise(entries),
        *_doubtful_ratios(entries),
        *hardly_consulted(cells, axis),
    ]


def to_json(cells: Sequence[Cell], axis: str, measure: Measure) -> Json:
    """For points that differ only along `axis`."""
    entries = list(_entries(cells, axis, measure))
    among = _among(entries)

    def describe(entry: _Row) -> Json:
        estimate, ratio = entry.own.estimate, measure.ratio(entry.cell, cells[0])
        time_split = split(entry.cell)
        return {
            "name": entry.cell.axes[axis],
            "estimate": estimate and _numbers(estimate),
            "ratio": ratio and _numbers(ratio),
            "verdict": entry.ratio.verdict(among) if entry.ratio else "baseline",
            "objections": sorted((entry.ratio or entry.own).objections),
            "flags": flags_behind(entry.cell, entry.own),
            "time_split": time_split and asdict(time_split),
            "records": entry.cell.records,
        }

    return {
        "schema": 1,
        "simulated": cells[0].resolved["simulated"],
        "measure": str(measure),
        "series": [describe(entry) for entry in entries],
        "differing_settings": differing_settings(cells),
        "warnings": warnings(cells, axis, measure),
    }


def _numbers(estimate: Estimate) -> Json:
    return {key: getattr(estimate, key) for key in ("value", "low", "high", "runs", "samples")}


def _among(entries: Sequence[_Row]) -> int:
    return count_ratios(entry.ratio for entry in entries)


def _entries(cells: Sequence[Cell], axis: str | None, measure: Measure | None) -> Iterator[_Row]:
    first = series_name(cells[0], axis)
    for place, group in group_along(by_origin(cells), axis):
        chosen = measure or main_measure(group)
        # An exclusion can leave a place without the baseline.
        baseline = group[0] if axis is None or series_name(group[0], axis) == first else None
        units = _unit_of(chosen, group), _unit_of(_CPU, group)
        for cell in group:
            ratio = None if cell is baseline else read_ratio(cell, baseline, chosen)
            yield _Row(
                place, series_name(cell, axis), cell, chosen, read(cell, chosen), ratio, *units
            )


def _unit_of(measure: Measure, cells: Sequence[Cell]) -> tuple[str, float]:
    return common_unit(measure.unit, (x.value for cell in cells if (x := measure.estimate(cell))))


def _row(entry: _Row, among: int, *, compared: bool) -> list[str]:
    own, ratio = entry.own.estimate, entry.ratio
    if ratio is None:
        against = "baseline" if compared else ""
    else:
        against = show_judged(ratio, among) if own else ""
    # The answers of searches are at unlike loads, so their CPU times do not compare.
    cpu = None if entry.cell.probes else _CPU.estimate(entry.cell)
    leads = ratio is None or ratio.missing == "no baseline"
    return [
        *(show_label(label) if leads else "" for label in entry.place.values()),
        entry.name,
        entry.measure.label if leads else "",
        show_estimate(entry.measure, own, unit=entry.unit) if own else entry.own.missing,
        against,
        show_estimate(_CPU, cpu, interval=False, unit=entry.cpu_unit) if cpu else "",
        ", ".join(filter(None, [*flags_behind(entry.cell, entry.own), failures(entry.cell)])),
    ]


def _noise(entries: Sequence[_Row]) -> list[str]:
    reaches = {e.full_name: x.reach(x.value) for e in entries if (x := e.own.estimate)}
    noisy = sorted(
        (name for name in reaches if reaches[name] > caveats.NOISY), key=reaches.__getitem__
    )
    if not noisy:
        return []
    return [
        f"Noisy runs: {abridge(noisy[::-1])}. An interval reaches {reaches[noisy[-1]]:.0%} from"
        " its estimate; use more runs, or longer ones."
    ]


def _doubtful_ratios(entries: Sequence[_Row]) -> list[str]:
    among = _among(entries)
    ratios = [(e, e.ratio.estimate) for e in entries if e.ratio and e.ratio.estimate]
    found = []
    if unclear := [e.full_name for e in entries if e.ratio and e.ratio.verdict(among) == "unclear"]:
        found.append(
            f"Unclear: {abridge(unclear)}. The runs neither show a difference from the baseline"
            f" nor rule out one of over {NEGLIGIBLE:.0%}; use more runs."
            f" {caveats.correction(among)}".rstrip()
        )
    if few := [e.full_name for e, x in ratios if x.runs < ENOUGH_RUNS <= len(e.cell.ok)]:
        found.append(f"Too few runs pair with the baseline's: {abridge(few)}.")
    return found
