import csv
import io
import platform
import re
import signal
import socket
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

import gmplab
from gmplab.host.disturbance import Disturbance
from gmplab.sweep import engine, schedule, task
from gmplab_analysis import statistics


def study(policies='"gmp", "gm"', repeats=2, head="", axes=""):
    return f'workload = "toy"\nrepeats = {repeats}\n{head}\n[axes]\npolicy = [{policies}]\n{axes}'


def faulty(fault, head=""):
    return study('"gmp"', 1, head, f'"workload.fault" = ["none", "{fault}"]')


def exported(lab, options=""):
    return lab(f"export out --format jsonl {options}").records


def test_each_block_runs_every_point_once_with_one_seed_in_its_own_order(fake, sweep):
    sweep(study('"gmp", "gm", "global", "numa"', repeats=4))
    runs = fake.started()
    blocks = [runs[first : first + 4] for first in range(0, 16, 4)]
    assert [{run["seed"] for run in block} for block in blocks] == [{1}, {2}, {3}, {4}]
    orders = {tuple(run["policy"] for run in block) for block in blocks}
    assert all(sorted(order) == ["global", "gm", "gmp", "numa"] for order in orders)
    assert len(orders) > 1
    assert len({run["pid"] for run in runs}) == 16


def test_the_order_follows_from_the_seed(fake, sweep, lab):
    sweep(study('"gmp", "gm", "global", "numa"'))
    lab("sweep s.toml --out again")
    order = [run["policy"] for run in fake.started()]
    assert order[:8] == order[8:]


def test_a_native_run_has_the_host_to_itself(fake, sweep):
    sweep(study(axes='machine = ["native", "big"]'), "--jobs 4")
    events = fake.events()
    running = 0
    for place, event in enumerate(events):
        if (event["event"], event["machine"]) == ("start", "native"):
            assert running == 0
            assert events[place + 1]["pid"] == event["pid"]
        running += 1 if event["event"] == "start" else -1
    assert len(events) == 16


def test_simulated_runs_go_side_by_side(fake, sweep):
    head = 'machine = "big"\nset."workload.fault" = "meet"'
    assert "2 ok" in sweep(study(repeats=1, head=head), "--jobs 2").out


def test_progress_and_time_left_go_to_standard_error(fake, sweep):
    assert "1/4 native runs, 0:" in sweep(study()).err


def test_a_changed_study_runs_only_what_is_new(fake, sweep):
    head = 'machine = "big"'
    sweep(study(head=head))
    assert "(0 new)" in sweep(study(head=head)).out
    assert "(5 new)" in sweep(study('"global", "gmp", "gm"', 3, head)).out
    assert len(fake.started()) == 9


def blocks(lab):
    found = {}
    for record in exported(lab):
        found.setdefault(record["block"], []).append(" ".join(map(str, record["axes"].values())))
    return [sorted(found[block]) for block in sorted(found)]


def test_a_native_series_added_later_runs_its_baseline_again(fake, sweep, lab):
    sweep(study(repeats=1))
    assert "(2 new)" in sweep(study('"gmp", "gm", "global"', 1)).out
    assert blocks(lab) == [["gm", "gmp"], ["global", "gmp"]]
    assert "(0 new)" in sweep(study('"gmp", "gm", "global"', 1)).out
    # With another baseline, only the series that has never been beside it.
    sweep(study('"gm", "gmp", "global"', 1))
    assert blocks(lab)[2:] == [["global", "gm"]]


def test_a_native_value_added_on_another_axis_runs_only_its_own_points(fake, sweep, lab):
    sweep(study(repeats=1, axes="procs = [1]"))
    sweep(study(repeats=1, axes="procs = [1, 2]"))
    assert blocks(lab) == [["gm 1", "gmp 1"], ["gm 2", "gmp 2"]]


def test_a_figures_own_series_gets_its_baseline_again_too(fake, sweep, lab):
    figure = '\n[[figure]]\nname = "f"\nkind = "ratios"\nseries = "procs"'
    sweep(study('"gmp"', 1, axes="procs = [1]" + figure))
    sweep(study('"gmp"', 1, axes="procs = [1, 2]" + figure))
    assert blocks(lab) == [["gmp 1"], ["gmp 1", "gmp 2"]]


