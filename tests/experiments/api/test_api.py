"""The functions of `import gmplab`, mostly beside the commands that do the same."""

import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gmplab
from gmplab.host import installation
from gmplab.study.toml_file import toml_document
from gmplab.sweep import engine
from gmplab_analysis.records.frame import to_frame

TOY = {"workload": "toy", "machine": "big", "repeats": 5, "axes": {"policy": ["gmp", "gm"]}}
SMALL = {"machine": "xeon-2s", "procs": 2, "settings": {"workload.count": 300}}
SMALL_OPTIONS = "--machine xeon-2s --procs 2 --set workload.count=300"


def measured(record):
    return {key: value for key, value in record.items() if key != "environment"}


def test_importing_gmplab_loads_nothing_heavy_and_sweep_stays_a_function():
    script = """if True:
        import sys, gmplab
        assert not {"numpy", "pandas", "pydantic", "matplotlib", "rich"} & sys.modules.keys()
        gmplab.run
        assert not {"numpy", "pandas", "pydantic", "matplotlib"} & sys.modules.keys()
        from gmplab.sweep.engine import run_study
        print(*(callable(getattr(gmplab, name)) for name in gmplab.__all__))
    """
    done = subprocess.run([sys.executable, "-I", "-c", script], capture_output=True, text=True)
    assert set(done.stdout.split()) == {"True"}, done.stderr


def test_a_run_gives_the_record_that_the_command_prints(lab):
    Path("box.toml").write_text('format = 1\ntopology = "numa:2 core:2 pu:1"\n')
    Path("calls.csv").write_text("arrival_us,service_us\n0,15\n10,20\n")
    settings = {"workload.file": Path("calls.csv"), "steal.passes": np.int64(2), "verify": True}
    record = gmplab.run("replay", machine=Path("box.toml"), procs=2, seed=3, settings=settings)
    options = "--set workload.file=calls.csv --set steal.passes=2 --set verify=true"
    printed = lab(f"run replay --machine box.toml --procs 2 --seed 3 {options} --json").records[0]
    assert json.loads(json.dumps(record)) == printed
    assert "simulated box.toml" in repr(record)
    assert "simulated box.toml" in record._repr_html_()


def test_a_run_writes_its_trace_and_overwrites_no_other_file(lab):
    gmplab.run("requests", trace="trace.json", **SMALL)
    assert json.loads(Path("trace.json").read_text())["traceEvents"]
    Path("mine.json").write_text("mine")
    with pytest.raises(gmplab.BadInputError, match="was not written by"):
        gmplab.run("requests", trace="mine.json", **SMALL)


def test_a_failed_run_raises_unless_its_record_is_asked_for(fake):
    with pytest.raises(gmplab.LabError, match=r"^stall: no G ran$") as raised:
        gmplab.run("toy", settings={"workload.fault": "stall"})
    assert not isinstance(raised.value, gmplab.BadInputError)
    record = gmplab.run("toy", settings={"workload.fault": "stall"}, check=False)
    assert record["status"] == "stall"
    assert "no G ran" in repr(record)


def test_a_comparison_has_the_numbers_of_the_command(lab):
    results = gmplab.compare("requests", policy="gmp, global", repeats=5, jobs=1, **SMALL)
    line = f"compare requests --policy gmp,global --repeats 5 --jobs 1 {SMALL_OPTIONS} --json"
    series = lab(line).records[0]["series"]
    rows = results.estimates().to_dict("records")
    for row, printed in zip(rows, series, strict=True):
        ends = [printed["estimate"][key] for key in ("value", "low", "high")]
        assert [row["estimate"], row["low"], row["high"]] == ends
    ends = [series[1]["ratio"][key] for key in ("value", "low", "high")]
    assert [rows[1][key] for key in ("ratio", "ratio_low", "ratio_high")] == ends
    assert rows[1]["verdict"] == series[1]["verdict"]
    records = [record for each in series for record in each["records"]]
    assert [*map(measured, results.records)] == [*map(measured, records)]

    buckets = results.histogram("latency")
    assert set(buckets.groupby(["axes.policy", "seed"])["count"].sum()) == {300}
    last = buckets[(buckets["axes.policy"] == "global") & (buckets["seed"] == 5)]
    listed = last[["low_ns", "high_ns", "count"]].to_numpy().tolist()
    assert listed == records[-1]["histograms"]["latency"]
    with pytest.raises(gmplab.BadInputError, match="did you mean 'latency'"):
        results.histogram("latenc")


