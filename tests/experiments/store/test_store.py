"""Nothing is lost: not to a kill, a full disk, another sweep or a later release."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmplab.cli import main
from gmplab.store.packing import pack, unpack
from gmplab.store.reading import read_results
from gmplab.store.store import write_store
from gmplab.sweep import engine

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

STORES = Path(__file__).parent / "stores"


def study(repeats=2, axes=""):
    return f'workload = "toy"\nrepeats = {repeats}\n[axes]\npolicy = ["gmp", "gm"]\n{axes}'


def sweep_in_a_fork(prepare=lambda: None):
    """Gives its process id. A fork saves the start of Python, which is most of a small sweep."""
    pid = os.fork()
    if pid == 0:
        try:
            prepare()
            sys.argv = ["gmplab", "sweep", "s.toml", "--out", "out", "--jobs", "2"]
            main()
        except SystemExit as end:
            sys.stderr.flush()
            os._exit(end.code)
        finally:
            os._exit(99)
    return pid


def processes_in(folder):
    """Besides this one. A zombie has no folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder and int(process.name) != os.getpid():
                found.append(process.name)
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + 50
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_twenty_kills_leave_each_run_exactly_once_and_no_process(lab):
    Path("s.toml").write_text("""
        workload = "fib"
        procs = 1
        repeats = 25
        set."workload.n" = 5
        [axes]
        policy = ["gmp", "gm"]
        machine = ["native", "ideal"]
    """)
    store = Path("out/results.sqlite")
    moments = random.Random(1)
    # Three fall on the making of the store, and the rest all over its 100 runs.
    for goal in [0, 0, 0, *sorted(moments.sample(range(1, 95), 17))]:
        pid = sweep_in_a_fork()
        wait_until(store.exists)
        wait_until(lambda: goal == 0 or stored_runs(store) >= goal)  # noqa: B023
        time.sleep(moments.uniform(0, 0.01))
        os.kill(pid, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) in (-signal.SIGKILL, 0)
        wait_until(lambda: not processes_in(Path.cwd()))
    assert stored_runs(store) > 0
    assert "100 ok" in lab("sweep s.toml --out out").out
    records = lab("export out --format jsonl --all").records
    assert Counter(Counter((run["point"], run["seed"]) for run in records).values()) == {1: 100}


def stored_runs(store):
    with closing(sqlite3.connect(store, timeout=50)) as database:
        if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
            return 0
        return database.execute("SELECT count(*) FROM runs").fetchone()[0]


def test_a_killed_sweep_takes_a_commands_children_with_it(fake):
    Path("s.toml").write_text("""
        workload = "toy"
        policy = "slow"
        commands.slow.run = ["sh", "-c", "sleep 100 & touch started; wait"]
    """)
    pid = sweep_in_a_fork()
    wait_until(Path("started").exists)
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    wait_until(lambda: not processes_in(Path.cwd()))


def test_a_full_disk_gets_a_message_and_leaves_a_store_that_opens_and_resumes(lab, sweep, capfd):
    text = 'workload = "fib"\nmachine = "ideal"\nprocs = 1\nset."workload.n" = 5\nrepeats = {}'
    sweep(text.format(1))
    Path("s.toml").write_text(text.format(20))
    room = Path("out/results.sqlite").stat().st_size + 16_384
    pid = sweep_in_a_fork(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 1
    assert "the disk is full" in capfd.readouterr().err
    kept = len(lab("export out --format jsonl").records)
    assert 1 < kept < 20
    assert f"20 ok ({20 - kept} new)" in lab("sweep s.toml --out out").out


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


def test_a_store_that_was_never_filled_holds_no_results(lab):
    Path("results.sqlite").touch()
    assert "holds no results" in lab("export .", expect=2).err


def test_stores_of_format_1_open_in_every_release(lab, monkeypatch):
    """The files are as the first release wrote and exported them. Never make them again."""
    monkeypatch.setenv("GMPLAB_RUNNERS", "nowhere")
    shutil.copytree(STORES / "format-1", "old")
    expected = list(map(json.loads, Path("old/export.jsonl").read_text().splitlines()))
    assert lab("export old --format jsonl --all").records == expected
    ablation, native, search = read_results(Path("old"))
    assert ablation.study.labels("ablation") == ["gmp", "gmp + steal", "own"]
    assert [plugin.name for plugin in ablation.plugins] == ["mine.cpp"]
    assert [(len(cell.ok), len(cell.failures)) for cell in native.cells] == [(2, 0), (0, 1)]
    assert [run["metrics"]["highest_load"] for run in search.records] == [0.6]
    lab("plot old/native")
    assert Path("old/native/figures/time.pdf").exists()


def test_resuming_notices_a_changed_file_also_for_points_that_were_left_out_meanwhile(sweep):
    text = 'workload = "fib"\nmachine = "m.toml"\nprocs = 1\nrepeats = 1\naxes."workload.n" = %s'
    Path("m.toml").write_text('format = 1\nbase = "xeon-2s"')
    sweep(text % [4, 5])
    assert "(0 new)" in sweep(text % [4, 5]).out
    Path("m.toml").write_text('format = 1\nbase = "epyc-2s"')
    assert "(1 new)" in sweep(text % [5]).out
    assert "(1 new)" in sweep(text % [4, 5]).out


def test_a_default_number_of_ps_that_changes_during_a_sweep_stops_it(sweep, monkeypatch):
    # A sweep reads its environment once, so this changes what it passes on to its runs.
    passed_on = {"GOMAXPROCS": "1"}
    monkeypatch.setattr("gmplab.runners.client.tuning_variables", lambda: passed_on)
    monkeypatch.setattr(engine.Meter, "advance", lambda *_: passed_on.update(GOMAXPROCS="2"))
    stopped = sweep('workload = "fib"\nrepeats = 2\nset."workload.n" = 5', expect=1)
    assert "procs defaults to 2" in stopped.err
    assert stored_runs("out/results.sqlite") == 1


NAMES = st.sampled_from(["a", "b", "c"])
SETTINGS = st.fixed_dictionaries({key: st.sampled_from([0, 1, 1.0, True, "1"]) for key in "xy"})
BUCKETS = st.lists(st.lists(st.integers(0, 2**63 - 1), min_size=3, max_size=3), max_size=3)


@given(SETTINGS, st.dictionaries(NAMES, BUCKETS), st.dictionaries(NAMES, st.lists(st.integers())))
def test_packing_a_record_loses_nothing(settings, histograms, per_p):
    resolved = {"policy": "gmp", "settings": {"x": 1, "y": "1"}}
    record = {"schema": 1, "status": "ok", **resolved, "settings": settings}
    record |= {"metrics": {"a\n}": 1.0}, "counters": {"b": 2}}
    record |= {"histograms": histograms, "counters_per_p": per_p}
    text, buckets, packed_per_p = pack(record, resolved)
    unpacked = unpack(text, buckets, packed_per_p, resolved)
    # As text, in which true, 1 and 1.0 differ.
    assert json.dumps(unpacked, sort_keys=True) == json.dumps(record, sort_keys=True)
    brief = unpack(text, buckets, None, resolved)
    assert {name: rows.tolist() for name, rows in brief["histograms"].items()} == histograms
    assert (brief["metrics"], brief["counters"]) == (record["metrics"], record["counters"])
