"""With the real runners."""

import json
import subprocess
from pathlib import Path

import pytest

import gmplab
from gmplab.host.installation import shipped_studies
from gmplab.study.file import read_study
from gmplab.sweep.engine import prepare

SMALL_TREE = "tree --set workload.depth=12 --set workload.grain=1us"


def test_list_shows_every_section_and_the_parameters_of_a_name(lab):
    (listed,) = lab("list --json").records
    for section, name in [
        ("workloads", "skynet"),
        ("presets", "numa"),
        ("policies", "compact"),
        ("machines", "native"),
        ("machines", "xeon-2s"),
        ("studies", "demo-native"),
    ]:
        assert name in [entry["name"] for entry in listed[section]]
    assert "xeon-2s (simulated)" in lab("list").out
    assert "workload.leaves" in lab("list skynet").out
    assert "steal.amount" in lab("list policies").out
    assert "did you mean 'skynet'?" in lab("list skynt", expect=2).err


@pytest.mark.parametrize("machine", ["native", "xeon-2s"])
def test_run_prints_a_record_or_a_summary(lab, machine):
    line = f"run skynet --machine {machine} --procs 2 --set workload.leaves=1000"
    (record,) = lab(f"{line} --json").records
    assert record["result"]["sum"] == 499_500
    assert record["simulated"] == (machine != "native")
    summary = lab(line).out
    assert "sum=499500" in summary
    assert ("simulated" in summary) == record["simulated"]


def test_compare_finds_no_difference_between_a_preset_and_itself(lab):
    line = f"compare {SMALL_TREE} --machine xeon-2s --procs 16 --repeats 5 --policy gmp,gmp,gm"
    (answer,) = lab(f"{line} --json").records
    verdicts = [series["verdict"] for series in answer["series"]]
    assert verdicts == ["baseline", "no difference", "higher"]
    assert "queue" in answer["differing_settings"]


def test_the_smallest_study_goes_from_a_file_to_figures_and_a_frame(lab, sweep):
    sweep("""
        workload = "skynet"
        repeats = 2
        [set]
        "workload.leaves" = 1000
        [axes]
        policy = ["gmp", "gm"]
        procs = [1, 2]
    """)
    assert "scaling.png" in lab("plot out").out
    frame = gmplab.load("out")
    assert len(frame) == 8
    assert set(frame["result.sum"]) == {499_500}
    assert len(lab("export out --format csv").out.splitlines()) == 9


def test_a_simulated_sweep_gives_the_same_records_and_figures_on_any_number_of_cores(lab, sweep):
    sweep("""
        workload = "requests"
        machine = "xeon-2s"
        procs = 4
        repeats = 2
        set."workload.count" = 500
        axes."workload.load" = [0.3, 0.6]
        [[figure]]
        name = "p99"
        x = "workload.load"
        overlay = "queueing"
        [[figure]]
        name = "tail"
        kind = "cdf"
    """)
    lab("sweep s.toml --out alone --jobs 1")
    records = []
    for folder in ("out", "alone"):
        lab(f"plot {folder}")
        exported = lab(f"export {folder} --format jsonl").records
        records.append([record | {"environment": None} for record in exported])
    assert records[0] == records[1]
    for name in ("p99.pdf", "p99.csv", "tail.csv"):
        assert Path("out/figures", name).read_bytes() == Path("alone/figures", name).read_bytes()


def test_the_queueing_overlay_is_refused_for_traffic_that_it_does_not_describe(lab, sweep):
    sweep("""
        workload = "requests"
        machine = "ideal"
        procs = 2
        repeats = 1
        set = { "workload.count" = 100, "workload.fanout" = 2 }
        axes."workload.load" = [0.3]
        figure = [{ name = "p99", x = "workload.load", overlay = "queueing" }]
    """)
    assert "workload.fanout = 1" in lab("plot out", expect=2).err


def test_a_tail_from_a_histogram_agrees_with_the_runners_own(lab):
    options = "--machine ideal --procs 4 --set workload.count=2000 --policy global --repeats 1"
    (series,) = lab(f"compare requests {options} --json").records[0]["series"]
    own = series["records"][0]["metrics"]["latency_p99_ns"]
    assert series["estimate"]["value"] == own


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        ('workload = "skynt"', 1, "skynet"),
        ('workload = "fib"\nmachine = "xeon2s"\nprocs = 2', 2, "xeon-2s"),
        ('workload = "fib"\n[set]\nsteal = "random"\n"steal.amont" = "one"', 4, "steal.amount"),
        ('workload = "fib"\n[set]\n"workload.n" = 3\n[axes]\nprocs = [1, 9999]', 5, "1024"),
        ('workload = "tree"\n[axes]\nprocs = [1]\n"workload.grain" = ["1us", 5]', 4, "grain"),
    ],
)
def test_a_runners_refusal_is_traced_to_its_line(sweep, lines, line, words):
    message = sweep(lines, expect=2).err
    assert message.startswith(f"error: s.toml:{line}: ")
    assert words in message


@pytest.mark.parametrize("name", shipped_studies())
def test_a_shipped_study_is_valid(lab, name):
    path = shipped_studies()[name]
    study = read_study(path)
    assert prepare(study).points
    assert study.title


def test_lab_prints_only_the_record_on_standard_output(lab):
    script = Path(__file__).parents[2] / "lab"
    command = [script, "run", "fib", "--set", "workload.n=10", "--json"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert json.loads(printed)["result"]["value"] == 55
