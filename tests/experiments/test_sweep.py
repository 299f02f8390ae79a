import csv
import io
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import gmplab
from gmplab.store import write_store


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
    sweep(study())
    assert "(0 new)" in sweep(study()).out
    assert "(5 new)" in sweep(study('"global", "gmp", "gm"', repeats=3)).out
    assert len(fake.started()) == 9


def test_runs_of_an_earlier_study_are_kept_but_never_pooled(fake, sweep, lab):
    sweep(study())
    assert "4 runs of an earlier study" in sweep(study(head='set."workload.n" = 5')).out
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


def test_a_failure_is_repeated_only_on_request(fake, sweep, lab):
    sweep(faulty("crash"), expect=1)
    fake.mend()
    assert "(0 new)" in sweep(faulty("crash"), expect=1).out
    assert "(1 new)" in sweep(faulty("crash"), "--retry").out
    assert [record["status"] for record in exported(lab)] == ["ok", "ok"]


@pytest.mark.parametrize("machine", ["native", "big"])
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_sweep_resumes_with_each_run_exactly_once(fake, lab, stop, machine):
    axes = '"workload.fault" = ["none", "hang"]'
    Path("s.toml").write_text(study(repeats=3, head=f'machine = "{machine}"\nseed = 3', axes=axes))
    command = [sys.executable, "-m", "gmplab", "sweep", "s.toml", "--out", "out"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        # A shell has background jobs ignore the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        deadline = time.monotonic() + 50
        while not any(run["set"]["workload.fault"] == "hang" for run in fake.started()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read()
    kept = exported(lab)
    assert all(record["status"] == "ok" for record in kept)
    fake.mend()
    assert f"12 ok ({12 - len(kept)} new)" in lab("sweep s.toml --out out").out
    assert len({(record["point"], record["seed"]) for record in exported(lab)}) == 12


def test_builds_are_mixed_only_on_request_and_then_reported(fake, sweep, lab):
    sweep(study(repeats=1))
    fake.rebuild()
    assert "build first" in sweep(study(), expect=2).err
    assert len(fake.started()) == 2
    sweep(study(), "--allow-mixed")
    lab("plot out")
    assert "different builds are mixed" in Path("out/report.html").read_text()


def test_a_rebuild_during_a_sweep_stops_it(fake, sweep, lab):
    stopped = sweep(study(head='set."workload.fault" = "rebuild"'), expect=1)
    assert "rebuilt during the sweep" in stopped.err
    assert len(exported(lab)) == 1


def test_only_simulated_runs_may_come_from_another_host(fake, sweep, monkeypatch):
    sweep(study(repeats=1, axes='machine = ["native", "big"]'))
    monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
    sweep(study(head='machine = "big"'))
    assert "this host is elsewhere" in sweep(study(), expect=2).err


def test_a_folder_has_one_sweep_at_a_time(fake, sweep):
    with write_store(Path("out")):
        assert "another sweep is running" in sweep(study(), expect=2).err
    sweep(study(repeats=1))


def test_a_store_of_a_later_format_is_left_alone(fake, sweep, lab):
    sweep(study(repeats=1))
    with closing(sqlite3.connect("out/results.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    before = Path("out/results.sqlite").read_bytes()
    assert "format 99" in sweep(study(), expect=2).err
    assert "format 99" in lab("export out", expect=2).err
    assert Path("out/results.sqlite").read_bytes() == before


def test_a_damaged_store_gets_a_message(lab):
    Path("results.sqlite").write_text("not a database, but long enough to have a header" * 9)
    assert "results.sqlite: file is not a database" in lab("plot .", expect=1).err


def test_users_text_stays_text_in_csv(fake, sweep, lab):
    sweep(study('"gmp"', 1, axes="'workload.note' = ['=1+1', 'a,\"b\"; DROP TABLE runs']"))
    notes = [
        row["settings.workload.note"] for row in csv.DictReader(io.StringIO(lab("export out").out))
    ]
    assert notes == ["'=1+1", 'a,"b"; DROP TABLE runs']
    assert gmplab.load("out")["axes.workload.note"][0] == "=1+1"
