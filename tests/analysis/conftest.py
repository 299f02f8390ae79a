"""Results that are made up rather than measured, and ways to look at what is drawn from them."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pytest
from matplotlib.text import Text

from gmplab.store.reading import read_results
from gmplab.study.file import parse_study
from gmplab_analysis.design.source import Source
from gmplab_analysis.figures.chart import chart
from gmplab_analysis.figures.defaults import default_figures
from gmplab_analysis.figures.drawing import style
from gmplab_analysis.figures.drawing.style_file import find_style
from gmplab_analysis.figures.page import compose, pages
from gmplab_analysis.records.origins import by_origin
from gmplab_analysis.records.results import Cell, Results
from gmplab_analysis.tables.tabulation import Tabulation

SHARES = {"running": 5, "scheduling": 1, "searching": 2, "lock_wait": 0, "blocked": 0}
SHARES |= {"collector": 0, "idle": 2}


@dataclass
class Made:
    results: Results
    look: style.Style = style.DEFAULT

    @property
    def cells(self):
        return self.results.cells

    @cached_property
    def chart(self):
        """Of the study's first figure."""
        results = replace(self.results, cells=by_origin(self.cells))
        return chart(results, (results.study.specs.figure or self.defaults)[0])

    @property
    def defaults(self):
        return list(default_figures(self.results))

    @property
    def table(self):
        return Tabulation(self.results, self.results.study.specs.table[0])

    @property
    def rows(self):
        return list(self.chart.rows())

    @property
    def values(self):
        return {(row["series"], row["x"]): row["y"] for row in self.rows}

    @cached_property
    def figure(self):
        with style.applied(self.look):
            figure = compose(next(pages(self.chart)))
            figure.draw_without_rendering()
        return figure

    @property
    def texts(self):
        """Those that are drawn. A tick beyond the limits of its axis is not."""
        axes = [axes for each in self.figure.axes for axes in (each, *each.child_axes)]
        beyond = set()
        for axis in itertools.chain.from_iterable((each.xaxis, each.yaxis) for each in axes):
            low, high = sorted(axis.get_view_interval())
            for tick in axis.majorTicks:
                used = tick in axis.majorTicks[: len(axis.get_ticklocs())]
                if not (axis.get_visible() and used and low <= tick.get_loc() <= high):
                    beyond |= {tick.label1, tick.label2}
        found = self.figure.findobj(Text)
        return [x for x in found if x.get_visible() and x.get_text().strip() and x not in beyond]

    @property
    def words(self):
        return " ".join(" ".join(text.get_text().split()) for text in self.texts)

    def styled(self, name):
        return replace(self, look=find_style(name))

    def assert_tidy(self, widths=(3.33, 7)):
        """All text is legible, inside the figure and clear of other text."""
        assert self.figure.get_figwidth() in widths
        assert min(text.get_fontsize() for text in self.texts) >= 8
        with style.applied(self.look):
            boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in self.texts]
        edges = self.figure.bbox
        assert [x for x, box in boxes if not all(edges.contains(*at) for at in box.corners())] == []
        pairs = itertools.combinations(boxes, 2)
        assert [(a, b) for (a, one), (b, other) in pairs if one.overlaps(other)] == []

    def symbols(self, name):
        """How many daggers or crosses there are."""
        return sum(
            len(line.get_xdata()) for line in self.figure.findobj(lambda x: x.get_gid() == name)
        )


def make_results(
    text, wall=lambda axes, seed: 1000, change=lambda run: None, settings=None, steps=None
):
    """What a sweep of the study would give, if `wall` gave each run's time."""
    study = parse_study(Source("s.toml", text), steps=steps)
    cells = []
    for cases in itertools.product(*study.axes.values()):
        axes = {axis: case.label for axis, case in zip(study.axes, cases, strict=True)}
        given = {**study.fixed, **{key: x for case in cases for key, x in case.sets.items()}}
        own = {key: each.value for key, each in given.items()}
        fields = {"workload": "toy", "policy": "gmp", "procs": 1, "machine": "native"}
        resolved = {key: own.pop(key, default) for key, default in fields.items()}
        resolved |= {
            "simulated": resolved["machine"] != "native",
            "settings": (settings or {}) | own,
        }
        runs = [make_run(resolved, axes, seed, wall(axes, seed)) for seed in study.seeds]
        for run in runs:
            change(run)
        cells.append(Cell(axes, resolved, runs))
    return Made(Results(study, cells))


def make_run(resolved, axes, seed, wall):
    tenth = resolved["procs"] * wall / 10
    return resolved | {
        "status": "ok",
        "axes": axes,
        "seed": seed,
        "block": seed,
        "flags": [],
        "counters": {},
        "metrics": {"wall_ns": wall, "cpu_ns": 8 * tenth, "ops": 10}
        | {f"time_{state}_ns": share * tenth for state, share in SHARES.items()},
        "environment": {"build": "b", "host": "h", "host_kind": "Toy", "cpu": "Toy"},
    }


@pytest.fixture
def make():
    return make_results


@pytest.fixture
def swept(sweep):
    """The same, but from a sweep."""

    def run(text, options="", expect=0):
        sweep(text, options, expect)
        return Made(*read_results(Path("out"), brief=True))

    return run
