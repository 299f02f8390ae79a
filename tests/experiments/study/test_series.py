"""A study's own presets, plugins, outside commands and ablations."""

import json
from pathlib import Path

import pytest

from gmplab.store.reading import read_results
from gmplab.study.file import parse_study
from gmplab.sweep.engine import prepare
from gmplab_analysis.design.source import Source

SIMULATED = 'workload = "fib"\nmachine = "ideal"\nprocs = 2\nrepeats = 1\nset."workload.n" = 5\n'
COMMAND = """
    workload = "toy"
    procs = 3
    repeats = 1
    policy = "peer"
    set = { "workload.n" = 7, placement = "compact" }
    commands.peer.run = ["sh", "peer.sh", "{procs}", "n={workload.n}; {{seed}}", "{seed}"]
"""
PLUGIN = """
    #include <gmplab/policy/steal.hpp>
    namespace gmplab::policy {
    struct Mine final : StealPolicy {
      int victim(const View& view, int, int step) override { return step < %s ? step : none; }
    };
    const Register<Mine> mine("mine", "the first Ps");
    }
"""


def settings_by_label(text):
    points = prepare(parse_study(Source("s.toml", SIMULATED + text))).points
    return {point.axes["ablation"]: point.resolved["settings"] for point in points}


def differences(settings, base):
    return {key: value for key, value in settings.items() if base.get(key) != value}


def test_a_studys_preset_has_its_own_name_and_yields_to_the_points_settings(lab, sweep):
    swept = sweep(f"""{SIMULATED}
        set."steal.passes" = 3
        axes.policy = ["gmp", "one", "pinned"]
        presets.one = {{ base = "gmp", "steal.amount" = "one", "steal.passes" = 1 }}
        presets.pinned = {{ base = "one", placement = "compact" }}
    """)
    assert "[set] overrides steal.passes for all points, those of the preset one" in swept.err
    gmp, one, pinned = lab("export out --format jsonl").records
    assert (one["policy"], one["base_policy"], pinned["policy"]) == ("one", "gmp", "pinned")
    assert differences(one["settings"], gmp["settings"]) == {"steal.amount": "one"}
    assert differences(pinned["settings"], one["settings"]) == {"placement": "compact"}


def test_an_edited_plugin_runs_its_own_points_again_and_each_version_is_kept(lab, sweep):
    text = SIMULATED + 'plugins = ["mine.cpp"]\naxes.steal = ["random", "mine"]'
    versions = [PLUGIN % "view.procs()", PLUGIN % "0 * view.procs()"]
    for version, new in zip([*versions, versions[0]], (2, 1, 0), strict=True):
        Path("mine.cpp").write_text(version)
        assert f"2 ok ({new} new)" in sweep(text).out
    built_in, *own = lab("export out --format jsonl --all").records
    assert "plugins" not in built_in
    assert [Path("out/plugins", *run["plugins"], "mine.cpp").read_text() for run in own] == versions
    assert [run["counters"]["steals"] > 0 for run in own] == [True, False]
    (plugin,) = read_results(Path("out"))[0].plugins
    assert plugin.sources == {"mine.cpp": versions[0]}


def test_an_ablation_adds_and_leaves_out_each_setting_that_differs(lab):
    found = settings_by_label("""
        presets.plain = { base = "gmp", "queue.next_slot" = false, "steal.amount" = "one" }
        ablation = { from = "plain", to = "gmp" }
    """)
    assert {label: differences(each, found["gmp"]) for label, each in found.items()} == {
        "plain": {"queue.next_slot": False, "steal.amount": "one"},
        "plain + queue.next_slot": {"steal.amount": "one"},
        "plain + steal.amount": {"queue.next_slot": False},
        "gmp - queue.next_slot": {"queue.next_slot": False},
        "gmp - steal.amount": {"steal.amount": "one"},
        "gmp": {},
    }