def test_so_does_a_figure_that_leaves_out_the_studys_baseline(fake, sweep, lab):
    figure = '[[figure]]\nname = "f"\nkind = "ratios"\nwhere.policy = ["numa", "gm"]'
    sweep(study(repeats=1))
    sweep(study('"gmp", "gm", "numa"', 1, axes=figure))
    assert blocks(lab) == [["gm", "gmp"], ["gm", "gmp", "numa"]]


def test_a_native_retry_is_paired_with_a_fresh_baseline_and_keeps_the_failure(fake, sweep, lab):
    text = study('"gmp", { name = "bad", "workload.fault" = "crash" }', 1)
    sweep(text, expect=1)
    fake.mend()
    sweep(text, "--retry")
    assert blocks(lab) == [["gmp"], ["bad", "gmp"]]
    assert [record["status"] for record in exported(lab, "--all")] == ["ok", "ok", "ok", "crash"]


def test_runs_of_an_earlier_study_are_kept_but_never_pooled(fake, sweep, lab):
    sweep(study())
    assert "not used: 4" in sweep(study(head='set."workload.n" = 5')).out
    assert set(gmplab.load("out")["settings.workload.n"]) == {5}
    assert len(exported(lab, "--all")) == len(gmplab.load("out", all_runs=True)) == 8


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [("crash", "crash", "the last words"), ("garbage", "crash", "no valid record")],
)
def test_a_crash_is_a_record_with_its_cause(fake, sweep, lab, fault, status, cause):
    sweep(faulty(fault), expect=1)
    good, bad = exported(lab)
    assert (good["status"], bad["status"]) == ("ok", status)
    assert cause in bad["error"]
    assert bad["settings"]["workload.fault"] == fault


def test_a_hang_is_a_timeout_record_and_leaves_no_process(fake, sweep, lab):
    sweep(study('"gmp"', 1, 'timeout = "1s"\nset."workload.fault" = "hang"'), expect=1)
    assert [record["status"] for record in exported(lab)] == ["timeout"]
    assert not any(Path(f"/proc/{run['pid']}").exists() for run in fake.started())


def test_a_run_past_the_memory_cap_is_a_record(fake, sweep, lab):
    sweep(faulty("hoard", 'memory = "40MiB"'), expect=1)
    good, bad = exported(lab)
    assert (good["status"], bad["status"]) == ("ok", "out_of_memory")
    assert "the cap is 40.0 MiB" in bad["error"]


def test_a_failure_is_repeated_only_on_request(fake, sweep, lab):
    sweep(faulty("crash"), expect=1)
    fake.mend()
    assert "(0 new)" in sweep(faulty("crash"), expect=1).out
    assert "(1 new)" in sweep(faulty("crash"), "--retry").out
    assert [record["status"] for record in exported(lab)] == ["ok", "ok"]


