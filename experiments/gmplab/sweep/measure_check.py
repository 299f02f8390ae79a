"""Notices a misspelt measure in a sweep's first runs, rather than in `plot` the next morning."""

from collections.abc import Hashable, Iterator, Sequence

from gmplab_analysis.design.toml_lines import KeyPath
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.terminal import note
from gmplab_analysis.values import Json

from ..study.model import Study
from ..study.points import Point


class MeasureCheck:
    """Checks the measures' names once it has seen a run of each workload under each scheduler.

    A parameter can add a measure too. So this only warns, and the sweep goes on.
    """

    def __init__(self, study: Study, points: Sequence[Point]) -> None:
        self._source = study.source
        self._named = list(named_measures(study))
        self._awaited = set(map(_mix, points)) if self._named else set()
        self._samples: list[Json] = []

    def see(self, point: Point, record: Json) -> None:
        if record["status"] != "ok" or _mix(point) not in self._awaited:
            return
        self._awaited.remove(_mix(point))
        self._samples.append(record)
        if not self._awaited:
            self._warn()

    def _warn(self) -> None:
        from gmplab_analysis.measures.measure import Measure

        for path, name in self._named:
            try:
                with self._source.blaming(path):
                    Measure.parse(name).check(self._samples)
            except BadInputError as error:
                note(f"warning: {error}\n  Correct it at any time; the runs so far are kept.")


def _mix(point: Point) -> Hashable:
    choices = [each for each in point.request.settings.items() if "." not in each[0]]
    return point.request.workload, point.resolved["policy"], point.simulated, frozenset(choices)


def named_measures(study: Study) -> Iterator[tuple[KeyPath, str]]:
    """Each measure that the study names, with the place where it does."""
    named: list[tuple[KeyPath, str]] = []
    if study.precision and study.precision.measure:
        named.append((("repeats", "measure"), study.precision.measure))
    for place, figure in enumerate(study.specs.figure):
        if figure.kind != "cdf":  # Whose y is a histogram.
            named += [(("figure", place, "y"), name) for name in figure.y]
        if "cost" in figure.model_fields_set:
            named.append((("figure", place, "cost"), figure.cost))
    for section, specs in (("table", study.specs.table), ("ratio", study.specs.ratio)):
        for place, spec in enumerate(specs):
            named += [((section, place, "y"), name) for name in spec.y]
    # No single run holds the answer of a search.
    return (each for each in named if not (study.search and study.search.metric in each[1]))
