"""A study's [[ratio]] sections as LaTeX macros, so that a paper's sentences follow its data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ..design.figure_specs import MACRO_SUFFIXES, NamedRatio
from ..measures import caveats
from ..measures.formatting import differs, ratio_parts, show_estimate, show_judged
from ..measures.measure import Measure, common_unit, main_measure
from ..measures.naming import place_name
from ..measures.readings import NO_VERDICT, Reading, count_ratios, provenance, read, read_ratio
from ..output.latex import escape
from ..output.text_table import TextTable
from ..records import grouping
from ..records.results import Cell, Results
from ..values import Json, show_label


@dataclass(frozen=True)
class Quoted:
    """A named ratio, with all that a sentence may say of it."""

    name: str
    measure: Measure
    ratio: Reading
    # The series and its baseline: their labels, and their own readings.
    labels: tuple[str, str]
    readings: tuple[Reading, Reading]
    origin: str
    # None if the study excludes the point.
    cell: Cell | None

    @classmethod
    def of(cls, results: Results, spec: NamedRatio) -> Self:
        """The study's checks have filled in the spec's `series` and `baseline`."""
        study, axis = results.study, spec.series or ""
        cells = grouping.select(results.cells, spec)
        own, bases = ([c for c in cells if c.axes[axis] == x] for x in (spec.of, spec.baseline))
        pair = own + bases
        measure = Measure.parse(spec.y[0]) if spec.y else main_measure(pair)
        measure.check(run for cell in pair for run in cell.ok)
        if len(own) == len(bases) == 1:
            ratio = read_ratio(own[0], bases[0], measure)
            readings = read(own[0], measure), read(bases[0], measure)
            # In a sentence the ratio stands alone, so it bears the doubts about its two parts too.
            ratio = replace(ratio, doubts=ratio.doubts.union(*(x.doubts for x in readings)))
        else:
            why = "runs of several builds or hosts" if own and bases else "excluded from the study"
            ratio = Reading(None, missing=why)
            readings = ratio, ratio
        fixed = {
            key: x
            for key, x in grouping.fixed_place(spec).items()
            if key not in ("procs", "machine")
        }
        origin = [caveats.origin(pair or cells, quick=study.quick), place_name(study, fixed)]
        label, base = (study.specs.label_of(show_label(x)) for x in (spec.of, spec.baseline))
        return cls(
            spec.name,
            measure,
            ratio,
            (label, base),
            readings,
            "; ".join(filter(None, origin)),
            own[0] if own else None,
        )

    @property
    def subject(self) -> str:
        return f"{self.measure.label} of {self.labels[0]} relative to {self.labels[1]}"


class Macros:
    def __init__(self, ratios: Sequence[Quoted]) -> None:
        self._ratios = ratios
        self._among = count_ratios(each.ratio for each in ratios)

    def latex(self) -> str:
        """The file needs no package. What a sentence should not rest on is also a LaTeX warning."""
        lines = []
        for each in self._ratios:
            lines.append(f"% {escape(f'{each.subject}. {each.origin}.')}")
            texts = self._texts(each)
            lines += [rf"\newcommand{{\{each.name}{x}}}{{{texts[x]}}}" for x in MACRO_SUFFIXES]
            if doubt := self._doubt(each):
                # A warning is written out and not typeset, so it takes no escapes.
                plain = "".join(
                    x if x.isascii() and (x.isalnum() or x in ":,;") else " " for x in doubt
                )
                lines.append(rf"\PackageWarningNoLine{{gmplab}}{{The ratio {each.name} {plain}}}")
        return "\n".join(lines) + "\n"

    def warnings(self) -> list[str]:
        return [f"the ratio {each.name} {x}" for each in self._ratios if (x := self._doubt(each))]

    def rows(self) -> Iterator[Json]:
        """For the CSV file, in the records' own units."""
        for each in self._ratios:
            yield {
                "name": each.name,
                "quantity": str(each.measure),
                **each.ratio.columns("ratio", "ratio_"),
                "verdict": each.ratio.verdict(self._among),
                **each.readings[0].columns(),
                **each.readings[1].columns("baseline", "baseline_"),
                **(
                    provenance(each.cell, each.ratio)
                    if each.cell
                    else {"missing": each.ratio.missing}
                ),
            }

    def text(self) -> TextTable:
        rows = [
            [
                each.name,
                each.subject,
                each.origin,
                show_judged(each.ratio, self._among),
                ", ".join(sorted(each.ratio.doubts)),
            ]
            for each in self._ratios
        ]
        header = ["macro", "quantity", "where", "ratio", "flags"]
        notes = [*filter(None, [caveats.correction(self._among)])]
        return TextTable("Numbers for the text", header, rows, notes, [3]).without_empty_columns()

    def _texts(self, quoted: Quoted) -> dict[str, str]:
        """The LaTeX of each macro, by the suffix of its name."""
        ratio, found = quoted.ratio, quoted.ratio.estimate
        values = [each.estimate.value for each in quoted.readings if each.estimate]
        unit = common_unit(quoted.measure.unit, values)

        def estimate(reading: Reading) -> str:
            if not reading.estimate:
                return _missing(reading)
            shown = show_estimate(quoted.measure, reading.estimate, interval=False, unit=unit)
            return _qualified(escape(shown).replace(" ", "~"), reading)

        texts = {
            "Series": escape(quoted.labels[0]),
            "Baseline": escape(quoted.labels[1]),
            "Value": estimate(quoted.readings[0]),
            "BaselineValue": estimate(quoted.readings[1]),
            "Origin": escape(quoted.origin),
        }
        if not found:
            return dict.fromkeys(MACRO_SUFFIXES, _missing(ratio)) | texts
        value, low, high = ratio_parts(found)
        change = 100 * abs(found.value - 1)
        percent = f"{change:,.0f}" if change >= 9.95 else f"{change:.2g}"
        return texts | {
            "": _qualified(escape(f"{value}×"), ratio),
            "Low": escape(f"{low}×"),
            "High": escape(f"{high}×"),
            "Percent": _qualified(escape(f"{percent}%"), ratio),
            "Verdict": escape(ratio.verdict(self._among) or ""),
        }

    def _doubt(self, quoted: Quoted) -> str:
        ratio = quoted.ratio
        if not ratio.estimate:
            return f"is missing: {ratio.missing}"
        verdict = ratio.verdict(self._among)
        stands = differs(ratio, self._among) or verdict == "no difference"
        doubts = [] if stands else [f"has {verdict}" if verdict != "unclear" else "is unclear"]
        doubts += [f"is flagged {', '.join(sorted(ratio.doubts))}"] if ratio.doubts else []
        return " and ".join(doubts)


def _qualified(number: str, reading: Reading) -> str:
    if reading.objections:
        return rf"{number}~\textbf{{[{NO_VERDICT}]}}"
    return number + r"$^\dagger$" * bool(reading.doubts)


def _missing(reading: Reading) -> str:
    return rf"\textbf{{[missing: {escape(reading.missing)}]}}"
