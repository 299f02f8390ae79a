import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.measures.differences import differences_in_brief, settings_table
from gmplab_analysis.measures.formatting import brief, show_estimate, show_ratio
from gmplab_analysis.measures.measure import Measure
from gmplab_analysis.measures.readings import read_ratio
from gmplab_analysis.statistics import Estimate
from gmplab_analysis.tables import comparison
from gmplab_analysis.tables.printing import print_comparison

PAIR = '[axes]\npolicy = ["gmp", "gm"]\n'
WALL = Measure("wall_ns")


def printed(made, capsys, **options):
    print_comparison(made.results, None, **{"as_json": False} | options)
    return capsys.readouterr().out


def later_blocks(run):
    run["block"] += 100 * (run["policy"] == "gm")


def test_native_runs_of_different_blocks_make_no_ratio(make):
    baseline, other = make(PAIR, change=later_blocks).cells
    assert read_ratio(other, baseline, WALL).missing == "not run beside the baseline"


def test_a_series_added_later_is_held_against_the_baseline_that_ran_beside_it(make):
    fast_day = make(PAIR, lambda axes, _: 100).cells[0]
    again, added = make(
        PAIR, lambda axes, _: 300, lambda run: run.update(block=run["seed"] + 9)
    ).cells
    baseline = replace(fast_day, records=fast_day.records + again.records)
    assert WALL.ratio(added, baseline) == Estimate(1, 1, 1, 5)


def test_simulated_runs_pair_by_seed_whenever_they_ran(make):
    baseline, other = make('machine = "big"\n' + PAIR, lambda _, seed: seed, later_blocks).cells
    assert WALL.ratio(other, baseline) == Estimate(1, 1, 1, 5)


def test_timings_of_unlike_hosts_are_never_pooled(make):
    def move(run):
        if run["seed"] > 5:
            run["environment"] |= {"host": "i", "host_kind": "Slow"}
            run["metrics"]["wall_ns"] *= 9

    made = make("repeats = 10\n" + PAIR, change=move)
    assert {(row["axes.kind of host"], row["y"], row["runs"]) for row in made.rows} == {
        ("Toy", 1000, 5),
        ("Slow", 9000, 5),
    }
    table = comparison.compare(made.cells, "policy")
    assert [row[0] for row in table.rows] == ["Slow", "", "Toy", ""]
    assert "Unlike hosts are shown apart." in comparison.warnings(made.cells, "policy")


def test_like_hosts_are_pooled_and_counted(make):
    made = make(PAIR, change=lambda run: run["environment"].update(host=f"h{run['seed']}"))
    assert {row["runs"] for row in made.rows} == {5}
    assert "5 like hosts" in made.words


@pytest.mark.parametrize(
    ("setting", "words"),
    [('placement = "compact"', "pinning"), ('"timers.resolution" = "0"', "timer resolution")],
)
def test_a_confounder_at_any_place_is_listed_and_warned_of(make, setting, words):
    made = make(
        f'[axes]\nprocs = [1, 2]\npolicy = ["gmp", {{ name = "b", policy = "gm", {setting} }}]',
        settings={"placement": "none", "timers.resolution": "1ms"},
    )
    key = setting.split()[0].strip('"')
    made.cells[1].resolved["settings"][key] = made.cells[0].resolved["settings"][key]
    assert [row[0] for row in settings_table(made.cells, "policy").rows] == [key]
    assert any(words in warning for warning in comparison.warnings(made.cells, "policy"))
    assert f"differ in {words}" in made.words


def test_a_figure_lists_what_differs_between_presets_that_lie_along_x(make):
    made = make(
        '[axes]\nprocs = [1, 2]\npolicy = ["gmp", { name = "b", placement = "node" }]'
        '\n[[figure]]\nname = "f"\nx = "policy"',
        settings={"placement": "none"},
    )
    assert "Settings that differ: placement. The series also differ in pinning." in made.words


def test_a_caption_names_a_parameter_only_if_it_differs_within_one_policy(make):
    made = make(
        """[axes]
        policy = [
            "gmp", { name = "b", "steal.passes" = 1 }, { name = "c", steal = "x", "steal.k" = 2 }
        ]
        """,
        settings={"steal": "random", "steal.passes": 4},
    )
    assert (
        differences_in_brief(made.results.study, made.cells, "policy")
        == "Settings that differ: steal, steal.passes."
    )