@pytest.mark.parametrize("machine", ["native", "big"])
def test_ctrl_c_ends_a_sweep_quietly_and_it_resumes(fake, lab, machine):
    axes = '"workload.fault" = ["none", "hang"]'
    Path("s.toml").write_text(study(repeats=3, head=f'machine = "{machine}"\nseed = 3', axes=axes))
    command = [sys.executable, "-m", "gmplab", "sweep", "s.toml", "--out", "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        deadline = time.monotonic() + 50
        while not any(run["set"]["workload.fault"] == "hang" for run in fake.started()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    kept = exported(lab)
    assert all(record["status"] == "ok" for record in kept)
    fake.mend()
    assert f"12 ok ({12 - len(kept)} new)" in lab("sweep s.toml --out out").out
    assert len({(record["point"], record["seed"]) for record in exported(lab)}) == 12


def test_builds_are_mixed_only_on_request_and_then_reported(fake, sweep, lab):
    sweep(study(repeats=1))
    fake.rebuild()
    assert "no native run is left, but the folder holds runs of" in sweep(study(repeats=1)).err
    assert "build first" in sweep(study(), expect=2).err
    assert len(fake.started()) == 2
    sweep(study(), "--allow-mixed")
    lab("plot out")
    assert "different builds are shown apart" in Path("out/report.html").read_text()


def table_rows():
    with Path("out/tables/comparison.csv").open() as file:
        return list(csv.DictReader(file))


def test_after_a_rebuild_plot_flags_the_old_numbers(fake, sweep, lab):
    sweep(study(repeats=1, head='machine = "big"'))
    assert "rebuilt" not in lab("plot out").err
    fake.rebuild()
    assert "has been rebuilt" in lab("plot out").err
    assert [row["flags"] for row in table_rows()] == ["other_build"] * 2
    assert "other_build" in Path("out/figures/wall_ns.svg").read_text()
    lab("plot out --any-build")
    assert [row["flags"] for row in table_rows()] == [""] * 2


def test_no_ratio_is_taken_between_two_builds(fake, sweep, lab):
    head = 'machine = "big"'
    sweep(study(head=head))
    fake.rebuild()
    sweep(study('"gmp", "gm", "global"', head=head), "--allow-mixed")
    lab("plot out")
    with_ratios = [row for row in table_rows() if row["ratio"] and row["axes.policy"] != "gmp"]
    assert [(row["axes.build of the runner"], row["axes.policy"]) for row in with_ratios] == [
        ("first", "gm")
    ]


def test_a_rebuild_during_a_sweep_stops_it(fake, sweep, lab):
    stopped = sweep(study(head='set."workload.fault" = "rebuild"'), expect=1)
    assert "rebuilt during the sweep" in stopped.err
    assert len(exported(lab)) == 1


def test_only_simulated_runs_may_come_from_an_unlike_host(fake, sweep, lab, monkeypatch):
    sweep(study('"gmp"', 1, axes='machine = ["native", "big"]'))
    monkeypatch.setattr(platform, "release", lambda: "1.0")
    sweep(study('"gmp"', head='machine = "big"'))
    assert "Linux 1.0" in sweep(study('"gmp"'), expect=2).err
    sweep(study('"gmp"'), "--allow-mixed")
    assert len({record["environment"]["host_kind"] for record in exported(lab)}) == 2


def test_a_native_block_is_never_finished_on_another_host(fake, sweep, lab, monkeypatch):
    # With this seed the baseline runs first.
    text = study('"gmp", { name = "late", "workload.fault" = "stop" }', 1, "seed = 5")
    assert "stopped from outside, by SIGTERM" in sweep(text, expect=1).err
    assert blocks(lab) == [["gmp"]]
    fake.mend()
    monkeypatch.setattr(socket, "gethostname", lambda: "its-twin")
    sweep(text)
    assert blocks(lab) == [["gmp"], ["gmp", "late"]]


@pytest.mark.parametrize(
    ("machine", "minutes", "new"), [("native", 1, 2), ("native", 3, 4), ("big", 3000, 2)]
)
def test_a_native_block_that_is_resumed_after_a_pause_is_repeated_whole(
    fake, sweep, lab, monkeypatch, machine, minutes, new
):
    def press_ctrl_c(*_):
        if len(fake.started()) == 6:
            raise KeyboardInterrupt

    text = study('"gmp", "gm", "global", "numa"', head=f'machine = "{machine}"')
    with monkeypatch.context() as patch:
        patch.setattr(engine.Meter, "advance", press_ctrl_c)
        sweep(text, "--jobs 1", expect=130)
    before = exported(lab)
    last = max(datetime.fromisoformat(run["environment"]["finished"]) for run in before)
    later = last + timedelta(minutes=minutes)
    clock = SimpleNamespace(now=lambda _: later, fromisoformat=datetime.fromisoformat)
    monkeypatch.setattr(schedule, "datetime", clock)
    assert f"8 ok ({new} new)" in sweep(text).out
    assert blocks(lab) == [["global", "gm", "gmp", "numa"]] * 2
    still_used = [run["seed"] for run in exported(lab) if run in before]
    assert sorted(still_used) == [1] * 4 + [2] * (4 - new)
    assert all(run in exported(lab, "--all") for run in before)


@pytest.mark.parametrize(
    ("hours", "made"),
    [([0, 0, 9, 9], 4), ([0, 9, 9, 9, 9, 9], 6), (range(8), 8)],
    ids=["between blocks", "within a block", "before every run"],
)
def test_a_pause_within_a_block_of_a_running_sweep_has_it_repeated_once(
    fake, sweep, lab, monkeypatch, hours, made
):
    ends = iter(hours)
    clock = SimpleNamespace(now=lambda zone: datetime.now(zone) + timedelta(hours=next(ends)))
    monkeypatch.setattr(task, "datetime", clock)
    assert f"4 ok ({made} new)" in sweep(study()).out
    assert blocks(lab) == [["gm", "gmp"]] * 2


def test_a_quick_sweep_does_not_displace_a_full_one(fake, sweep):
    text = study(axes="[quick]\nrepeats = 1")
    sweep(text, "--quick")
    sweep(text)
    assert "runs of the full size" in sweep(text, "--quick", expect=2).err


def disturb(monkeypatch, *attempts):
    """Other programs are busy during those attempts that are true."""
    monkeypatch.delenv("GMPLAB_DISTURBED_RETRIES")
    others = (1000 * busy for busy in attempts)
    monkeypatch.setattr(Disturbance, "others_seconds", lambda _: next(others))


def test_a_disturbed_run_is_repeated_at_once_in_its_block_and_kept(fake, sweep, lab, monkeypatch):
    disturb(monkeypatch, True, False, False, False, True, True, False)
    assert "4 ok" in sweep(study()).out
    first, again, *_ = fake.started()
    assert (first["policy"], first["seed"]) == (again["policy"], again["seed"])
    assert blocks(lab) == [["gm", "gmp"]] * 2
    flags = [run["flags"] for run in exported(lab, "--all")]
    assert flags == [[]] * 4 + [["foreign_load"]] * 3
    assert "(0 new)" in sweep(study()).out


def test_on_a_host_that_stays_busy_a_run_has_three_attempts(fake, sweep, lab, monkeypatch):
    disturb(monkeypatch, *[True] * 6)
    assert "at each of 3 attempts" in sweep(study(repeats=1)).err
    assert "(0 new)" in sweep(study(repeats=1)).out
    assert len(fake.started()) == 6
    assert [run["flags"] for run in exported(lab)] == [["foreign_load"]] * 2


def test_a_crash_is_not_repeated_away_because_it_was_disturbed(fake, sweep, monkeypatch):
    disturb(monkeypatch, True)
    sweep(study('"gmp"', 1, 'set."workload.fault" = "crash"'), expect=1)
    assert len(fake.started()) == 1


def test_users_text_stays_text_in_csv(fake, sweep, lab):
    sweep(study('"gmp"', 1, axes="'workload.note' = ['=1+1', 'a,\"b\"; DROP TABLE runs']"))
    notes = [
        row["settings.workload.note"] for row in csv.DictReader(io.StringIO(lab("export out").out))
    ]
    assert notes == ["'=1+1", 'a,"b"; DROP TABLE runs']
    assert gmplab.load("out")["axes.workload.note"][0] == "=1+1"


@pytest.mark.parametrize("options", ["", "--dry-run"])
def test_a_misspelt_measure_is_named_once_each_policy_has_had_a_run(fake, sweep, options):
    table = '[[table]]\nname = "t"\ny = ["wall_ns / ops", "staels"]'
    (warning,) = re.findall("warning: .*", sweep(study(axes=table), options).err)
    assert "s.toml:8: unknown metric or counter 'staels'; did you mean 'steals'?" in warning


def test_a_dry_run_prints_the_points_and_a_time_and_writes_nothing(fake, sweep):
    out = sweep(study(repeats=1, axes="procs = [1, 2]"), "--dry-run").out
    assert [line.split() for line in out.splitlines()[1:3]] == [
        ["gmp", "1", "1"],
        ["gmp", "2", "1"],
    ]
    assert "Native runs: 4, 1 at a time, in about 0:00:" in out
    assert not Path("out").exists()


def test_labels_are_printed_as_utf_8_in_any_locale(fake, monkeypatch):
    Path("s.toml").write_text(study('{ name = "µ" }', 1), encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-m", "gmplab", "sweep", "s.toml", "--dry-run"]
    assert "µ".encode() in subprocess.check_output(command)


def test_a_dry_run_goes_by_the_folders_runs_if_there_are_any(fake, sweep):
    sweep(study(repeats=1))
    before = Path("out/results.sqlite").read_bytes()
    out = sweep(study(repeats=3), "--dry-run").out
    assert "Native runs: 4," in out
    assert "going by the runs in the folder" in out
    assert len(fake.started()) == 2
    assert Path("out/results.sqlite").read_bytes() == before


def test_a_preset_against_itself_shows_no_difference_on_a_host_that_drifts(fake, sweep, lab):
    """In a fixed order the second would lose every time. Here each run is slower than the last."""
    sweep(study('"gmp", { name = "again", "workload.note" = "same" }', 10))
    times = {"gmp": [], "again": []}
    for clock, run in enumerate(fake.started()):
        times["again" if run["set"] else "gmp"].append(1000 + clock)
    ratio = statistics.paired_ratio(times["again"], times["gmp"])
    assert statistics.verdict(ratio) == "no difference"
