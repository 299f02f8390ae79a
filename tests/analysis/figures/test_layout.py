"""Figures at their printed size: legible, within their edges, and with no text on other text."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmplab_analysis.figures.drawing.looks import looks
from gmplab_analysis.figures.drawing.scale import Scale
from gmplab_analysis.figures.page import pages

AWKWARD = "_a $b^$ <i> & 5% = c"
PRESETS = ["gmp", "gm", "global", "numa", "partitioned", "textbook"]
PRESETS += ["forkjoin", "tokio-like", "shinjuku-like", "fast"]
PRESETS += ["caladan-like", "persephone-like", "eevdf", "beam-like", "cilk", "bwos", "hybrid-aware"]
FEW = 'policy = ["gmp", "gm"]\nprocs = [1, 4]'
MANY = f"""
    policy = {json.dumps([*PRESETS[:3], "shinjuku-like", AWKWARD, "a_name_that_goes_on_and_on"])}
    procs = [1, 2, 3, 48, 64]
"""
KINDS = {
    "lines": 'x = "procs"',
    "lines over names": 'x = "policy"',
    "small multiples": 'x = "procs"\ny = ["wall_ns", "ops / wall_ns", "cpu_ns / wall_ns"]',
    "scaling": 'kind = "scaling"',
    "bars": 'kind = "bars"\nx = "procs"',
    "bars in panels": 'kind = "bars"',
    "ratios": 'kind = "ratios"\nx = "procs"\nlog_y = true',
    "cdf": 'kind = "cdf"\nwhere = { procs = 1 }',
    "heatmap": 'kind = "heatmap"\nx = "policy"\nrows = "procs"',
    "pareto": 'kind = "pareto"\nx = "procs"',
    "split": 'kind = "split"\nx = "procs"',
}


def wall(axes, seed):
    return 1e6 * (len(axes["policy"]) + seed / 9) / axes["procs"]


def serve(run):
    time = int(run["metrics"]["wall_ns"])
    run["histograms"] = {"latency": [[time, time + 9, 500], [9 * time, 9 * time + 9, 9]]}
    if (run["policy"], run["procs"]) == ("gm", 64):
        run["status"] = "out_of_memory"


@pytest.mark.parametrize("axes", [FEW, MANY], ids=["few", "many"])
@pytest.mark.parametrize("kind", KINDS)
def test_all_text_is_legible_inside_the_figure_and_clear_of_other_text(make, kind, axes):
    text = f'title = "{AWKWARD * 4}"\n[axes]\n{axes}\n[[figure]]\nname = "f"\n{KINDS[kind]}'
    made = make(text, wall, serve)
    made.assert_tidy()
    assert AWKWARD in made.words


@pytest.mark.parametrize(
    ("name", "widths"), [("usenix", (3.33, 7)), ("acm", (3.33, 7)), ("slides", (5.5,))]
)
@pytest.mark.parametrize("kind", KINDS)
def test_text_is_as_tidy_in_a_venue_s_style(make, kind, name, widths):
    text = f'[axes]\n{FEW}\n[[figure]]\nname = "f"\n{KINDS[kind]}'
    make(text, wall, serve).styled(name).assert_tidy(widths)


def test_a_name_that_starts_with_an_underscore_stays_in_the_legend(make):
    made = make(f'[axes]\npolicy = ["gmp", "{AWKWARD}"]\nprocs = [1, 2]')
    assert [text.get_text() for text in made.figure.legends[0].texts] == ["gmp", AWKWARD]


def test_panels_that_share_a_measure_can_share_its_scale(make):
    made = make(f'[axes]\n{FEW}\n[[figure]]\nname = "f"\nkind = "bars"\nshare_y = true', wall)
    assert len({(axes.get_ylim(), axes.get_ylabel()) for axes in made.figure.axes}) == 1


def test_many_panels_go_on_several_pages_and_none_is_lost(make):
    made = make(f'[axes]\n{FEW}\nn = {[*range(20)]}\n[[figure]]\nname = "f"\nx = "procs"')
    assert [len(page.span) for page in pages(made.chart)] == [9, 9, 2]
    assert "Panels 1 to 9 of 20." in made.words


def test_no_two_presets_look_alike_even_in_grey():
    found = looks(PRESETS).values()
    for part in ("colour", "dashes", "hatch"):
        assert len({getattr(look, part) for look in found}) == len(PRESETS)
    assert len({(look.marker, look.hollow) for look in found}) == len(PRESETS)


def test_a_name_keeps_its_look_in_other_company():
    together = looks(["yours", "numa", "mine", "gmp"])
    assert all(looks([name]) == {name: look} for name, look in together.items())


@given(st.lists(st.text("abc", max_size=4), unique=True, max_size=20))
def test_no_two_series_share_a_look_in_whatever_order_they_come(names):
    found = looks(names)
    assert found == looks(names[::-1])
    assert len({(look.colour, look.marker) for look in found.values()}) == len(names)
    assert len({look.colour for look in found.values()}) >= min(len(names), 7)


def test_a_logarithmic_axis_takes_the_unit_of_its_middle():
    assert Scale.of("_ns", [500e3, 100e6], logarithmic=True).unit == "ms"
    assert Scale.of("_ns", [200, 10e6], logarithmic=True).unit == "µs"