def test_an_outside_command_differs_by_what_it_runs_and_is_no_other_build(make):
    made = make(PAIR, settings={"steal": "random", "workload.n": 1})
    made.cells[1].resolved.update(command=["./peer", "a b"], settings={"workload.n": 1})
    for run in made.cells[1].records:
        run["environment"]["build"] = ""
    assert settings_table(made.cells, "policy").rows == [["command", "-", "./peer 'a b'"]]
    assert comparison.warnings(made.cells, "policy") == []


def test_a_point_that_lost_its_slowest_runs_draws_a_warning(make, capsys):
    made = make(PAIR, change=lambda run: run["seed"] > 3 and run.update(status="timeout"))
    out = printed(made, capsys)
    assert "Runs that timed out are left out" in out
    assert "estimate [range]" in out


def test_pinning_is_no_confounder_where_it_is_the_subject(make):
    made = make('[axes]\nplacement = ["none", "compact"]')
    assert comparison.warnings(made.cells, "placement") == []


def test_noisy_runs_draw_a_warning_and_no_claim_of_equality(make, capsys):
    def wall(axes, seed):
        return 1000 + (300 * (seed - 3) if axes["policy"] == "gm" else 0)

    out = printed(make(PAIR, wall), capsys)
    assert "1.00× [0.400, 1.60] unclear" in out
    assert "Noisy runs: gm." in out
    assert "nor rule out one of over 5%" in out


def test_quiet_runs_draw_none(make, capsys):
    made = make(PAIR, lambda axes, seed: 1000 + 5 * (seed - 3) * (axes["policy"] == "gm"))
    assert "no difference (within 2%)" in printed(made, capsys)
    assert comparison.warnings(made.cells, "policy") == []


def test_failures_that_leave_few_pairs_are_reported(make, capsys):
    def fail(run):
        if run["seed"] == {"gmp": 1, "gm": 2}[run["policy"]]:
            run["status"] = "crash"

    assert "Too few runs pair" in printed(make("repeats = 6\n" + PAIR, change=fail), capsys)


def test_compare_prints_the_time_split_beside_the_ratios(make, capsys):
    def contend(run):
        run["metrics"]["time_samples"] = 10
        run["metrics"]["time_lock_wait_ns"] = 1000 * (run["policy"] == "gm")

    made = make(PAIR, change=contend)
    out = printed(made, capsys)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert "policy running Gs scheduling searching lock wait idle" in lines
    assert "gm 25.0% 5.0% 10.0% 50.0% 10.0%" in lines
    assert "sampled, 50 times or more for a point, which is too few" in out
    answer = json.loads(printed(made, capsys, as_json=True))
    assert answer["series"][1]["time_split"]["shares"]["lock_wait"] == 0.5


def test_a_flag_is_printed_on_its_row(make, capsys):
    made = make(PAIR, change=lambda run: run["flags"].extend(["foreign_load"] * (run["seed"] == 2)))
    assert printed(made, capsys).count("foreign_load") == 2


@given(st.floats(1e-6, 0.5), st.sampled_from([-1, 1]))
def test_an_interval_that_leaves_out_1_never_reads_as_if_it_held_it(gap, side):
    low, high = sorted([1 + side * gap, 1 + side * gap * 1.5])
    shown = json.loads(show_ratio(Estimate(low, low, high, 5)).partition(" ")[2])
    assert not shown[0] <= 1 <= shown[1]


@given(st.floats(1e-6, 1e14))
def test_a_label_is_within_five_percent_of_its_number_and_half_a_percent_from_1_up(value):
    label = brief(value)
    power = " kMGT".find(label[-1]) if label[-1].isalpha() else 0
    assert float(label.rstrip("kMGT")) * 1000**power == pytest.approx(
        value, rel=0.0051 if value >= 1 else 0.051
    )


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("wall_ns / ops", 1500, "1.50 µs"),
        ("ops / wall_ns", 2e-6, "2,000 per s"),
        ("cpu_ns/wall_ns", 1500, "1,500"),
        ("peak_rss_bytes / ops", 2048, "2.00 KiB"),
    ],
)
def test_a_quotient_has_the_unit_that_its_parts_leave(name, value, shown):
    assert show_estimate(Measure.parse(name), Estimate(value, value, value, 1)) == shown


