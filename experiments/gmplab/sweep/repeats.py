"""How many seeds each point runs: all, or as many as make its interval narrow enough."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from gmplab_analysis.records.results import Cell

from ..store.reading import collect
from ..store.store import Block, Store
from ..study.model import Precision, Study
from ..study.points import Point

# Each look at an interval is a chance to stop on a lucky one, so there are few.
_GROWTH = 1.5


class Repeats:
    """Points that are compared with each other form a group, and run the same seeds."""

    def __init__(self, study: Study, points: Sequence[Point], blocks: Iterable[Block]) -> None:
        self._study = study
        self._groups = _groups(study, points) if study.precision else [[each.id for each in points]]
        self._counts = [len(study.first_seeds)] * len(self._groups)
        self._open = list(range(len(self._groups))) if study.precision else []
        # Points whose interval is still too wide at the most repeats.
        self.too_wide = 0

        group_of = {at: group for group in self._open for at in self._groups[group]}
        for block in blocks:
            for group in {group_of[at] for at in group_of.keys() & block.members.keys()}:
                while block.seed not in study.seeds[: self._counts[group]]:
                    self._grow(group)

    def wanted(self) -> Iterator[tuple[int, list[str]]]:
        """Each seed, with the points that are to run it."""
        for place, seed in enumerate(self._study.seeds[: max(self._counts)]):
            groups = zip(self._groups, self._counts, strict=True)
            yield seed, [at for group, count in groups if place < count for at in group]

    def extend(self, store: Store) -> bool:
        """Once all that is wanted has run: gives more seeds to the groups that need them."""
        precision = self._study.precision
        if not precision or not self._open:
            return False
        ids = {at for group in self._open for at in self._groups[group]}
        cells = collect(store, self._study, brief=True, points=ids).cells
        ordered = [at for at in store.planned() if at in ids]
        with self._study.source.blaming(("repeats", "measure")):
            verdicts = _too_wide(self._study, precision, cells)
            wide = {at for at, verdict in zip(ordered, verdicts, strict=True) if verdict}

        unsure, self._open = self._open, []
        for group in unsure:
            count = len(wide.intersection(self._groups[group]))
            if count and self._counts[group] < len(self._study.seeds):
                self._grow(group)
                self._open.append(group)
            else:
                self.too_wide += count
        return bool(self._open)

    def _grow(self, group: int) -> None:
        self._counts[group] = min(math.ceil(self._counts[group] * _GROWTH), len(self._study.seeds))


def _groups(study: Study, points: Sequence[Point]) -> list[list[str]]:
    compared = study.baselines
    others = [axis for axis in study.axes if axis not in compared]
    groups = defaultdict(list)
    for point in points:
        groups[tuple(point.axes[axis] for axis in others)].append(point.id)
    return list(groups.values())


def _too_wide(study: Study, precision: Precision, cells: Sequence[Cell]) -> Iterator[bool]:
    """Whether each cell's interval is too wide. A point without an estimate gets no more seeds."""
    from gmplab_analysis.measures.measure import Measure, main_measure

    name = precision.measure or (study.search.metric if study.search else None)
    named = Measure.parse(name) if name else None
    if named:
        named.check(record for cell in cells for record in cell.ok)
    for cell in cells:
        estimate = (named or main_measure([cell])).estimate(cell)
        if estimate is None:
            yield False
        else:
            reach = max(estimate.high - estimate.value, estimate.value - estimate.low)
            yield estimate.runs < precision.fewest or reach > precision.within * abs(estimate.value)
