"""`bench` with the real runner. A script stands in for `go`, so no peer's toolchain is needed."""

import csv
import json
import sys
import tomllib
from pathlib import Path

import pytest

from gmplab.bench import peers
from gmplab.bench.cases import CASES, FORK_JOIN, BenchCase
from gmplab.bench.peers import Program
from gmplab.bench.studies import Choice, http_study, tasks_study
from gmplab.study.file import parse_study
from gmplab.sweep import engine
from gmplab_analysis.bench.cells import MEAN, with_means
from gmplab_analysis.bench.names import SIX
from gmplab_analysis.bench.summary import _PEER_COLOURS
from gmplab_analysis.design.source import Source
from gmplab_analysis.measures.measure import Measure
from gmplab_analysis.records.results import Cell

PEER = """
import json, sys
answers = {"spawn": ({"sum": 55}, 10), "fib": ({"value": 5}, FIB_OPS)}
result, ops = answers[json.load(sys.stdin)["workload"]]
metrics = {"wall_ns": 1000 * ops, "cpu_ns": 500 * ops, "ops": ops, "peak_rss_bytes": 2**20}
print(json.dumps({"result": result, "metrics": metrics}))
"""
SMALL = "bench --policy gmp --quick --cases spawn,fib --procs 1 --repeats 2 --out out"


@pytest.fixture
def toolchains(lab, tmp_path, monkeypatch):
    """The PATH has none, until this is called to put a `go` there."""
    folder = tmp_path / "path"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setitem(CASES, "spawn", BenchCase("tasks", 10, 10, 10))
    monkeypatch.setitem(CASES, "fib", BenchCase("n", 5, 5, 5))

    def install(fib_ops=8, build='/bin/mkdir -p "${4%/*}"; /bin/cp "$0.peer" "$4"'):
        (folder / "go").write_text(f'#!/bin/sh\n[ "$1" = env ] && echo go0.1 && exit\n{build}\n')
        (folder / "go.peer").write_text(f"#!{sys.executable} -IS\nFIB_OPS = {fib_ops}{PEER}")
        for name in ("go", "go.peer"):
            (folder / name).chmod(0o755)

    return install


def points(ended):
    return {(each["case"], each["runtime"]): each for each in json.loads(ended.out)["points"]}


def test_speed_is_the_baselines_time_over_the_runtimes_own(lab, toolchains):
    toolchains()
    ended = lab(f"{SMALL} --peers go,tokio --json --repeats 1")
    found = points(ended)
    for case in ("spawn", "fib", MEAN):
        assert found[case, "go"]["wall_ns_per_op"] == pytest.approx(1000)
        own = found[case, "gmp"]
        assert own["speed"] == pytest.approx(1000 / own["wall_ns_per_op"])
    product = found["spawn", "gmp"]["speed"] * found["fib", "gmp"]["speed"]
    assert found[MEAN, "gmp"]["speed"] == pytest.approx(product**0.5)
    notes = json.loads(ended.out)["notes"]
    assert {"go: go0.1.", "Skipped tokio, which needs cargo on the PATH."} <= set(notes)
    with Path("out/bench.csv").open() as file:
        assert len(list(csv.DictReader(file))) == len(found) == 6
    assert Path("out/bench.pdf").exists()
    assert {record["policy"] for record in lab("export out --format jsonl").records} == {
        "go",
        "gmp",
    }


def test_a_peer_that_does_other_work_fails_and_has_no_mean(lab, toolchains):
    toolchains(fib_ops=7)
    ended = lab(f"{SMALL} --peers go --json", expect=1)
    assert "go, fib, 1 P: wrong_answer" in ended.err
    found = points(ended)
    assert found["spawn", "gmp"]["speed"] > 0
    assert found["fib", "gmp"]["speed"] is found[MEAN, "gmp"]["speed"] is None
    assert found[MEAN, "gmp"]["missing"] == "baseline: wrong_answer"


def test_without_go_the_first_preset_is_the_baseline(lab, toolchains):
    ended = lab(f"{SMALL} --peers go --policy global,gmp")
    assert "Speed relative to global" in ended.out
    assert "Skipped go, which needs go on the PATH." in ended.out