@pytest.mark.parametrize("name", ["latency_p99_ns / ops", "ops / latency_p99_ns"])
def test_a_quantile_is_no_part_of_a_quotient(name):
    with pytest.raises(BadInputError, match="is a quantile"):
        Measure.parse(name).check([])


def test_a_caption_leaves_out_what_follows_from_a_preset_s_name(make):
    made = make(PAIR, settings={"steal": "random"})
    made.cells[1].resolved["settings"]["steal"] = "none"
    assert "Settings that differ" not in made.words


def test_a_caption_names_what_a_preset_of_the_study_changes(make):
    text = 'presets.mine = { base = "gm", spin = "never" }\naxes.policy = ["gmp", "mine"]'
    made = make(text, settings={"steal": "random", "spin": "limited"})
    made.cells[1].resolved["settings"].update(steal="none", spin="never")
    assert "Settings that differ: spin." in made.words


def test_compare_shows_the_policies_that_differ_and_their_parameters_on_request(make, capsys):
    cases = '"gmp", { name = "b", steal = "none", "steal.k" = 3 }, { name = "c", "spin.time" = 1 }'
    made = make(f"axes.policy = [{cases}]", settings={"steal": "random", "spin.time": 2})

    def listed(**options):
        table, _, rest = (
            printed(made, capsys, **options).partition("Settings that differ")[2].partition("\n\n")
        )
        return [line.split()[0] for line in table.splitlines()[3:]], rest

    assert listed() == (
        ["spin.time", "steal"],
        "1 parameter differs too. --all-settings lists them all.\n",
    )
    assert listed(all_settings=True) == (["spin.time", "steal", "steal.k"], "")


def test_compare_gives_a_measure_one_unit(make, capsys):
    out = printed(make(PAIR, lambda axes, _: {"gmp": 800, "gm": 12_000}[axes["policy"]]), capsys)
    assert "0.800 µs" in out and "12.0 µs" in out and " ns" not in out


RARE = "but {} in 22,462 dispatches, so this comparison says little about it."


@pytest.mark.parametrize(
    ("differing", "calls", "dispatches", "said"),
    [
        (
            '"spin.wake" = 1',
            {"spin_wake": 8, "spin_may_spin": 900},
            22_462,
            "spin.wake differs, " + RARE.format("`wake` was asked only 8 times"),
        ),
        (
            '"steal.amount" = 1',
            {"steal_victim": 900},
            22_462,
            "steal.amount differs, " + RARE.format("`amount` was never asked"),
        ),
        (
            'spin = 1, "spin.wake" = 1',
            {"spin_wake": 8, "spin_may_spin": 4},
            22_462,
            "spin differs, " + RARE.format("the spin policy was asked only 12 times"),
        ),
        ("spin = 1", {"spin_wake": 8, "spin_may_spin": 900}, 22_462, None),
        ('"spin.wake" = 1', {"spin_wake": 100}, 10**7, None),
        ('"spin.wake" = 1', {"spin_wake": 8}, 8_000, None),
        ('"spin.wake" = 1', {}, 22_462, None),
        ('"stack.size" = 1', {"spin_wake": 8}, 22_462, None),
    ],
)
def test_compare_says_if_a_setting_that_differs_was_hardly_consulted(
    make, capsys, differing, calls, dispatches, said
):
    counters = {f"hook_{name}": count for name, count in calls.items()} | {"dispatches": dispatches}
    made = make(
        f'axes.policy = ["gmp", {{ name = "b", {differing} }}]',
        change=lambda run: run["counters"].update(counters),
    )
    out = printed(made, capsys)
    assert [line for line in out.splitlines() if "says little" in line] == [*filter(None, [said])]
    assert "hook_" not in out


def test_a_hook_that_one_series_asks_often_was_consulted(make):
    def count(run):
        run["counters"] |= {
            "dispatches": 10**6,
            "hook_spin_wake": 8 if run["policy"] == "gmp" else 800,
        }

    made = make(
        'axes.policy = ["gmp", { name = "b", policy = "gm", "spin.wake" = 1 }]', change=count
    )
    assert comparison.warnings(made.cells, "policy") == []
