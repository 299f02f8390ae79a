"""Divides a study's points among a figure's panels."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..design.axes import Design
from ..design.figure_specs import Figure
from ..measures.readings import count_ratios
from ..records import grouping
from ..records.results import Cell, Results
from ..values import Json, show_label
from .drawing import style
from .drawing.panel import Panel
from .drawing.style import Look
from .kinds import KINDS


@dataclass(frozen=True)
class Chart:
    study: Design
    figure: Figure
    panels: list[Panel]

    @property
    def title(self) -> str:
        return self.study.title if self.figure.title is None else self.figure.title

    @property
    def cells(self) -> list[Cell]:
        return list({id(cell): cell for panel in self.panels for cell in panel.cells}.values())

    def looks(self) -> dict[str, Look]:
        """Each series' look. It depends on the whole axis, so a study's figures all agree."""
        labels = self.study.labels(self.figure.series) if self.figure.series else []
        names = [*map(show_label, labels)]
        shown = [mark.series for panel in self.panels for mark in panel.marks]
        numbers, _ = grouping.positions(labels) or ([], "")
        if numbers and set(shown) <= set(names):
            return style.graded_looks(
                [name for _, name in sorted(zip(numbers, names, strict=True))]
            )
        return style.looks([*names, *shown])

    def rows(self) -> Iterator[Json]:
        return (row for panel in self.panels for row in panel.rows())


def chart(results: Results, declared: Figure) -> Chart:
    """There is a panel for each measure, at each place on the axes that the figure does not use."""
    study, kind = results.study, KINDS[declared.kind]
    figure = kind.complete(study, declared)
    cells = grouping.select(results.cells, figure)
    used = (figure.x, figure.rows, figure.series, *grouping.fixed_place(figure))
    groups = grouping.group_along(cells, *used)
    if figure.baseline is None and figure.series and figure.kind in ("ratios", "scaling"):
        # One baseline for all panels, even if an exclusion leaves some without it.
        figure = figure.model_copy(update={"baseline": cells[0].axes[figure.series]})
    measures = [kind.choose_measure(study, asked, cells) for asked in figure.y]
    subjects = [(measure, *group) for measure in measures for group in groups]
    for place, group in groups if not measures else ():
        # Without a y, each workload gets what suits it. Points that all failed follow the rest.
        like = group if any(cell.ok for cell in group) else cells
        subjects.append((kind.choose_measure(study, None, like), place, group))
    panels = [part for subject in subjects for part in kind(study, figure, *subject).parts()]
    among = count_ratios(
        mark.reading
        for panel in panels
        for mark in panel.marks
        if panel.relative and mark.series != panel.baseline
    )
    for panel in panels:
        panel.among = max(among, 1)
    return Chart(study, figure, panels)