def test_a_dict_gives_the_store_of_the_same_toml(lab, sweep):
    sweep(
        """
        workload = "requests"
        machine = "xeon-2s"
        repeats = 1
        set."workload.count" = 100
        [axes]
        "workload.load" = { from = 0.25, to = 0.5, count = 2 }
        size = [{ name = "one", procs = 1 }, { name = "two", procs = 2 }]
        policy = ["gmp", "gm"]
    """,
        "--jobs 1",
    )
    axes = {
        "workload.load": {"from": 0.25, "to": np.float32(0.5), "count": 2},
        "size": ({"name": "one", "procs": 1}, {"name": "two", "procs": np.int8(2)}),
        "policy": np.array(["gmp", "gm"]),
    }
    study = {"axes": axes, "set": {"workload.count": 100}, "workload": "requests", "repeats": 1}
    study["machine"] = "xeon-2s"
    results = gmplab.sweep(study, "from-dict", jobs=1)
    from_file = lab("export out --format jsonl").records
    assert [*map(measured, results.records)] == [*map(measured, from_file)]
    assert list(results.records[0]["axes"]) == list(axes)
    assert results.frame.equals(gmplab.load("from-dict"))
    assert "(0 new)" in lab("sweep s.toml --out from-dict").out


_TEXT = st.text(st.characters(codec="utf-8"), max_size=5)
_VALUES = st.recursive(
    _TEXT | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(_TEXT, _VALUES, max_size=4))
def test_a_dict_comes_back_from_its_toml_with_each_table_in_order(document):
    read = tomllib.loads(toml_document(document))
    assert {k: json.dumps(v) for k, v in read.items()} == {
        k: json.dumps(v) for k, v in document.items()
    }


def test_estimates_take_any_measure_and_baseline(fake):
    results = gmplab.sweep(TOY, "out", jobs=1)
    frame = results.estimates(["cpu_ns", "steals"], baseline="gm").set_index(
        ["axes.policy", "measure"]
    )
    assert frame.loc[("gmp", "cpu_ns"), ["estimate", "low", "high"]].tolist() == [1003, 1001, 1005]
    assert frame.loc[("gmp", "cpu_ns"), "ratio"] == 1003 / 3003
    assert frame.loc["gmp", "verdict"].tolist() == ["lower", "no difference"]
    assert frame.loc["gm", "ratio"].isna().all()
    assert frame["simulated"].all()
    for wrong, message in [
        ({"measure": "cpu"}, "did you mean 'cpu_ns'"),
        ({"baseline": "go"}, "unknown baseline 'go'"),
        ({"series": "procs"}, "unknown axis 'procs'"),
    ]:
        with pytest.raises(gmplab.BadInputError, match=message):
            results.estimates(**wrong)


def test_results_stay_those_of_their_own_sweep(fake):
    first, second = (gmplab.sweep(TOY | {"repeats": 1}, out, jobs=1) for out in ("out", "other"))
    gmplab.sweep(TOY | {"repeats": 1, "set": {"workload.n": 7}}, "out", jobs=1)
    assert [record["settings"]["workload.n"] for record in first.records] == [1, 1]
    Path("out/results.sqlite").replace("other/results.sqlite")
    with pytest.raises(gmplab.LabError, match="removed or replaced"):
        _ = second.records


def test_failed_runs_are_in_the_results_and_are_said_to_have_failed(fake, capfd):
    study = TOY | {"repeats": 1, "axes": {"workload.fault": ["none", "wrong"]}}
    results = gmplab.sweep(study, "out", jobs=1)
    assert "warning: 1 of 2 runs failed" in capfd.readouterr().err
    assert results.frame["status"].tolist() == ["ok", "wrong_answer"]
    assert results.estimates()["missing"].tolist() == ["", "wrong_answer"]
    assert math.isnan(results.estimates()["estimate"][1])
    assert "1 of 2 runs failed" in results._repr_html_()


