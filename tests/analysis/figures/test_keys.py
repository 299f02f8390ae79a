"""The keys with which an author shapes a figure, and the defaults that keep series apart."""

import pytest
from matplotlib.colors import to_hex

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.figures.drawing.looks import looks

AXES = '[axes]\npolicy = ["gmp", "gm"]\nprocs = [1, 2, 4]\n'
FIGURE = AXES + '[[figure]]\nname = "f"\n'
LINES = FIGURE + 'x = "procs"\n'


def wall(axes, seed):
    return {"gmp": 1000, "gm": 4000}[axes["policy"]] * axes["procs"]


def legend_of(made):
    return [text.get_text() for text in made.figure.legends[0].texts]


@pytest.mark.parametrize(
    ("keys", "size"),
    [('width = "page"\nheight = 3', (7, 3)), ('width = "12.7cm"\nheight = "254mm"', (5, 10))],
)
def test_a_figure_has_the_size_that_it_is_given(make, keys, size):
    assert tuple(make(LINES + keys).figure.get_size_inches()) == pytest.approx(size)


def test_two_panels_can_share_a_column(make):
    made = make(LINES + 'width = "column"\ny = ["wall_ns", "cpu_ns"]', wall)
    left, right = (axes.get_position() for axes in made.figure.axes)
    assert left.x1 < right.x0
    made.assert_tidy(widths=[3.33])


def test_limits_and_ticks_are_written_with_their_units(make):
    keys = 'y_limits = ["500ns", "0.02ms"]\ny_ticks = ["1us", "15us"]\nlog_y = false\n'
    (axes,) = make(LINES + keys + "x_limits = [0, 5]\nx_ticks = [0, 3]", wall).figure.axes
    assert (axes.get_ylabel(), axes.get_ylim(), axes.get_xlim()) == (
        "wall time (µs)",
        (0.5, 20),
        (0, 5),
    )
    assert [(x.get_position()[1], x.get_text()) for x in axes.get_yticklabels()] == [
        (1, "1"),
        (15, "15"),
    ]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0", "3"]


def test_a_limit_is_for_the_panels_that_have_its_unit(make):
    made = make(LINES + 'y = ["wall_ns", "ops", "ops / wall_ns"]\ny_limits = [0, "50us"]', wall)
    tops = [axes.get_ylim()[1] for axes in made.figure.axes]
    assert tops[0] == 50 and tops[1] < 20


def test_a_rate_s_limit_is_for_each_second_and_a_share_s_may_be_a_percentage(make):
    rate = make(LINES + 'y = "ops / wall_ns"\ny_limits = [0, 2e7]', wall)
    assert rate.figure.axes[0].get_ylim() == pytest.approx((0, 2e7))
    keys = 'y = "cpu_share"\ny_limits = [0, "80%"]'
    (axes,) = make(
        LINES + keys, change=lambda run: run["metrics"].update(cpu_share=0.5)
    ).figure.axes
    assert (axes.lines[0].get_ydata()[0], axes.get_ylim()[1]) == pytest.approx((50, 80))


@pytest.mark.parametrize("kind", ["lines", "bars"])
def test_a_point_beyond_a_limit_is_named_and_marked(make, kind):
    made = make(LINES + f'kind = "{kind}"\ny_limits = [0, "10us"]', wall)
    assert "Beyond the axes: gm at 4." in made.words
    assert made.symbols("beyond") + made.words.split().count("16.0") == 1
    made.assert_tidy()


@pytest.mark.parametrize("place", ["top", "bottom", "right", "upper left"])
def test_the_legend_goes_where_it_is_told(make, place):
    made = make(LINES + f'legend = "{place}"', wall)
    made.assert_tidy()
    (axes,) = made.figure.axes
    box, frame = (axes.get_legend() or made.figure.legends[0]).get_window_extent(), axes.bbox
    found = {"top": box.y0 > frame.y1, "bottom": box.y1 < frame.y0, "right": box.x0 > frame.x1}
    found["upper left"] = frame.contains(box.x0, box.y0) and frame.contains(box.x1, box.y1)
    assert [name for name in found if found[name]] == [place]


def test_a_look_changes_how_a_series_is_shown_but_not_its_numbers(make):
    own = '[looks]\ngmp.label = "Go"\n'
    own += 'gm = { label = "Go 1.0", order = 1, color = "black", marker = "star", line = "solid" }'
    made = make(LINES + own, wall)
    assert legend_of(made) == ["Go 1.0", "Go"]
    line = made.figure.axes[0].lines[0]
    assert (to_hex(line.get_color()), line.get_marker(), line.is_dashed()) == (
        "#000000",
        "*",
        False,
    )
    assert list(line.get_ydata()) == [4, 8, 16]

    ratios = make(LINES + 'kind = "ratios"\n' + own, wall)
    assert ratios.values["gm", 1] == 4
    assert "wall time relative to Go " in ratios.words


