"""What figures show of real sweeps: of failures, flags, blocks, hosts and searches."""

import os
import platform
from pathlib import Path

NATIVE = 'workload = "toy"\nrepeats = %d\naxes.policy = %s\n'
PRINT_TIME = """printf '{"metrics": {"wall_ns": %d}}' """
RATIOS = '[[figure]]\nname = "f"\nkind = "ratios"'


def test_more_ps_than_cpus_run_and_are_flagged_in_the_figure(swept):
    too_many = len(os.sched_getaffinity(0)) + 1
    made = swept(f"""
        workload = "fib"
        repeats = 1
        set."workload.n" = 5
        axes.procs = [1, {too_many}]
    """)
    assert ["oversubscribed" in row["flags"] for row in made.rows] == [False, True]
    assert "oversubscribed" in made.words.partition("Flagged:")[2]
    assert made.symbols("daggers") == sum(bool(row["flags"]) for row in made.rows)


def test_a_series_against_itself_shows_no_difference_though_each_run_is_slower(swept, idle_host):
    Path("drift.sh").write_text("echo >>runs\n" + PRINT_TIME + "$((1000 + $(wc -l <runs)))")
    made = swept("""
        workload = "fib"
        repeats = 7
        commands.it.run = ["sh", "drift.sh"]
        axes.policy = ["it", { name = "again", policy = "it" }]
        table = [{ name = "t" }]
    """)
    _, again = made.table.rows()
    assert (again["verdict"], again["runs"]) == ("no difference", 7)
    assert again["ratio_low"] < 1 < again["ratio_high"]


def test_a_series_added_later_is_divided_by_the_baseline_of_its_own_day(swept):
    Path("timed.sh").write_text(PRINT_TIME + "$(($1 * $(cat day)))")
    commands = "".join(f'commands.x{n}.run = ["sh", "timed.sh", "{n}"]\n' for n in (1, 2, 3))
    study = 'workload = "fib"\nrepeats = 2\n' + commands + "axes.policy = %s\n" + RATIOS
    Path("day").write_text("100")
    swept(study % '["x1", "x2"]')
    Path("day").write_text("700")
    made = swept(study % '["x1", "x2", "x3"]')
    assert [(row["y"], row["low"], row["high"]) for row in made.rows] == [
        (n, n, n) for n in (1, 2, 3)
    ]
    assert "Some points ran later than others" in made.words


def test_each_kind_of_host_has_a_panel_of_its_own(fake, swept, monkeypatch):
    swept(NATIVE % (1, '["gmp", "gm"]') + RATIOS)
    monkeypatch.setattr(platform, "release", lambda: "1.0")
    made = swept(NATIVE % (3, '["gmp", "gm"]') + RATIOS, "--allow-mixed")
    runs = {("Linux 1.0" in row["axes.kind of host"], row["runs"]) for row in made.rows}
    assert (len(made.chart.panels), runs) == (2, {(False, 1), (True, 2)})


def test_a_search_shows_each_run_the_target_and_the_answer(fake, swept):
    # The mean latency is 1 us / (1 - load) under gmp, and three times that under gm.
    made = swept(
        """
        workload = "toy"
        machine = "big"
        repeats = 1
        axes.policy = ["gm", { name = "bad", policy = "gm", "workload.fault" = "crash" }]
        search = { measure = "latency_mean_ns", limit = "5us", from = 0.1, to = 0.7, step = 0.1 }
        figure = [{ name = "f", kind = "search" }]
        """,
        expect=1,
    )
    assert [(row["x"], row["y"], row.get("met"), row["missing"]) for row in made.rows] == [
        (0.4, 5000, True, ""),
        (0.5, 6000, False, ""),
        (0.6, 7500, False, ""),
        (0.4, None, None, "crash"),
        ("", 0.4, None, ""),
        ("", None, None, "crash"),
    ]
    assert "Missing: crash (bad at 0.4)" in made.words
    made.assert_tidy()
    assert [figure.kind for figure in made.defaults] == ["bars", "ratios", "search"]


def test_a_kind_that_needs_a_section_is_refused_without_it(fake, sweep):
    text = 'workload = "toy"\n[[figure]]\nname = "f"\nkind = "search"'
    assert "s.toml:4: the study has no [search] to draw" in sweep(text, expect=2).err