def test_durations_and_sizes_are_in_the_frame_as_numbers_too():
    spellings = ["1.1us", "2ms", 0, "auto"]
    frame = to_frame(
        {"axes": {"wait": wait}, "settings": {"stack.size": "64KiB", "steal": "random", "n": 0}}
        for wait in spellings
    )
    assert frame["axes.wait"].tolist() == spellings
    assert frame["axes.wait_ns"].fillna(-1).tolist() == [1100, 2_000_000, 0, -1]
    assert set(frame["settings.stack.size_bytes"]) == {65536}
    assert len(frame.filter(regex="_ns$|_bytes$").columns) == 2


def test_users_text_stays_text_in_a_notebook(fake):
    name = "<script>a & b</script>"
    study = TOY | {"title": name, "repeats": 1, "presets": {name: {"base": "gm"}}}
    results = gmplab.sweep(study | {"axes": {"policy": ["gmp", name]}}, "out", jobs=1)
    for shown in (results._repr_html_(), results.records[1]._repr_html_()):
        assert "<script>" not in shown
        assert "&lt;script&gt;a &amp; b" in shown
        assert "simulated" in shown.lower()


@pytest.mark.parametrize(
    ("call", "line"),
    [
        (lambda: gmplab.run("fob"), "run fob"),
        (lambda: gmplab.run("fib", settings={"n": 3}), "run fib --set n=3"),
        (lambda: gmplab.run("fib", plugins="no.cpp"), "run fib --plugin no.cpp"),
        (lambda: gmplab.compare("fib", policy=["gmp", "gnp"]), "compare fib --policy gmp,gnp"),
        (lambda: gmplab.compare("fib", timeout="5"), "compare fib --timeout 5"),
        (lambda: gmplab.sweep("why-q", "out"), "sweep why-q --out out"),
        (lambda: gmplab.sweep("s.toml", "out"), "sweep s.toml --out out"),
        (lambda: gmplab.sweep("s.toml", "out", quick=True), "sweep s.toml --out out --quick"),
        (lambda: gmplab.load("nowhere"), "export nowhere"),
        (lambda: gmplab.figure("nowhere", "time"), "plot nowhere"),
    ],
)
def test_bad_input_raises_one_exception_with_the_commands_message(lab, call, line):
    Path("s.toml").write_text('workload = "fib"\naxes.policy = ["gnp"]')
    with pytest.raises(gmplab.BadInputError) as raised:
        call()
    assert raised.type is gmplab.BadInputError
    assert lab(line, expect=2).err == f"error: {raised.value}\n"
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gmplab.run("toy", procs=0), "procs is 0; it must be a whole number from 1"),
        (lambda: gmplab.run("toy", procs=True), "procs is True"),
        (lambda: gmplab.run("toy", seed=1.5), "seed is 1.5"),
        (lambda: gmplab.run("toy", policy=["gmp"]), "it must be text"),
        (lambda: gmplab.run("toy", settings="a=b"), "it must be a dict"),
        (lambda: gmplab.run("toy", settings={"workload": {"n": 2}}), "a key with dots"),
        (lambda: gmplab.run("toy", settings={"a": math.nan}), r"settings\['a'\] is nan"),
        (lambda: gmplab.compare("toy", policy=[]), "a list of presets"),
        (lambda: gmplab.compare("toy", policy={"gmp", "gm"}), "baseline first"),
        (lambda: gmplab.compare("toy", repeats=0), "repeats is 0"),
        (lambda: gmplab.sweep(TOY, None), "out is None"),
        (lambda: gmplab.sweep(TOY | {"axes": {1: [2]}}, "out"), "a key must be text"),
        (lambda: gmplab.sweep(TOY | {"procs": None}, "out"), r"study\['procs'\] is None"),
        (lambda: gmplab.sweep(TOY | {"repeat": 3}, "out"), "as TOML is: repeat = 3"),
        (lambda: gmplab.sweep(TOY, "out", jobs=2, cluster="x"), "--jobs is for this host"),
    ],
)
def test_values_that_only_python_can_give_are_refused_by_name(fake, call, message):
    with pytest.raises(gmplab.BadInputError, match=message):
        call()
    assert fake.started() == []


