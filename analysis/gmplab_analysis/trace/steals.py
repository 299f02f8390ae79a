"""Who stole from whom."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..figures.drawing.looks import ink_on
from ..figures.drawing.style import COLUMN_WIDTH
from ..figures.drawing.text import wrap
from ..values import Json
from .reading import Trace

_MOST_PS_WITH_NUMBERS = 8


def steal_rows(trace: Trace) -> list[Json]:
    steals: Counter[tuple[int, int]] = Counter()
    gs: Counter[tuple[int, int]] = Counter()
    for steal in trace.steals:
        steals[steal.thief, steal.victim] += 1
        gs[steal.thief, steal.victim] += steal.gs
    return [
        {"thief": thief, "victim": victim, "steals": count, "gs": gs[thief, victim]}
        for (thief, victim), count in sorted(steals.items())
    ]


def draw_steals(trace: Trace) -> Figure:
    procs, rows = trace.about["procs"], steal_rows(trace)
    counts = np.full((procs, procs), np.nan)
    for row in rows:
        counts[row["thief"], row["victim"]] = row["steals"]
    most = max((row["steals"] for row in rows), default=1)

    figure = Figure((COLUMN_WIDTH, COLUMN_WIDTH), layout="constrained")
    figure.suptitle("Who stole from whom", weight="bold")
    title = f"{trace.origin}; steal={trace.about['steal']}"
    axes = figure.add_subplot(
        title=wrap(title, COLUMN_WIDTH - 0.7), xlabel="Victim", ylabel="Thief"
    )
    image = axes.imshow(counts, cmap="viridis_r", vmin=0, vmax=most, interpolation="none")
    figure.colorbar(image, label="Steals", ticks=MaxNLocator(integer=True), shrink=0.8)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 4, 8], min_n_ticks=1))
    axes.grid(False)
    axes.spines[:].set_visible(True)
    for row in rows if procs <= _MOST_PS_WITH_NUMBERS else []:
        ink = ink_on(image.cmap(row["steals"] / most))
        axes.text(row["victim"], row["thief"], row["steals"], ha="center", va="center", color=ink)
    total = f"{len(trace.steals):,} steals in all; none where it is white. {trace.caveat}"
    figure.supxlabel(wrap(total, COLUMN_WIDTH - 0.1), color="0.3")
    return figure