def test_a_policy_takes_its_parameters_along_and_all_steps_lead_to_the_end(lab):
    found = settings_by_label("""
        presets.odd = { base = "gmp", "queue.ring" = 64, "steal.amount" = "one" }
        [ablation]
        from = "odd"
        to = "partitioned"
        modes = ["cumulative"]
        steps = { idling = ["steal", "spin"], queues = "queue" }
    """)
    assert list(found) == ["odd", "up to idling", "up to queues", "partitioned"]
    assert "steal.amount" not in found["up to idling"]
    assert found["up to idling"]["queue.ring"] == 64
    assert found["up to queues"] == found["partitioned"]


def test_a_parameter_that_the_study_gives_holds_for_both_policies_of_a_step(lab):
    found = settings_by_label("""
        set."steal.amount" = "one"
        presets.near = { base = "gmp", steal = "nearest" }
        ablation = { from = "gmp", to = "near" }
    """)
    assert [each["steal"] for each in found.values()] == ["random", "nearest", "random", "nearest"]
    assert {each["steal.amount"] for each in found.values()} == {"one"}


def test_an_ablations_steps_can_be_named_elsewhere_and_are_read_back_without_a_runner(
    sweep, monkeypatch
):
    text = SIMULATED + 'ablation = { from = "global", to = "gmp" }\n[[exclude]]\nablation = "%s"'
    assert "did you mean 'gmp - queue'?" in sweep(text % "gmp-queue", expect=2).err
    assert "3 ok" in sweep(text % "gmp - queue").out
    monkeypatch.setenv("GMPLAB_RUNNERS", "nowhere")
    (results,) = read_results(Path("out"))
    roles = [(case.role, case.step) for case in results.study.axes["ablation"]]
    assert roles == [("from", ""), ("add", "queue"), ("leave-out", "queue"), ("to", "")]


def test_a_step_that_is_no_difference_is_refused(sweep):
    text = SIMULATED + 'ablation = { from = "global", to = "gmp", steps = ["steal"] }'
    assert "s.toml:6: unknown difference" in sweep(text, expect=2).err


def test_a_command_gets_the_point_as_arguments_and_input_and_prints_a_record(fake, sweep, lab):
    Path("peer.sh").write_text("""
        printf '%s\\n' "$@" > arguments; cat > input
        echo warming up
        echo '{"metrics": {"wall_ns": 5}, "histograms": {"latency": [[1, 2, 3]]}}'
    """)
    sweep(COMMAND)
    assert Path("arguments").read_text().splitlines() == ["3", "n=7; {seed}", "1"]
    assert json.loads(Path("input").read_text())["settings"]["workload.n"] == 7
    (record,) = lab("export out --format jsonl").records
    assert (record["policy"], record["metrics"]) == ("peer", {"wall_ns": 5})
    assert record["histograms"] == {"latency": [[1, 2, 3]]}
    assert "placement" not in record["settings"]

    assert "(0 new)" in sweep(COMMAND).out
    Path("peer.sh").write_text("""echo '{"metrics": {"wall_ns": 6}}'""")
    assert "(1 new)" in sweep(COMMAND).out


@pytest.mark.parametrize(
    ("script", "status", "cause"),
    [
        ("echo no such flag >&2; exit 2", "crash", "no output\nno such flag"),
        ("echo 12 seconds", "crash", "its last line"),
        ("""echo '{"metrics": {"wall_ns": "5"}}'""", "crash", "metrics.wall_ns"),
        ("""echo '{"metrics": {"wall_ns": NaN}}'""", "crash", "metrics.wall_ns"),
        ("""echo '{"metrics": {}}'; exit 3""", "crash", "status 3"),
        ("""echo '{"metrics": {}, "status": "error", "error": "no port"}'""", "error", "no port"),
    ],
)
def test_a_command_that_fails_is_a_record_with_its_cause(fake, sweep, lab, script, status, cause):
    Path("peer.sh").write_text(script)
    sweep(COMMAND, expect=1)
    (record,) = lab("export out --format jsonl").records
    assert record["status"] == status
    assert cause in record["error"]


def test_a_file_that_changes_during_a_sweep_stops_it(fake, sweep, lab):
    Path("peer.sh").write_text("""echo '{"metrics": {}}'; echo >> peer.sh""")
    stopped = sweep(COMMAND.replace("repeats = 1", "repeats = 2"), expect=1)
    assert "peer.sh on" in stopped.err
    assert len(lab("export out --format jsonl").records) == 1