def is_alive(pid):
    return Path(f"/proc/{pid}").exists()


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.mark.parametrize("when", ["while it waits for runs", "while it stores one"])
def test_an_interrupted_sweep_leaves_no_run_behind_and_resumes(fake, monkeypatch, when):
    # One run ends. Another hangs, and so would each that is started after them.
    study = TOY | {"repeats": 2, "axes": {"workload.fault": ["none", "hang"]}}

    def hanging():
        return [run["pid"] for run in fake.started() if run["set"]["workload.fault"] == "hang"]

    def press_ctrl_c(*_):
        assert wait_until(hanging)
        if when == "while it stores one":
            raise KeyboardInterrupt
        if not timer.ident:
            timer.start()

    # As a signal, since only that ends a wait for a lock.
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    with monkeypatch.context() as patch:
        patch.setattr(engine.Meter, "advance", press_ctrl_c)
        # A notebook keeps the traceback, and with it the sweep's frames.
        with pytest.raises(KeyboardInterrupt) as _kept:
            gmplab.sweep(study, "out", jobs=2)
    assert wait_until(lambda: not any(map(is_alive, hanging())))
    so_far = gmplab.results("out")
    assert set(so_far.frame["axes.workload.fault"]) == {"none"}
    assert "The sweep has not finished." in so_far.warnings

    fake.mend()
    finished = gmplab.sweep(study, "out", jobs=1)
    assert finished.frame["status"].tolist() == ["ok"] * 4
    assert all(record in finished.records for record in so_far.records)


def test_a_clone_builds_its_runners_although_lab_did_not_start_python(fake, monkeypatch, tmp_path):
    clone = tmp_path / "clone"
    (clone / "build").mkdir(parents=True)
    (clone / "lab").write_text(
        f'#!/bin/sh\necho "$@" > asked\nln -s {fake.home} {clone}/build/bin\necho {clone}/build\n'
    )
    (clone / "lab").chmod(0o755)
    monkeypatch.setattr(installation, "_PACKAGE", clone / "experiments" / "gmplab")
    monkeypatch.delenv("GMPLAB_RUNNERS")
    assert gmplab.run("toy", machine="big")["status"] == "ok"
    assert Path("asked").read_text() == "build gmplab-sim\n"
    assert installation.cache_folder() == clone / ".cache"


def test_a_figure_has_the_studys_numbers_and_writes_no_file(fake):
    study = TOY | {"axes": {"procs": [1, 2]}, "figure": [{"name": "time", "x": "procs"}]}
    gmplab.sweep(study, "out", jobs=1)
    before = sorted(Path("out").rglob("*"))
    lines = gmplab.figure("out", "time").axes[0].lines
    assert any(list(line.get_ydata()) == pytest.approx([1.003, 0.501]) for line in lines)
    assert sorted(Path("out").rglob("*")) == before
    with pytest.raises(gmplab.BadInputError, match="did you mean 'time'"):
        gmplab.figure("out", "tim")


def test_a_figure_follows_its_file_and_takes_a_style(fake):
    Path("s.toml").write_text(toml_document(TOY | {"figure": [{"name": "time", "kind": "bars"}]}))
    gmplab.sweep("s.toml", "out", jobs=1)
    Path("s.toml").write_text(Path("s.toml").read_text() + 'y_label = "edited"')
    Path("mine.mplstyle").write_text("figure.figsize: 5, 2")
    figure = gmplab.figure("out", "time", style=Path("mine.mplstyle"))
    assert figure.axes[0].get_ylabel().startswith("edited")
    assert figure.get_figwidth() == 5
    assert figure._repr_png_().startswith(b"\x89PNG")
