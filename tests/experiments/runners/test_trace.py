"""A trace tells the same story as the record of its run."""

import csv
import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from gmplab_analysis.trace.reading import read_trace
from gmplab_analysis.trace.timeline import draw_timeline, queued

TREE = "tree --machine xeon-2s --procs 4 --set workload.depth=6"
CALLS = (
    "syscalls --machine xeon-2s --procs 3 --set workload.tasks=30 --set workload.rounds=2"
    " --set workload.blockers=0.3"
)
COLLECTED = (
    "gc --machine xeon-2s --procs 3 --set workload.count=300 --set workload.live=64KiB"
    " --set workload.allocate=32KiB --set workload.warmup=0"
)
SIMULATED = [
    TREE,
    f"{TREE} --policy gm",
    f"{TREE} --policy forkjoin",
    f"{TREE} --policy shinjuku-like",
    CALLS,
    f"{CALLS} --policy textbook",
    COLLECTED,
]
NATIVE = "syscalls --procs 2 --set workload.tasks=30 --set workload.rounds=2"


@pytest.fixture
def traced(lab):
    def run(line):
        (record,) = lab(f"run {line} --json --trace t.json").records
        return record, read_trace(Path("t.json"))

    return run


def of_ps(trace, category):
    tracks = [slices for track, slices in trace.slices.items() if track.startswith("P ")]
    return [each for slices in tracks for each in slices if each.category == category]


@pytest.mark.parametrize("line", [TREE, CALLS, COLLECTED])
def test_tracing_does_not_change_a_simulated_run(lab, traced, line):
    watched, _ = traced(line)
    (plain,) = lab(f"run {line} --json").records
    assert watched["counters"].pop("trace_events") > 0
    assert watched["counters"].pop("trace_dropped") == 0
    for key in ("metrics", "counters", "histograms", "flags"):
        assert watched[key] == plain[key]


@pytest.mark.parametrize("line", [*SIMULATED, NATIVE])
def test_a_trace_is_well_formed_and_agrees_with_the_counters(traced, line):
    record, trace = traced(line)
    counters = record["counters"]

    for track, slices in trace.slices.items():
        open_until = []
        for each in sorted(slices, key=lambda each: (each.start, -each.end)):
            open_until = [end for end in open_until if end > each.start]
            assert all(each.end <= end for end in open_until), (
                f"{each} straddles another on {track}"
            )
            open_until.append(each.end)

    turns = defaultdict(list)
    for each in of_ps(trace, "running"):
        turns[each.name].append(each)
    assert len(turns) >= counters["exits"]
    assert sum(map(len, turns.values())) >= counters["dispatches"]

    assert len(trace.steals) == counters["steals"]
    assert sum(steal.gs for steal in trace.steals) == counters["stolen_gs"]
    by_thief = Counter(steal.thief for steal in trace.steals)
    assert [by_thief[p] for p in range(record["procs"])] == record["counters_per_p"]["steals"]

    assert all(arrow.start <= arrow.end for arrow in trace.arrows)
    assert all(gs >= 0 for lengths in trace.lengths.values() for _, gs in lengths)


def test_arrows_join_each_cause_to_its_effect(traced):
    record, trace = traced(f"{CALLS} --policy textbook")
    arrows = Counter(arrow.name for arrow in trace.arrows)
    counters = record["counters"]
    assert arrows["steal"] == counters["steals"] > 0
    assert 0 < arrows["handoff"] <= counters["handoffs"]
    assert 0 < arrows["wake M"] <= counters["wakes"]
    assert arrows["wake G"] > 0
    assert arrows["spawn"] >= counters["spawns"]
    kinds = {(a.name, a.source[0], a.target[0]) for a in trace.arrows}
    assert {kind for kind in kinds if kind[0] in ("steal", "handoff")} == {
        ("steal", "P", "P"),
        ("handoff", "M", "M"),
    }


