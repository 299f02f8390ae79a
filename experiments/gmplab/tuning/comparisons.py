"""The test of a tuned preset: its ratios to each other series, on seeds that it has never met."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gmplab_analysis.measures import caveats
from gmplab_analysis.measures.formatting import show_judged, show_reading
from gmplab_analysis.measures.measure import Measure
from gmplab_analysis.measures.objectives import LABELS, Pair, loss, mean_ratio, measure_of
from gmplab_analysis.measures.readings import Reading, count_ratios, read_ratio
from gmplab_analysis.output.text_table import TextTable
from gmplab_analysis.values import Json

from .run import TunedPresets
from .studies import CASE

MEAN = "geometric mean"
TUNED_ON, HELD_OUT = "tuned on", "held out"


@dataclass(frozen=True)
class Row:
    group: str
    workload: str
    objective: str
    # None for a mean, whose workloads may differ in it.
    measure: Measure | None
    ratio: Reading

    def judgement(self, among: int) -> str:
        """A verdict, with `better` and `worse` for `lower` and `higher`."""
        found = self.ratio.verdict(among) or ""
        if self.ratio.estimate and found in ("lower", "higher"):
            return "better" if loss(self.objective, self.ratio.estimate.value) < 1 else "worse"
        return found

    def text(self, among: int) -> str:
        if (words := self.judgement(among)) in ("better", "worse"):
            shown = f"{show_reading(self.ratio)} {words}"
        else:
            shown = show_judged(self.ratio, among)
        return shown + " †" * bool(self.ratio.estimate and self.ratio.doubts)


class Comparison:
    def __init__(self, tuned: TunedPresets, preset: str, against: str) -> None:
        self.preset, self.against = preset, against
        self._cells = tuned.test.cells
        tuning = tuned.tuning
        # CPU time buys the others, so it is shown even if it was not asked for.
        self.objectives = [*dict.fromkeys([*tuning.written.objectives, "cpu"])]
        cells = {(cell.axes[CASE], cell.axes["policy"]): cell for cell in self._cells}
        self.pairs = {
            group: [(cells[case.label, preset], cells[case.label, against]) for case in cases]
            for group, cases in ((TUNED_ON, tuning.workloads), (HELD_OUT, tuning.held_out))
        }
        self.rows = [row for each in self.pairs.items() for row in self._rows(*each)]
        self._among = count_ratios(row.ratio for row in self.rows)

    def table(self) -> TextTable:
        lines: dict[tuple[str, str], dict[str, str]] = {}
        for row in self.rows:
            lines.setdefault((row.group, row.workload), {})[row.objective] = row.text(self._among)
        return TextTable(
            f"{self.preset} relative to {self.against}, on unseen seeds."
            f" {caveats.origin(self._cells)}",
            ["workloads", "", *(LABELS[name] for name in self.objectives)],
            [[*at, *(own.get(name, "") for name in self.objectives)] for at, own in lines.items()],
        )

    def data(self) -> Iterator[Json]:
        for row in self.rows:
            yield {
                "preset": self.preset,
                "against": self.against,
                "held_out": row.group == HELD_OUT,
                "workload": row.workload,
                "objective": row.objective,
                "quantity": row.measure and str(row.measure),
                **row.ratio.columns("ratio", "ratio_"),
                "verdict": row.judgement(self._among),
                "runs": row.ratio.estimate and row.ratio.estimate.runs,
                "missing": row.ratio.missing,
                "flags": " ".join(sorted(row.ratio.doubts)),
                "simulated": self._cells[0].resolved["simulated"],
            }

    def _rows(self, group: str, pairs: Sequence[Pair]) -> Iterator[Row]:
        for cell, baseline in pairs:
            for name in self.objectives:
                if measure := measure_of(name, baseline if baseline.ok else cell):
                    ratio = read_ratio(cell, baseline, measure)
                    yield Row(group, str(cell.axes[CASE]), name, measure, ratio)
        for name in self.objectives if len(pairs) > 1 else ():
            if (mean := mean_ratio(name, pairs)).estimate or mean.missing:
                yield Row(group, MEAN, name, None, mean)


def comparisons(tuned: TunedPresets) -> list[Comparison]:
    """The first is against the baseline."""
    *others, last = map(str, tuned.test.study.labels("policy"))
    found = [Comparison(tuned, last, other) for other in others]
    return found + [Comparison(tuned, each.name, others[0]) for each in tuned.searches[1:]]