def test_named_values_of_x_can_be_labelled_and_ordered_with_their_bars(make):
    text = 'axes.policy = ["gmp", "gm"]\naxes.workload = ["fib", "tree"]\n'
    text += 'looks.tree = { label = "Tree", order = 1 }\n[[figure]]\nname = "f"\nkind = "bars"\n'
    made = make(text + 'x = "workload"', lambda axes, _: len(axes["workload"]))
    (axes,) = made.figure.axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["Tree", "fib"]
    assert {(round(bar.get_center()[0]), bar.get_height()) for bar in axes.patches} == {
        (0, 4),
        (1, 3),
    }


def test_a_renamed_preset_keeps_its_look(make):
    made = make('axes.policy = [{ name = "Go", policy = "gmp" }, { name = "old", policy = "gm" }]')
    assert list(made.chart.looks().values()) == list(looks(["gmp", "gm"]).values())


def test_a_variant_of_a_preset_does_not_get_a_colour_like_the_preset_s():
    # This name alone would be green, as numa is.
    name = next(x for x in map(str, range(99)) if looks([x])[x].colour == "#228833")
    assert looks(["numa", name])[name].colour != "#228833"


def test_series_that_coincide_have_markers_one_inside_the_other(make):
    text = 'axes.policy = ["gmp", "gm", "fast"]\naxes.procs = [1, 2, 4]'
    same = make(text).chart.looks().values()
    assert [look.hollow for look in same] == [0, 1, 2]
    apart = make(text, lambda axes, _: len(axes["policy"])).chart.looks().values()
    assert [look.hollow for look in apart] == [0, 0, 0]


def test_a_measure_has_one_unit_in_all_its_panels(make):
    made = make(FIGURE + 'kind = "bars"', lambda axes, _: 500 * axes["procs"] ** 2)
    assert {axes.get_ylabel() for axes in made.figure.axes} == {"wall time (µs)"}
    assert [axes.patches[0].get_height() for axes in made.figure.axes] == [0.5, 2, 8]


@pytest.mark.parametrize(("keys", "numbers"), [("", 12), ("horizontal = false", 0)])
def test_no_number_stands_on_end_and_a_bar_shows_its_verdict(make, keys, numbers):
    text = 'axes.policy = ["gmp", "gm", "numa", "fast"]\naxes.n = [1, 2, 3, 4]\n'
    text += f'[[figure]]\nname = "f"\nkind = "ratios"\nx = "n"\n{keys}'
    (axes,) = make(text, lambda axes, _: 1000 * (1 + (axes["policy"] == "gm"))).figure.axes
    assert [label.get_rotation() for label in axes.texts] == [0] * numbers
    assert sum(to_hex(bar.get_facecolor()) == "#ffffff" for bar in axes.patches) == 8


@pytest.mark.parametrize(
    ("keys", "line", "words"),
    [
        ("y_limits = [1]", 7, "takes the low and the high end"),
        ('y_limits = ["2us", "1us"]', 7, "must rise"),
        ('y_limits = [1, "2us"]', 7, "mixes units"),
        ('y_ticks = ["auto"]', 7, "y_ticks has 'auto'"),
        ('y_limits = [0, "2us"]\nlog_y = true', 7, "above 0 on a logarithmic axis"),
        ('width = "wide"', 7, "write 'column', 'page', a number of inches"),
        ("height = 300", 7, "from 1 to 20"),
        ('legend = "uper left"', 7, "did you mean 'upper left'?"),
        ('[looks.gnp]\nlabel = "a"', 7, "did you mean 'gmp'?"),
        ('[looks.gm]\nlable = "a"', 8, "did you mean 'label'?"),
        ('[looks.gm]\ncolour = "bleu"', 8, "the colour is 'bleu'"),
        ('[looks.gm]\nmarker = "cricle"', 8, "did you mean 'circle'?"),
        ('[looks.gm]\nlabel = "gmp"', 8, "would both read 'gmp'"),
        ('[looks]\ngm = "Go 1.0"', 8, "starts with [looks.NAME]"),
    ],
)
def test_a_mistake_is_reported_with_its_line_before_any_run(make, keys, line, words):
    with pytest.raises(BadInputError) as error:
        make(LINES + keys)
    assert f"s.toml:{line}: " in str(error.value)
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('x = "procs"\ny_limits = [1, 2]', 'takes times, such as "10us"'),
        ('x = "policy"\nx_limits = [1, 2]', "this figure's x has names"),
        ('x = "procs"\nheight = 1', "height must be at least"),
    ],
)
def test_a_key_that_the_figure_cannot_follow_is_refused(make, keys, words):
    with pytest.raises(BadInputError, match=words):
        assert make(FIGURE + keys).figure