def test_the_slices_add_up_to_the_time_split(traced):
    record, trace = traced(CALLS)
    start, end = trace.about["measured_ns"]
    assert end - start == record["metrics"]["wall_ns"]
    for category in ("blocked", "searching", "scheduling"):
        inside = [min(each.end, end) - max(each.start, start) for each in of_ps(trace, category)]
        expected = record["metrics"][f"time_{category}_ns"]
        assert sum(time for time in inside if time > 0) == expected > 0


def test_queues_fill_with_what_was_spawned_and_end_empty(traced):
    _, trace = traced("spawn --machine ideal --procs 1 --set workload.tasks=300")
    (_, local), (_, shared) = queued(trace, "P"), queued(trace, "shared")
    # A next slot, a full ring and the G that does not fit, which then leaves with half the ring.
    assert (local.max(), shared.max()) == (1 + 256 + 1, 1 + 128)
    assert local[-1] == shared[-1] == 0


def test_a_full_trace_keeps_the_start_and_counts_the_rest(lab, traced):
    whole, _ = traced(TREE)
    record, trace = traced(f"{TREE} --set trace.events=600")
    kept, dropped = record["counters"]["trace_events"], record["counters"]["trace_dropped"]
    assert 0 < kept <= 600
    assert kept + dropped == whole["counters"]["trace_events"]
    assert "trace_cut_short" in record["flags"]
    notes = [text.get_text() for text in draw_timeline(trace).texts]
    assert any(f"{dropped:,} later events were dropped" in note for note in notes)


def test_plot_draws_a_timeline_and_who_stole_from_whom(lab, traced):
    record, _ = traced(TREE)
    assert lab("plot t.json").out.split() == ["t-timeline.png", "t-steals.png"]
    rows = list(csv.DictReader(Path("t-steals.csv").read_text("utf-8-sig").splitlines()))
    assert sum(int(row["steals"]) for row in rows) == record["counters"]["steals"] > 0
    assert "Simulated: xeon-2s" in Path("t-timeline.svg").read_text()


@pytest.mark.parametrize("option", ["--trace ", "--set trace.file="])
def test_a_trace_does_not_overwrite_the_runs_input(lab, option):
    Path("tr.csv").write_text("arrival_ns,service_ns\n0,1000\n")
    ended = lab(f"run replay --set workload.file=tr.csv {option}tr.csv", expect=2)
    assert "tr.csv was not written by `run --trace`" in ended.err
    assert Path("tr.csv").read_text() == "arrival_ns,service_ns\n0,1000\n"


def test_a_trace_replaces_an_earlier_one_but_not_if_the_run_is_refused(lab, traced):
    Path("t.json").touch()
    traced(TREE)
    record, _ = traced(CALLS)
    assert record["settings"]["trace.file"] == str(Path("t.json").absolute())
    before = Path("t.json").read_bytes()
    lab(f"run {TREE} --set nonsense=1 --trace t.json", expect=2)
    assert Path("t.json").read_bytes() == before
    # As the first release left it.
    Path(".gmplab-written").unlink()
    traced(TREE)
    assert Path("earlier-1/t.json").read_bytes() == before
    lab(f"run {TREE} --trace /dev/null")


def test_a_trace_that_cannot_be_written_is_refused_before_the_run(lab):
    ended = lab(f"run {TREE} --trace nowhere/t.json", expect=2)
    assert "nowhere/t.json': No such file or directory" in ended.err


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda text: text[:500], "", "is not a whole JSON file"),
        (lambda text: json.dumps({"traceEvents": []}), "", "is not a trace that"),
        (lambda text: text.replace('"gmplab_trace":1', '"gmplab_trace":2'), "", "trace format 2"),
        (str, "--from 1s", "the trace has the root G from"),
        (str, "--to 5", "takes a time with its unit"),
    ],
)
def test_plot_says_what_is_wrong_with_a_trace(lab, traced, spoil, options, message):
    traced(TREE)
    Path("t.json").write_text(spoil(Path("t.json").read_text()))
    assert message in lab(f"plot t.json {options}", expect=2).err
