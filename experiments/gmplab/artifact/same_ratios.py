"""Whether repeated runs that cannot be exactly the same support what the artifact's runs show.

Another host has other times, so a point is judged by its ratio to its baseline. Only a point that
has no baseline is judged by its own estimate, and only on the same kind of host.
docs/guides/artifact.md has the rules.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gmplab_analysis.measures.caveats import NOISY
from gmplab_analysis.measures.formatting import show_estimate, show_ratio
from gmplab_analysis.measures.measure import Measure, main_measure
from gmplab_analysis.measures.readings import Reading, failures, read, read_ratio
from gmplab_analysis.output.text_table import TextTable
from gmplab_analysis.records.grouping import group_along
from gmplab_analysis.records.results import Cell
from gmplab_analysis.statistics import ENOUGH_RUNS, NEGLIGIBLE, Estimate, verdict, widened
from gmplab_analysis.values import show_place

from ..study.model import Study
from ..sweep.measure_check import named_measures
from .findings import LIMITS_OF_A_HOST, Finding, Outcome

_MOST_ROWS = 40
_SUMMARIES = {
    Outcome.AGREE: "agree statistically",
    Outcome.UNCLEAR: "are neither confirmed nor contradicted",
    Outcome.DIFFER: "differ by more than chance",
}

# An outcome, and how the table puts it.
Judgement = tuple[Outcome, str]


class _Row(NamedTuple):
    outcome: Outcome
    cells: list[str]


@dataclass(frozen=True)
class _Claim:
    """One number of the artifact, beside the same number from the repeated runs."""

    point: str
    measure: Measure
    is_ratio: bool
    packed: Reading
    repeated: Reading
    same_kind_of_host: bool

    def show(self, reading: Reading) -> str:
        if not (estimate := reading.estimate):
            return reading.missing
        return show_ratio(estimate) if self.is_ratio else show_estimate(self.measure, estimate)


def compare_ratios(
    study: Study, packed: Sequence[Cell], repeated: Sequence[Cell], kind: str
) -> Finding:
    """`packed` and `repeated` are the same points in the same order. `kind` names them."""
    claims = list(_claims(study, packed, repeated))
    rows = []
    for claim in claims:
        outcome, reason = _judge(claim, len(claims))
        sides = claim.show(claim.packed), claim.show(claim.repeated)
        rows.append(_Row(outcome, [claim.point, _quantity(claim), *sides, reason]))
    for old, new in zip(packed, repeated, strict=True):
        if judgement := _judge_failures(old, new):
            outcome, reason = judgement
            sides = failures(old) or "none", failures(new) or "none"
            rows.append(_Row(outcome, [show_place(new.axes), "failed runs", *sides, reason]))
    if not rows:
        return Finding(Outcome.UNCLEAR, f"no {kind} run has a number to compare")
    rows.sort(key=lambda row: row.outcome, reverse=True)
    worst = rows[0].outcome
    count = sum(row.outcome == worst for row in rows)
    table = TextTable(
        f"The {_MOST_ROWS} that agree least" if rows[_MOST_ROWS:] else "",
        ["point", "quantity", "in the artifact", "here", "outcome"],
        [row.cells for row in rows[:_MOST_ROWS]],
    )
    summary = f"{count:,} of {len(rows):,} {kind} results {_SUMMARIES[worst]}"
    return Finding(worst, summary, table=table.without_empty_columns())


def _claims(study: Study, packed: Sequence[Cell], repeated: Sequence[Cell]) -> Iterator[_Claim]:
    twin = {id(new): old for old, new in zip(packed, repeated, strict=True)}
    named = [Measure.parse(name) for _, name in named_measures(study)]
    for _, group in group_along(repeated, study.series):
        first = group[0]
        leads = study.series and first.axes[study.series] == study.labels(study.series)[0]
        baseline = first if leads and group[1:] else None
        measures = dict.fromkeys([main_measure([twin[id(cell)] for cell in group]), *named])
        for new in group[1:] if baseline else group:
            old = twin[id(new)]
            for measure in measures:
                if baseline:
                    was = read_ratio(old, twin[id(baseline)], measure)
                    now = read_ratio(new, baseline, measure)
                else:
                    was, now = read(old, measure), read(new, measure)
                if was.estimate:
                    alike = _host_kinds(old) == _host_kinds(new)
                    yield _Claim(show_place(new.axes), measure, bool(baseline), was, now, alike)


def _host_kinds(cell: Cell) -> set[str | None]:
    return {run["environment"].get("host_kind") for run in cell.records}


def _quantity(claim: _Claim) -> str:
    return claim.measure.label + (" over the baseline's" if claim.is_ratio else "")


def _judge(claim: _Claim, among: int) -> Judgement:
    was, now = claim.packed.estimate, claim.repeated.estimate
    if not was or not now:
        return Outcome.UNCLEAR, "unclear: no number here"
    if objections := claim.packed.objections | claim.repeated.objections:
        return Outcome.UNCLEAR, f"unclear: {', '.join(sorted(objections))}"
    if min(was.runs, now.runs) < ENOUGH_RUNS:
        return Outcome.UNCLEAR, "unclear: too few runs"
    if not claim.is_ratio and not claim.same_kind_of_host:
        return Outcome.UNCLEAR, "unclear: another kind of host, and no baseline"
    wide_was, wide_now = widened(was, among), widened(now, among)
    if _lies_above(wide_was, wide_now) or _lies_above(wide_now, wide_was):
        return Outcome.DIFFER, "differs"
    if not claim.is_ratio:
        precise = wide_now.reach(was.value) <= NOISY
        return (Outcome.AGREE, "agrees") if precise else (Outcome.UNCLEAR, "unclear: noisy runs")
    before, after = verdict(was, among), verdict(now, among)
    if {before, after} == {"lower", "higher"}:
        return Outcome.DIFFER, f"differs: {before} in the artifact, {after} here"
    if before == after == "unclear":
        return Outcome.AGREE, "agrees: neither shows a difference"
    if before in (after, "unclear") or wide_now.reach(was.value) <= NEGLIGIBLE:
        return Outcome.AGREE, "agrees"
    return Outcome.UNCLEAR, f"unclear: {before} in the artifact, {after} here"


def _lies_above(upper: Estimate, lower: Estimate) -> bool:
    """By more than is negligible. Two hosts always differ a little, and many runs would show it."""
    return upper.low > lower.high + NEGLIGIBLE * abs(lower.high)


def _judge_failures(old: Cell, new: Cell) -> Judgement | None:
    """None if the same kinds of failure occur at both, or none at either."""
    was, now = ({run["status"] for run in cell.failures} for cell in (old, new))
    if now - was - LIMITS_OF_A_HOST:
        return Outcome.DIFFER, "differs"
    return (Outcome.UNCLEAR, "unclear") if was != now else None