def test_a_build_that_fails_is_an_error_and_no_skip(lab, toolchains):
    toolchains(build="echo syntax error; exit 1")
    assert "syntax error" in lab(f"{SMALL} --peers go", expect=1).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--peers tokyo", "did you mean 'tokio'"),
        ("--cases fibb", "did you mean 'fib'"),
        ("--policy gmq", "unknown preset 'gmq'"),
        ("--policy ,", "--policy is empty"),
        ("--procs 1,0", "--procs takes numbers"),
        ("--procs two", "--procs takes numbers"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(lab, options, message):
    assert message in lab(f"bench {options}", expect=2).err
    assert not Path("results").exists()


def test_another_sweep_is_never_replaced(lab):
    Path("out/http").mkdir(parents=True)
    Path("out/http/bench.toml").write_text("mine")
    assert "bench.toml was not written by" in lab("bench --out out", expect=2).err
    assert Path("out/http/bench.toml").read_text() == "mine"
    Path("s.toml").write_text('workload = "fib"\nrepeats = 1\nset."workload.n" = 2')
    lab("sweep s.toml --out other/tasks")
    assert "holds the runs of another study" in lab("bench --out other", expect=2).err


def test_ctrl_c_keeps_the_runs_and_the_same_command_resumes(lab, toolchains, monkeypatch):
    def press_ctrl_c(*_):
        raise KeyboardInterrupt

    def runs(options=""):
        return lab(f"export out --format jsonl {options}").records

    with monkeypatch.context() as patch:
        patch.setattr(engine.Meter, "advance", press_ctrl_c)
        lab(f"{SMALL} --peers none", expect=130)
    (kept,) = runs()
    lab(f"{SMALL} --peers none")
    assert kept in runs()
    assert len(runs("--all")) == 4
    # Once it is complete, the same command measures again.
    lab(f"{SMALL} --peers none")
    assert kept not in runs()
    assert len(runs("--all")) == 8


def test_a_narrower_benchmark_never_displaces_a_fuller_one(lab, toolchains):
    common = "bench --policy gmp --peers none --procs 1 --repeats 1"
    lab(f"{common} --cases spawn,fib --out results/bench")
    full = Path("results/bench/bench.csv").read_text()
    for options, lost in (("fib", "case spawn"), ("spawn,fib --quick", "the full size")):
        refused = lab(f"{common} --cases {options} --out results/bench", expect=2)
        assert f"leave out ({lost})" in refused.err
    ended = lab(f"{common} --cases fib --quick")
    assert "results/bench-quick-gmp-alone-fib-1p-1x/bench.png" in ended.out
    assert Path("results/bench/bench.csv").read_text() == full
    assert len(lab("export results/bench --format jsonl").records) == 2


def test_each_runtime_has_each_of_its_cases_once_and_only_threads_at_another_size():
    programs = {name: Program(Path(f'/é "{name}"'), "1") for name in peers.PEERS}
    choice = Choice(["gmp"], list(programs), list(CASES), [1], 5, quick=False)
    study = parse_study(Source("tasks", tasks_study(choice, programs)))
    sizes = {name: [] for name in study.labels("policy")}
    for place in study.grid():
        given = study.given_at(place)
        case = place["case"].label.removesuffix(", smaller")
        assert case.startswith(given["workload"].value)
        assert ("workload.handles" in given) == case.endswith("-handles")
        size = given[f"workload.{CASES[case].parameter}"].value
        sizes[place["policy"].label].append((case, size))
    full = [(name, case.full) for name, case in CASES.items() if name != "http"]
    assert next(iter(sizes)) == "go"
    assert sizes["go"] == sizes["gmp"] == sizes["tokio"] == sizes["may"] == sizes["java"] == full
    assert sizes["boost-fiber"] == full[:6]
    assert sizes["onetbb"] == sizes["rayon"] == [each for each in full if each[0] in FORK_JOIN]
    assert sizes["threads"] == [(name, CASES[name].for_threads) for name in SIX]

    commands = tomllib.loads(http_study(choice, programs, Path("load"), Path("runner")))["commands"]
    assert commands["gmp server"]["run"] == ["load", "runner", "gmp"]
    assert commands["go server"]["run"] == ["load", '/é "go"']
    assert {"may server", "java server"} <= set(commands)
    assert not {"onetbb server", "rayon server"} & set(commands)


def test_each_peer_has_a_colour_of_its_own():
    assert set(_PEER_COLOURS) == set(peers.PEERS)
    assert len(set(_PEER_COLOURS.values())) == len(peers.PEERS)


def test_the_mean_is_taken_within_blocks_and_leaves_out_http_and_partial_runtimes():
    def cell(case, procs, runtime, times):
        runs = [
            {"status": "ok", "block": block, "flags": [], "counters": {}}
            | {"metrics": {"wall_ns": 10 * time, "ops": 10}}
            for block, time in enumerate(times)
        ]
        return Cell({"case": case, "procs": procs, "runtime": runtime}, {}, runs)

    cells = [
        cell("spawn", 1, "a", [1, 4]),
        cell("fib", 1, "a", [4, 1]),
        cell("spawn", 2, "a", [8, 8]),
        cell("fib", 2, "a", [8, 8]),
        cell("http", 1, "a", [1000, 1000]),
        cell("fib", 1, "b", [1, 1]),
    ]
    means = {
        (each.axes["runtime"], each.axes["procs"]): Measure("wall_ns", "ops").estimate(each).value
        for each in with_means(cells)
        if each.axes["case"] == MEAN
    }
    assert means == pytest.approx({("a", 1): 2, ("a", 2): 8, ("a", "all"): 4})
