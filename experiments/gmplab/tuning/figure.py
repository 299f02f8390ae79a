"""The search's figure: the Pareto front of two objectives, or else the course of the one."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Self

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gmplab_analysis.design.figure_specs import Figure
from gmplab_analysis.figures.chart import Chart
from gmplab_analysis.figures.drawing import sizes, style, symbols
from gmplab_analysis.figures.drawing.looks import Look
from gmplab_analysis.figures.drawing.panel import Frame, Panel
from gmplab_analysis.figures.drawing.scale import Scale
from gmplab_analysis.figures.page import compose, pages
from gmplab_analysis.measures import caveats
from gmplab_analysis.measures.measure import Measure
from gmplab_analysis.measures.objectives import LABELS, loss, mean_ratio
from gmplab_analysis.output.files import Outputs
from gmplab_analysis.values import Json

from .comparisons import TUNED_ON, Comparison
from .run import TunedPresets
from .search import SearchResult
from .trial import Trial, front

_COLOURS = ("#0072B2", "#D55E00")
_MARKERS = ("o", "s")
_HEIGHT = 2.3
_BARRED: Json = {"color": "0.65", "marker": "x", "ms": 3, "mew": 0.6, "lw": 0}
_TESTED: Json = {"marker": "*", "ms": 9, "mec": "black", "mew": 0.5, "lw": 0, "zorder": 5}
# A trial that is this many times worse than the baseline and the front would squeeze the rest.
_VIEW = 1.5


def draw(tuned: TunedPresets, outputs: Outputs, stem: str) -> Path:
    tuning = tuned.tuning
    figure = Figure(name=stem, title=tuning.written.title or f"Tuning {tuning.written.base}")
    chart = Chart(tuned.test.study, figure, [_Trials(tuned, figure)])
    with style.applied():
        return style.save(compose(next(pages(chart))), outputs, stem)


class _Trials(Panel):
    """The panel of trials. The page gets its machine and its warnings from the test's cells."""

    def __init__(self, tuned: TunedPresets, figure: Figure) -> None:
        super().__init__(tuned.test.study, figure, Measure("ops"), {}, tuned.test.cells)
        self.marks = []
        self._tuned, self._baseline_name = tuned, tuned.tuning.baseline
        self._objectives: Sequence[str] = tuned.tuning.written.objectives
        self._is_pareto = len(self._objectives) == 2
        trials = [trial for found in tuned.searches for trial in found.trials]
        fronts = [trial for found in tuned.searches for trial in self._best(found)]
        limits: dict[str, float] = {
            name: _VIEW * max(1, *(loss(name, trial.ratios[name]) for trial in fronts))
            for name in self._objectives
        }
        scored = [trial for trial in trials if trial.ratios]
        self._shown = [
            trial
            for trial in scored
            if all(loss(name, ratio) <= limits[name] for name, ratio in trial.ratios.items())
        ]
        self._absent = {
            "failed or refused": len(trials) - len(scored),
            "beyond the axes": len(scored) - len(self._shown),
        }

    def height(self, inches: float) -> float:
        return _HEIGHT + sizes.margin_below()

    def legend(self, looks: Mapping[str, Look]) -> dict[str, Artist]:
        entries: dict[str, Artist] = {
            found.name: Line2D([], [], color=colour, marker=marker, ms=3)
            for found, colour, marker in zip(self._tuned.searches, _COLOURS, _MARKERS, strict=False)
        }
        if any(trial.status != "ok" for trial in self._shown):
            entries["cannot win"] = Line2D([], [], **_BARRED)
        return entries | {"choice, on unseen seeds": Line2D([], [], color="white", **_TESTED)}

    def method(self, panels: Sequence[Self]) -> str:
        tuning = self._tuned.tuning
        line = "the Pareto front" if self._is_pareto else "the best so far"
        absent = ", ".join(f"{count} {why}" for why, count in self._absent.items() if count)
        return (
            f"A dot is a trial: the geometric mean of the workloads tuned on, in"
            f" {caveats.show_runs([len(tuning.seeds)])} each. The line is {line}, which luck"
            f" flatters. A star has {len(tuning.test_seeds)} other seeds, with"
            f" {caveats.confidence([len(tuning.test_seeds)])} intervals."
        ) + (absent and f" Not shown: {absent}.")

    def draw(self, frame: Frame) -> None:
        axes = frame.axes
        for found, colour, marker in zip(self._tuned.searches, _COLOURS, _MARKERS, strict=False):
            fit = [trial for trial in found.trials if trial.status == "ok" and trial in self._shown]
            self._plot(axes, fit, color=colour, marker=marker, ms=2.5, mew=0, alpha=0.45, lw=0)
            line = {"marker": marker, "ms": 3, "drawstyle": "steps-post", "zorder": 3}
            self._plot(axes, self._best(found), color=colour, **line)
            self._star(axes, found, colour)
        self._plot(axes, [trial for trial in self._shown if trial.status != "ok"], **_BARRED)

        axes.axhline(1, **symbols.reference_line(0))
        self._scale(self._objectives[0]).apply(axes.yaxis, self._name(self._objectives[0]), _HEIGHT)
        if self._is_pareto:
            axes.axvline(1, **symbols.reference_line(0))
            across = self._objectives[1]
            self._scale(across).apply(
                axes.xaxis, self._name(across), frame.inches - sizes.margin_left()
            )
        else:
            axes.set_xlabel("trial")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.margins(0.06)

    def _best(self, found: SearchResult) -> list[Trial]:
        """The trials on the figure's line, from left to right."""
        fit = [trial for trial in found.trials if trial.status == "ok"]
        if self._is_pareto:
            return front(fit, self._objectives)[::-1]
        so_far = accumulate(fit, lambda *two: front(two, self._objectives)[0])
        return [*{trial.number: trial for trial in so_far}.values()]

    def _plot(self, axes: Axes, trials: Sequence[Trial], **look: object) -> None:
        up, across = self._objectives[0], self._objectives[-1]
        xs = [trial.ratios[across] if self._is_pareto else trial.number for trial in trials]
        axes.plot(xs, [trial.ratios[up] for trial in trials], **look)  # type: ignore[arg-type]

    def _star(self, axes: Axes, found: SearchResult, colour: str) -> None:
        pairs = Comparison(self._tuned, found.name, self._baseline_name).pairs[TUNED_ON]
        means = [mean_ratio(name, pairs).estimate for name in self._objectives]
        if not (up := means[0]) or not (across := means[-1]) or not found.chosen:
            return
        x = across.value if self._is_pareto else found.chosen.number
        axes.vlines(x, up.low, up.high, "black", lw=0.8, zorder=4)
        if self._is_pareto:
            axes.hlines(up.value, across.low, across.high, "black", lw=0.8, zorder=4)
        axes.plot(x, up.value, color=colour, **_TESTED)

    def _scale(self, objective: str) -> Scale:
        ratios = [1, *(trial.ratios[objective] for trial in self._shown)]
        return Scale.of("", ratios, max(ratios) > 3 * min(ratios))

    def _name(self, objective: str) -> str:
        better = "higher" if loss(objective, 2) < 1 else "lower"
        return f"{LABELS[objective]} relative to {self._baseline_name} ({better} is better)"
