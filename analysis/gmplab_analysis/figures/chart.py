"""Divides a study's points among a figure's panels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..design.axes import Design
from ..design.figure_specs import Figure
from ..errors import BadInputError
from ..measures.readings import count_ratios
from ..records import grouping
from ..records.results import Cell, Results
from ..values import Json, show_label
from .drawing import bounds, style
from .drawing.looks import Look, graded_looks, looks
from .drawing.panel import SIMULATED, Panel
from .drawing.scale import Scale
from .kinds import KINDS

# A marker that is to hold more than this many others would hide its neighbours.
_MOST_NESTED = 3


@dataclass(frozen=True)
class Chart:
    study: Design
    figure: Figure
    panels: list[Panel]
    # For each series that is a preset under another name, that preset.
    presets: dict[str, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.study.title if self.figure.title is None else self.figure.title

    @property
    def cells(self) -> list[Cell]:
        return list({id(cell): cell for panel in self.panels for cell in panel.cells}.values())

    def looks(self) -> dict[str, Look]:
        """Each series' look. It depends on the whole axis, so a study's figures all agree."""
        found = self._usual_looks()
        if colours := style.in_force().colours:
            ranked = sorted(found, key=self.study.specs.rank_of)
            for place, name in enumerate(ranked):
                found[name] = replace(found[name], colour=colours[place % len(colours)])
        for name, look in found.items():
            if asked := self.study.specs.looks.get(name.removesuffix(SIMULATED)):
                found[name] = look.changed_by(asked)
        # Those that are hollow anyway go outside.
        ranks = {name: (look.hollow, place) for place, (name, look) in enumerate(found.items())}
        pairs = {pair for panel in self.panels for pair in panel.coinciding()}
        nested = [sorted(pair, key=ranks.__getitem__) for pair in pairs]
        for inner, outer in sorted(nested, key=lambda pair: ranks[pair[1]]):
            around = min(max(found[outer].hollow, found[inner].hollow + 1), _MOST_NESTED)
            found[outer] = replace(found[outer], hollow=around)
        return found

    def _usual_looks(self) -> dict[str, Look]:
        labels = self.study.labels(self.figure.series) if self.figure.series else []
        names = [*map(show_label, labels)]
        shown = [mark.series for panel in self.panels for mark in panel.marks]
        numbers, _ = grouping.positions(labels) or ([], "")
        if numbers and set(shown) <= set(names):
            return graded_looks([name for _, name in sorted(zip(numbers, names, strict=True))])
        return looks([*names, *shown], self.presets)

    def scales(self, panel: Panel, values: Sequence[float]) -> tuple[Scale, Scale | None]:
        """For the panel's measure and its x. Each has the unit that suits most panels like it."""
        unit, x_unit = self._units[_family(panel)]
        x_scale = panel.x_scale()
        return (
            replace(panel.y_scale(values), unit=unit[1], size=unit[0]),
            replace(x_scale, unit=x_unit[1], size=x_unit[0]) if x_scale else None,
        )

    @cached_property
    def _units(self) -> dict[str, tuple[tuple[float, str], tuple[float, str]]]:
        """By family: the size and the name of the measure's unit, and those of x's."""

        def middle(scales: Sequence[Scale | None]) -> tuple[float, str]:
            units = sorted((scale.size, scale.unit) for scale in scales if scale)
            return units[(len(units) - 1) // 2] if units else (1, "")

        families: dict[str, list[Panel]] = {}
        for panel in self.panels:
            families.setdefault(_family(panel), []).append(panel)
        units = {}
        for family, panels in families.items():
            # A panel in which every run failed has no say.
            panels = [panel for panel in panels if panel.values()] or panels
            own = [panel.y_scale(panel.values()) for panel in panels]
            units[family] = middle(own), middle([panel.x_scale() for panel in panels])
        return units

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
    _require_units_to_suit(figure, panels)
    return Chart(study, figure, panels, _presets_of_series(results.cells, figure.series))


def _family(panel: Panel) -> str:
    """Panels of one family have one unit. So do all the quantiles of a histogram."""
    quantile = panel.measure.quantile
    return f"{quantile[0] if quantile else panel.measure} {panel.unit} {panel.x_unit}"


def _require_units_to_suit(figure: Figure, panels: Sequence[Panel]) -> None:
    x_units = [panel.x_unit for panel in panels if panel.x_unit is not None]
    for key in ("x_limits", "x_ticks", "y_limits", "y_ticks"):
        units = x_units if key.startswith("x") else [panel.unit for panel in panels]
        written = getattr(figure, key)
        if written and not units:
            raise BadInputError(f"{key} is for numbers, and this figure's x has names")
        if written and not any(bounds.suits(written, unit) for unit in units):
            example = {"_ns": 'times, such as "10us"', "_bytes": 'sizes, such as "1MiB"'}
            needed = example.get(units[0], "plain numbers")
            raise BadInputError(f"{key} does not have the unit of its axis, which takes {needed}")


def _presets_of_series(cells: Sequence[Cell], axis: str | None) -> dict[str, str]:
    """Empty unless the series differ in their presets, and so stand for those."""
    found: dict[str, set[str]] = {}
    for cell in cells:
        preset = cell.resolved.get("base_policy") or cell.resolved["policy"]
        found.setdefault(grouping.series_name(cell, axis), set()).add(preset)
    presets = {name: each.pop() for name, each in found.items() if len(each) == 1}
    return presets if len(found) == 1 or len(set(presets.values())) > 1 else {}
