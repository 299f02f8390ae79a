"""What figures show. test_layout.py has how they look, and test_files.py what is written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmplab_analysis.design.axes import Step
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.figures.kinds.pareto import front

AXES = '[axes]\npolicy = ["gmp", "gm"]\nprocs = [1, 4]\n'
FIGURE = AXES + '[[figure]]\nname = "f"\n'
LOADS = """
    procs = 16
    [axes]
    "workload.arrive" = ["global", "two-choices"]
    "workload.load" = [0.5, 0.9]
    [[figure]]
    name = "f"
    x = "workload.load"
    overlay = "queueing"
"""
MARKOVIAN = {"service": "exponential", "spacing": "poisson", "burst": 1, "fanout": 1, "rate": 0}
MARKOVIAN = {f"workload.{key}": value for key, value in (MARKOVIAN | {"mean": "1us"}).items()}


def gm_is_slower(axes, _):
    return {"gmp": 1000, "gm": 4000}[axes["policy"]] / axes["procs"]


def serve(run):
    run["metrics"]["latency_mean_ns"] = 5
    run["histograms"] = {"latency": [[5, 6, 1500], [8, 9, 500]]}


def test_speed_ups_share_one_denominator(make):
    assert make(FIGURE + 'kind = "scaling"', gm_is_slower).values == {
        ("gmp", 1): 1,
        ("gmp", 4): 4,
        ("gm", 1): 0.25,
        ("gm", 4): 1,
        ("ideal", 1): 1,
        ("ideal", 4): 4,
    }


def test_a_speed_up_has_the_error_of_both_its_times(make):
    def wall(axes, seed):
        return 100 * (7 + seed) if axes["procs"] == 1 else 250

    base, faster = make(FIGURE + 'kind = "scaling"', wall).rows[:2]
    assert [base[key] for key in ("low", "y", "high")] == [1, 1, 1]
    assert [faster[key] for key in ("low", "y", "high")] == pytest.approx([3.2, 4, 4.8])


def test_each_size_of_a_workload_has_its_own_denominator(make):
    study = 'axes."workload.n" = [1, 9]\naxes.procs = [1, 4]\n[[figure]]\nname = "f"\n'
    made = make(study + 'kind = "scaling"', lambda a, _: a["workload.n"] * 100 / a["procs"])
    assert [row["y"] for row in made.rows if row["series"] == "gmp"] == [1, 4, 1, 4]


def test_weak_scaling_divides_the_times_for_one_operation_or_is_flagged(make):
    def grow(run):
        run["metrics"]["ops"] = run["settings"]["workload.n"]

    study = 'together = [["procs", "workload.n"]]\naxes.procs = [1, 4]\naxes."workload.n" = [1, 4]'
    assert make(study).defaults[1].y == ["wall_ns / ops"]
    study += '\n[[figure]]\nname = "f"\nkind = "scaling"\ny = ["wall_ns", "wall_ns / ops"]'
    rows = [row for row in make(study, change=grow).rows if row.get("procs") == 4]
    assert [(row["quantity"], row["y"], row["flags"]) for row in rows] == [
        ("speed-up over gmp on 1 P", 1, "not_the_workload_of_the_baseline"),
        ("speed-up in wall time per op over gmp on 1 P", 4, ""),
    ]


def test_a_study_can_choose_that_denominator(make):
    made = make(FIGURE + 'kind = "scaling"\nbaseline = "gm"', gm_is_slower)
    assert made.values["gmp", 4] == 16
    assert "speed-up over gm on 1 P" in made.words


def test_a_series_added_on_a_slow_day_has_its_speed_up_over_that_day_s_baseline(make):
    made = make(FIGURE + 'kind = "scaling"', lambda axes, _: 3000 / axes["procs"])
    fast_day = make(AXES, lambda axes, _: 1000 / axes["procs"])
    for cell, before in zip(made.cells[:2], fast_day.cells, strict=False):
        cell.records.extend(run | {"block": -run["seed"]} for run in before.records)
    assert [row["y"] for row in made.rows[:4]] == [1, 4, 1, 4]
    assert "Some points ran later than others" in made.words


def test_a_speed_up_is_doubted_if_its_denominator_is_or_ran_at_another_time(make):
    def spoil(run):
        run["flags"] += ["foreign_load"] * (run["procs"] == 1)
        run["block"] += 100 * (run["procs"] == 4)

    row = make(FIGURE + 'kind = "scaling"', change=spoil).rows[3]
    assert row["flags"] == "foreign_load not_run_beside_the_baseline"


def test_a_throughput_is_not_turned_upside_down_as_a_speed_up(make):
    with pytest.raises(BadInputError, match="divides times"):
        assert make(FIGURE + 'kind = "scaling"\ny = "ops / wall_ns"').chart


def test_a_ratio_pairs_by_block_when_a_run_has_failed(make):
    def fail_one(run):
        if (run["policy"], run["block"]) == ("gm", 1):
            run["status"] = "crash"

    def wall(axes, seed):
        return 10**seed * (2 if axes["policy"] == "gm" else 1)

    made = make(FIGURE + 'kind = "ratios"\nx = "procs"', wall, fail_one)
    assert made.values["gm", 4] == 2
    assert "Flagged: crash" in made.words


def test_a_ratio_near_1_keeps_its_second_decimal(make):
    made = make(
        FIGURE + 'kind = "ratios"\nx = "procs"', lambda a, _: {"gm": 96}.get(a["policy"], 100)
    )
    assert made.words.split().count("0.96") == 2


@pytest.mark.parametrize("kind", ["ratios", "lines"])
def test_what_befalls_a_baseline_shows_on_its_ratios(make, kind):
    def spoil(run):
        if run["policy"] == "gmp":
            run |= {"status": "timeout"} if run["procs"] == 4 else {"flags": ["foreign_load"]}

    made = make(FIGURE + f'kind = "{kind}"\nx = "procs"\nbaseline = "gmp"', change=spoil)
    assert "Flagged: foreign_load" in made.words
    assert "baseline: timeout (gm at 4)" in made.words
    # One at the ratio, and one in the notes.
    assert made.symbols("daggers") + made.words.count("†") == 2


def test_each_measure_has_a_panel_and_one_can_be_divided_by_another(make):
    made = make(FIGURE + 'x = "procs"\ny = ["wall_ns / ops", "ops"]')
    assert {(row["quantity"], row["y"]) for row in made.rows} == {
        ("wall_ns / ops", 100),
        ("ops", 10),
    }
    assert [axes.get_ylabel() for axes in made.figure.axes] == [
        "wall time per op (ns)",
        "operations",
    ]


def test_an_axis_that_a_figure_does_not_use_gives_panels_and_is_not_pooled(make):
    panels = make(FIGURE + 'kind = "bars"', lambda axes, _: axes["procs"]).chart.panels
    assert [set(panel.values()) for panel in panels] == [{1}, {4}]


def test_where_keeps_the_values_that_it_lists_and_names_a_single_one(make):
    text = '[axes]\nn = [1, 2, 3]\ngrain = ["1us", "2us"]\n[[figure]]\nname = "f"\nx = "n"\n'
    made = make(text + 'where = { n = [1, 3], grain = "2us" }')
    assert [(row["x"], row["axes.grain"]) for row in made.rows] == [(1, "2us"), (3, "2us")]
    assert "grain = 2us" in made.words


@pytest.mark.parametrize(
    "keys",
    [
        'x = "procs"',
        'kind = "scaling"',
        'kind = "bars"\nx = "procs"',
        'kind = "ratios"\nx = "procs"',
        'kind = "cdf"',
        'kind = "heatmap"\nx = "procs"\nrows = "policy"',
        'kind = "pareto"\nx = "procs"',
        'kind = "split"\nx = "procs"',
    ],
    ids=lambda keys: keys.split('"')[1],
)
class TestEveryKind:
    def test_shows_flags_missing_points_and_simulation(self, make, keys):
        def spoil(run):
            serve(run)
            if run["policy"] == "gm":
                run |= {"status": "timeout"} if run["procs"] == 4 else {"flags": ["oversubscribed"]}

        made = make(f'machine = "big"\n{FIGURE}notes = false\n{keys}', change=spoil)
        for expected in ("Simulated: big", "Flagged: oversubscribed", "Missing: timeout ("):
            assert expected in made.words
        assert made.symbols("crosses") == 1
        assert made.symbols("daggers") + made.words.count("†") == 2
        (missing,) = [row for row in made.rows if row.get("missing")]
        assert (missing["missing"], missing["failures"]) == ("timeout", "5 timeout")

    def test_says_so_if_every_run_failed(self, make, keys):
        made = make(FIGURE + keys, change=lambda run: run.update(status="crash"))
        assert "Missing: crash" in made.words


@pytest.mark.parametrize(
    ("y", "shown"),
    [("latency_p99_ns", ""), ("latency_mean_ns", ""), ("latency_p995_ns", "few_samples_p999")],
)
def test_a_shortage_of_samples_is_flagged_only_where_it_can_matter(make, y, shown):
    def flag(run):
        serve(run)
        run["flags"] = ["few_samples_p999"]

    made = make(FIGURE + f'x = "procs"\ny = "{y}"', change=flag)
    assert {row["flags"] for row in made.rows} == {shown}


@pytest.mark.parametrize(("quantile", "shown"), [("p995", ""), ("p998", "few_samples_p998")])
def test_any_quantile_is_flagged_if_a_run_has_few_samples_beyond_it(make, quantile, shown):
    rows = make(FIGURE + f'x = "procs"\ny = "latency_{quantile}_ns"', change=serve).rows
    assert {row["flags"] for row in rows} == {shown}


def test_a_series_with_no_histogram_has_the_percentiles_that_it_printed(make):
    def only_percentiles(run):
        run["metrics"] |= {"latency_p99_ns": 7} if run["policy"] == "gm" else {}
        run["histograms"] = {"latency": [[5, 6, 2000 * (run["policy"] == "gmp")]]}

    rows = make(FIGURE + 'x = "procs"', change=only_percentiles).rows
    assert [(row["y"], row["missing"]) for row in rows[1:3]] == [(5, ""), (7, "")]


def test_a_figure_without_error_bars_says_if_its_runs_are_noisy(make):
    made = make(FIGURE + 'kind = "heatmap"\nx = "procs"\nrows = "policy"', lambda _, seed: seed)
    assert "Noisy runs: an interval reaches 67%" in made.words


def test_a_ratio_that_is_not_shown_to_differ_is_in_brackets(make):
    made = make(FIGURE + 'kind = "ratios"\nx = "procs"')
    assert "(1.00)" in made.words and "A ratio in brackets" in made.words


def test_a_simulated_series_is_named_so_beside_a_native_one(make):
    made = make('[axes]\nmachine = ["native", "big"]\nprocs = [1, 2]')
    assert {series for series, _ in made.values} == {"native", "big (simulated)"}


@pytest.mark.parametrize(
    ("repeats", "words"),
    [(3, "with their range. Too few runs"), (5, "94% intervals"), (6, "95% intervals")],
)
def test_the_note_claims_no_more_than_the_runs_can_give(make, repeats, words):
    assert words in make(f'repeats = {repeats}\n{FIGURE}x = "procs"').words


def test_a_long_line_has_a_band_for_its_intervals(make):
    made = make(f"axes.n = {[*range(30)]}", lambda _, seed: seed)
    (band,) = made.figure.axes[0].collections
    assert [set(path.vertices[:, 1]) for path in band.get_paths()] == [{1, 5}]


def test_a_zero_is_never_hidden_by_a_logarithmic_axis(make):
    made = make(FIGURE + 'x = "procs"\nlog_y = true', lambda axes, _: axes["procs"] - 1)
    assert made.figure.axes[0].get_yscale() == "linear"


@pytest.mark.parametrize("kind", ["bars", "pareto"])
def test_equal_values_get_a_linear_axis(make, kind):
    made = make(FIGURE + f'kind = "{kind}"\nx = "procs"\nlog_y = true')
    assert made.figure.axes[0].get_yscale() == "linear"


def test_durations_lie_on_the_x_axis_by_their_value(make):
    axes = make('[axes]\ngrain = ["1ms", "500us", "2000µs", "0"]').figure.axes[0]
    assert list(axes.lines[0].get_xdata()) == [0, 500, 1000, 2000]
    assert axes.get_xlabel() == "grain (µs)"


def test_a_level_is_drawn_in_the_unit_of_its_axis_and_in_no_other(make):
    (axes,) = make(FIGURE + 'x = "procs"\nlevels = { target = "3ms" }', lambda *_: 1e6).figure.axes
    assert axes.lines[-1].get_ydata()[0] == 3 < axes.get_ylim()[1]
    with pytest.raises(BadInputError, match="does not have the unit"):
        assert make(FIGURE + 'x = "procs"\nlevels = { target = 3 }').figure


def test_the_overlay_gives_each_closed_form_for_the_mean_and_the_tail(make):
    made = make(
        LOADS + 'y = ["latency_mean_ns", "latency_p99_ns"]', change=serve, settings=MARKOVIAN
    )
    theory = {(row["series"], row["quantity"][8:11], row["x"]): row["y"] for row in made.rows}
    assert theory["M/M/16", "p99", 0.9] == pytest.approx(5270, rel=1e-3)
    assert theory["M/M/1", "mea", 0.9] == pytest.approx(10_000)
    assert theory["two choices (theory)", "mea", 0.5] == pytest.approx(1266, rel=1e-3)


def test_the_overlay_is_refused_for_traffic_that_it_does_not_describe(make):
    with pytest.raises(BadInputError, match=r"needs workload\.burst = 1"):
        assert make(LOADS, change=serve, settings=MARKOVIAN | {"workload.burst": 4}).rows


def test_a_heat_map_puts_each_ratio_in_its_cell(make):
    text = (
        AXES + 'n = [1, 2, 3]\n[[figure]]\nname = "f"\nkind = "heatmap"\nx = "n"\nrows = "procs"\n'
    )
    made = make(
        text + 'baseline = "gmp"',
        lambda axes, _: axes["n"] * axes["procs"] if axes["policy"] == "gm" else 1,
    )
    axes = made.figure.axes[0]
    assert axes.collections[0].get_array().tolist() == [[1, 2, 3], [4, 8, 12]]
    numbers = {label.get_position(): label.get_text() for label in axes.texts}
    assert (numbers[0, 0], numbers[2, 1]) == ("(1.00)", "12.0")


def test_an_ablation_holds_each_step_against_the_end_that_it_changes(make):
    times = {"gm": 8, "gm + queue": 4, "gm + spin": 8, "gmp - queue": 6, "gmp - spin": 2, "gmp": 1}
    steps = [Step(name, {name: "old"}, {name: "new"}) for name in ("queue", "spin")]
    text = 'ablation = { from = "gm", to = "gmp" }'
    made = make(text, lambda axes, _: times[axes["ablation"]], steps=steps)
    assert [[(row["series"], row["y"]) for row in panel.rows()] for panel in made.chart.panels] == [
        [("gm", 1), ("gm + queue", 0.5), ("gm + spin", 1), ("gmp", 0.125)],
        [("gmp", 1), ("gmp - queue", 6), ("gmp - spin", 2), ("gm", 8)],
    ]
    assert "Each step left out of gmp" in made.words
    made.assert_tidy()


def test_the_longest_bar_s_number_stays_inside_a_shared_scale(make):
    steps = [Step("a step with a name", {"queue": "old"}, {"queue": "new"})]
    text = 'repeats = 1\nablation = { from = "gm", to = "gmp" }'
    make(text, lambda axes, _: 265 if axes["ablation"] == "gm" else 100, steps=steps).assert_tidy()


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=12))
def test_the_front_is_the_points_that_no_other_beats(points):
    def beaten(x, y):
        return any(a <= x and b <= y and (a, b) != (x, y) for a, b in points)

    assert front(points) == sorted({point for point in points if not beaten(*point)})


def test_a_pareto_figure_sets_the_measure_against_the_busy_cpus(make):
    rows = make(FIGURE + 'kind = "pareto"\nx = "procs"', gm_is_slower).rows
    best = [(row["series"], row["cost"], row["y"]) for row in rows if row["on_front"]]
    assert best == [("gmp", 0.8, 1000), ("gmp", 3.2, 250)]


def test_the_front_of_a_throughput_is_its_highest(make):
    made = make(FIGURE + 'kind = "pareto"\ny = "ops / wall_ns"\nx = "procs"', gm_is_slower)
    assert {row["series"] for row in made.rows if row["on_front"]} == {"gmp"}


@pytest.mark.parametrize(("keys", "whole"), [("", 100), ('baseline = "gmp"', 400)])
def test_a_time_split_stacks_up_to_the_whole_and_counts_no_idleness_twice(make, keys, whole):
    def waste(run):
        run["metrics"]["time_idle_with_work_ns"] = run["metrics"]["time_idle_ns"] / 4

    made = make(FIGURE + f'kind = "split"\nwhere = {{ procs = 4 }}\n{keys}', gm_is_slower, waste)
    bars = [bar for bar in made.figure.axes[0].patches if bar.get_center()[1] > 0.5]
    assert [bar.get_width() / whole for bar in bars] == pytest.approx([0.5, 0.1, 0.2, 0.05, 0.15])
    assert bars[-1].get_x() + bars[-1].get_width() == pytest.approx(whole)


@pytest.mark.parametrize(
    ("axes", "change", "kinds"),
    [
        ("", None, "bars split"),
        ('policy = ["gmp", "gm"]', None, "bars ratios split"),
        ('policy = ["gmp", "gm"]\nprocs = [1, 2]', None, "lines scaling split"),
        ('policy = ["gmp", "gm"]\nload = [0.1, 0.2]', serve, "lines cdf split"),
        ("a = [1, 2, 3, 4]\nb = [1, 2, 3, 4]", None, "heatmap split"),
        (f'policy = ["gmp", "gm"]\nload = {[*range(50)]}', serve, "lines split"),
    ],
)
def test_a_study_without_figures_gets_those_that_suit_its_axes(make, axes, change, kinds):
    made = make(f"[axes]\n{axes}", change=change or (lambda run: None))
    assert " ".join(figure.kind for figure in made.defaults) == kinds


def test_a_default_figure_of_a_large_study_is_of_a_slice_that_it_names(make):
    lengths = {"a": 7, "b": 7, "c": 6, "d": 3}
    made = make("".join(f"axes.{axis} = {[*range(n)]}\n" for axis, n in lengths.items()))
    assert len(made.chart.panels) == 3
    assert "c = 5" in made.words


@pytest.mark.parametrize(
    ("keys", "line", "words"),
    [
        ('kind = "heatmap"\nx = "procs"', 6, "needs an axis as its 'rows'"),
        ('kind = "cdf"\nx = "procs"', 7, "the kind 'cdf' takes no 'x'; these do: lines"),
        ('x = "procs"\nbaseline = "gnp"', 7, "did you mean 'gmp'?"),
        ('x = "procs"\nbaseline = "gm"\nwhere = { policy = "gmp" }', 7, "unknown baseline"),
        ('x = "procs"\ny = ["ops", "a / b / c"]', 7, "a quotient like"),
        ('x = "procs"\nlevels = { a = "3 parsecs" }', 7, "the level 'a'"),
        ('x = "procs"\nwhere = { policy = [] }', 7, "keeps no value"),
        ('x = "procs"\n[[table]]\nname = "t"\nacross = "prcs"', 9, "did you mean 'procs'?"),
    ],
)
def test_a_mistake_is_reported_with_its_line_before_any_run(make, keys, line, words):
    with pytest.raises(BadInputError) as error:
        make(FIGURE + keys)
    assert f"s.toml:{line}: " in str(error.value)
    assert words in str(error.value)
