"""Where the Ps' time went: a stacked bar for each point."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Self

from matplotlib.artist import Artist
from matplotlib.patches import Patch

from ...design.axes import Design
from ...measures import caveats
from ...measures.formatting import show_estimate
from ...measures.measure import Measure, common_unit, main_measure
from ...measures.naming import place_name
from ...measures.readings import Reading, read, why_missing
from ...measures.time_split import IDLE_WITH_WORK, STATES, Split, sampling_note, split
from ...measures.validity import objections
from ...records.results import Cell
from ...values import Json
from ..drawing import sizes, symbols, text
from ..drawing.looks import STATE_COLOURS, Look, ink_on
from ..drawing.panel import Frame, Mark, Panel
from ..drawing.scale import Scale

_ROW_HEIGHT = 0.19
_MIDDLE = "center_baseline"
_WASTED = "idle_with_work"
_NAMES = {**{s: name for s, name in STATES.items() if s != "idle"}, _WASTED: IDLE_WITH_WORK}
_NAMES["idle"] = STATES["idle"]
# In grey, these tell apart the states whose colours are equally light.
_HATCHES = {"lock_wait": "xxxxx", "blocked": ".....", "collector": "\\" * 5, _WASTED: "/////"}


class TimeSplit(Panel):
    """A bar is the whole of a point's time, or with a baseline as long as that time is."""

    @classmethod
    def choose_measure(cls, study: Design, asked: str | None, cells: Sequence[Cell]) -> Measure:
        return main_measure(cells)

    def read(self, cell: Cell) -> Reading:
        missing = "" if split(cell) else why_missing(cell)
        if not missing and self.relative:
            baseline = self.baseline_beside(cell)
            missing = "" if baseline and split(baseline) else "no baseline"
        reading = Reading(None, read(cell, self.measure).doubts, missing)
        return reading.with_objections(objections(self.measure, cell, self.series_beside(cell)))

    def stack(self, mark: Mark) -> dict[str, float]:
        """The lengths of a bar's parts, in percent. The two kinds of idleness do not overlap."""
        own = _known(mark.cell)
        wasted = own.idle_with_work or 0
        shares = own.shares | {_WASTED: wasted, "idle": own.shares["idle"] - wasted}
        whole = _known(self.baseline_beside(mark.cell)) if self.relative else own
        return {state: 100 * shares[state] * own.total_ns / whole.total_ns for state in _NAMES}

    def values(self) -> list[float]:
        return [sum(self.stack(mark).values()) for mark in self._present]

    @property
    def quantity(self) -> str:
        return self._share_of(self.baseline)

    @property
    def y_label(self) -> str:
        return self.figure.y_label or self._share_of(self.label_of(self.baseline))

    def _share_of(self, baseline: str) -> str:
        return f"% of {baseline}'s time on all Ps" if self.relative else "% of all Ps' time"

    def rows(self) -> Iterator[Json]:
        for mark in self.marks:
            parts: Json = dict.fromkeys(_NAMES) if mark.reading.missing else self.stack(mark)
            if not mark.reading.missing and _known(mark.cell).idle_with_work is None:
                parts[_WASTED] = None
            row = self.row(mark, **parts)
            yield {key: value for key, value in row.items() if key not in ("y", "low", "high")}

    def method(self, panels: Sequence[Self]) -> str:
        splits = [_known(mark.cell) for panel in panels for mark in panel._present]
        if not splits:
            return ""
        runs = caveats.show_runs(each.runs for each in splits)
        beside = " or ".join(dict.fromkeys(panel.measure.label for panel in panels))
        return (
            f"Summed over {runs}, with the {beside} on the right. {sampling_note(splits)}".strip()
        )

    def height(self, inches: float) -> float:
        return len(self._rows) * self._row_height(inches) + sizes.margin_below()

    def legend(self, looks: Mapping[str, Look]) -> dict[str, Artist]:
        stacks = [*map(self.stack, self._present)]
        seen = [state for state in _NAMES if any(stack[state] for stack in stacks)]
        return {_NAMES[state]: Patch(**_fill(state)) for state in seen}

    @property
    def y_axis(self) -> None:
        return None

    def y_scale(self, values: Sequence[float]) -> Scale:
        """That of the numbers beside the bars. The bars themselves are in percent."""
        found = (self.measure.estimate(mark.cell) for mark in self.marks)
        return Scale(*common_unit(self.measure.unit, [x.value for x in found if x]), False)

    def draw(self, frame: Frame) -> None:
        axes, rows = frame.axes, self._rows
        Scale("", 1, False).apply(axes.xaxis, self.y_label, 0.6 * frame.inches)
        axes.set_xlim(0, max(frame.values, default=100))
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_yticks(range(len(rows)), self._names(frame.inches))
        axes.tick_params(axis="y", length=0)
        axes.grid(False)
        times = axes.secondary_yaxis("right")
        unit = frame.scale.unit, frame.scale.size
        times.set_yticks(range(len(rows)), [self._outcome(row, unit) for row in rows])
        times.tick_params(length=0)
        times.spines[:].set_visible(False)
        for place, (row, label) in enumerate(zip(rows, axes.get_yticklabels(), strict=True)):
            if isinstance(row, str):
                label.set_fontweight("bold")
            elif row.reading.missing:
                symbols.crosses(axes, [(0.025, place)], "black", axes.get_yaxis_transform())
            else:
                for state, start, length in self._parts(row):
                    axes.barh(place, length, 0.8, start, clip_on=False, **_fill(state))

    def finish(self, frame: Frame) -> None:
        """Gives the parts their numbers where there is room, and a missing bar its cause."""
        axes = frame.axes
        inches = axes.bbox.width / axes.figure.dpi / axes.get_xlim()[1]
        for place, mark in enumerate(self._rows):
            if isinstance(mark, str):
                continue
            if why := mark.reading.missing:
                cause = axes.annotate(why, (0, place), (11, 0), "data", "offset points", va=_MIDDLE)
                text.place_clear(cause, [cause.xyann], axes.bbox.padded(5), [])
                continue
            for state, start, length in self._parts(mark):
                number, colour = f"{length:.0f}", _fill(state)["fc"]
                if self.figure.numbers and length * inches >= text.width(number) + text.GAP:
                    label = axes.text(start + length / 2, place, number, ha="center", va=_MIDDLE)
                    label.set(color=ink_on(colour), bbox={"fc": colour, "lw": 0, "pad": 0})

    def _parts(self, mark: Mark) -> Iterator[tuple[str, float, float]]:
        start = 0.0
        for state, length in self.stack(mark).items():
            if length:
                yield state, start, length
                start += length

    def _outcome(self, row: Mark | str, unit: tuple[str, float]) -> str:
        if isinstance(row, str) or not (found := self.measure.estimate(row.cell)):
            return ""
        dagger = f" {symbols.DAGGER}" * bool(row.reading.doubts)
        return show_estimate(self.measure, found, interval=False, unit=unit) + dagger

    @property
    def _present(self) -> list[Mark]:
        return [mark for mark in self.marks if not mark.reading.missing]

    @cached_property
    def _rows(self) -> list[Mark | str]:
        """The bars, under a heading for each value of x."""
        rows: list[Mark | str] = []
        for x in sorted(dict.fromkeys(mark.x for mark in self.marks), key=self.rank):
            group = [mark for mark in self.marks if mark.x == x]
            rows += [self._name_of_x(group[0])] if self._has_headings else []
            rows += group
        return rows

    @property
    def _has_headings(self) -> bool:
        return self.figure.x is not None and len({mark.series for mark in self.marks}) > 1

    def _name_of_x(self, mark: Mark) -> str:
        return place_name(self.study, {self.figure.x or "": mark.x})

    def _names(self, inches: float) -> list[str]:
        by_x = self.figure.x is not None and not self._has_headings
        names = [
            row
            if isinstance(row, str)
            else self._name_of_x(row)
            if by_x
            else self.label_of(row.series)
            for row in self._rows
        ]
        return [text.wrap(name, 0.33 * inches) for name in names]

    def _row_height(self, inches: float) -> float:
        return max(
            _ROW_HEIGHT * sizes.text_scale(),
            sizes.line_height() * max(map(text.line_count, self._names(inches))),
        )


def _known(cell: Cell | None) -> Split:
    found = cell and split(cell)
    assert found
    return found


def _fill(state: str) -> Json:
    colour = STATE_COLOURS["idle" if state == _WASTED else state]
    return {"fc": colour, "ec": "0.2", "lw": 0.4, "hatch": _HATCHES.get(state, "")}
