import re
from itertools import combinations, product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gmplab.check.checker import Checker
from gmplab.check.pairwise import cover

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
BROKEN = f"--plugin {HERE / 'broken_policies.cpp'}"
SOUND = f"--plugin {HERE / 'sound_policies.cpp'}"
ONE_RUN = "--scenario idle/spawned --seeds 1"


@pytest.fixture(autouse=True)
def _one_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "check-cache"))


def checks(lab, options, expect=0):
    return lab(f"check {options} --json", expect).records[0]["checks"]


def findings(lab, options, expect):
    (result,) = checks(lab, options, expect)
    return result["findings"]


def test_gmp_passes_with_nothing_excused(lab):
    (result,) = checks(lab, "--strict")
    assert result["scheduler"] == "gmp"
    assert result["findings"] == []
    assert result["interleavings"]["ran"] + result["interleavings"]["skipped"] == 400
    assert result["progress"]["ran"] == 4 * len(result["longest_wait_ns"]) > 0


@pytest.mark.parametrize(
    ("scheduler", "declarers", "families"),
    [
        ("--policy gm", {"preempt=none"}, {"hog"}),
        ("--policy global", set(), set()),
        ("--policy numa", set(), set()),
        (
            "--policy textbook",
            {"queue=local"},
            {"ping-pong", "respawn", "spawn-pairs", "naps", "urgent"},
        ),
        ("--policy partitioned", {"steal=none"}, {"idle"}),
        ("--policy forkjoin", {"queue=lifo"}, {"respawn", "spawn-pairs", "urgent"}),
        ("--policy tokio-like", {"steal=random"}, {"idle"}),
        ("--policy shinjuku-like", set(), set()),
        ("--policy persephone-like", set(), set()),
        ("--policy caladan-like", {"queue=allocating"}, {"idle"}),
        ("--policy eevdf --strict", set(), set()),
        ("--policy beam-like", set(), set()),
        ("--policy cilk", set(), set()),
        ("--policy bwos", {"queue=split"}, {"idle", "respawn", "spawn-pairs", "urgent"}),
        ("--policy hybrid-aware --strict", set(), set()),
        ("--policy fast --strict", set(), set()),
        ("--set preempt=none", {"preempt=none"}, {"hog", "ping-pong", "respawn", "naps", "urgent"}),
        ("--set handoff=never", {"handoff=never"}, {"call"}),
        ("--set queue=priority", {"queue=priority"}, {"urgent"}),
    ],
)
def test_what_a_policy_does_by_design_is_found_and_passes(lab, scheduler, declarers, families):
    found = findings(lab, f"{scheduler} --seeds 1", expect=0)
    assert {name for each in found for name in each["declared_by"]} == declarers
    assert {each["scenario"].partition("/")[0] for each in found} == families


def test_strict_fails_for_what_is_by_design(lab):
    line = "check --set handoff=never --scenario call/first --seeds 1"
    assert "  stall, by design of handoff=never" in lab(line).out
    assert "FAIL stall, by design of handoff=never" in lab(f"{line} --strict", expect=1).out


@pytest.mark.parametrize(
    ("policy", "problem", "words"),
    [
        ("queue=drops", "lost G", r"`LocalQueue::pop` found .* empty, but `push` took G \d+"),
        (
            "queue=repeats",
            "repeated G",
            r"`LocalQueue::pop` returned G \d+, which had already left",
        ),
        ("queue=races", "repeated G", r"`LocalQueue::(pop|steal)` returned G \d+, which had"),
        ("queue=hoards", "stall", r"`LocalQueue::steal` keeps returning 0"),
        ("queue=shared-drops", "crash", r"`SharedQueue::pop` crashed.*\n.*it lost one"),
        ("queue=shared-repeats", "repeated G", r"`SharedQueue::pop` returned G \d+, which had"),
        ("queue=bad-queue", "bad answer", r"`place` named shared queue 3, which does not exist"),
        ("queue=bad-inbox", "bad answer", r"`place` named P -1, which does not exist"),
        ("steal=bad-victim", "bad answer", r"`victim` named P 4, which does not exist"),
        ("steal=endless-pass", "bad answer", r"`victim` never returns `none`"),
        ("steal=bad-amount", "bad answer", r"`amount` returned 0 for a victim with 1 queued"),
        ("steal=one-neighbour", "idle Ps", r"`victim` has not named P \d to P \d"),
        ("steal=throws", "exception", r"`on_steal` threw: no luck"),
        ("steal=misspells", "exception", r"`constructor` threw: .*'msot'"),
        ("steal=crashes", "crash", r"`on_steal` crashed: Segmentation fault"),
        ("steal=exits", "crash", r"`on_steal` called exit"),
        ("steal=blocks", "hang", r"`on_steal` does not return: .*std::mutex"),
        ("steal=loops", "hang", r"`on_steal` does not return"),
        ("queue=parks-all", "bad answer", r"`on_tick` parks every P"),
        ("queue=moves-twice", "repeated G", r"`on_tick` moves a G twice"),
        ("queue=stops-all", "bad answer", r"`on_tick` preempts without end"),
        ("queue=vendetta", "bad answer", r"`place` preempts without end"),
        ("queue=grants-nobody", "bad answer", r"`on_tick` called `grant` for P 99, which does not"),
        ("spin=wakes-a-busy-p", "bad answer", r"`choose_idle_p` chose P 0, which is not one of"),
        ("placement=one-set", "bad answer", r"`place` returned 1 sets of CPUs for 4 Ps"),
    ],
)
def test_a_broken_policy_is_named_with_its_hook(lab, policy, problem, words):
    first = findings(lab, f"{BROKEN} --set {policy} --seeds 100", expect=1)[0]
    assert first["problem"] == problem
    assert re.search(f"{policy}: {words}", first["message"])


@pytest.mark.parametrize(
    ("options", "problem", "waiver"),
    [
        ("--set queue=unfair --scenario spawn-pairs/submitted", "starvation", "behind_local"),
        ("--set queue=wrong-waiver --scenario spawn-pairs/yielded", "starvation", "behind_local"),
        ("--set preempt=never-stops --scenario ping-pong/woken", "starvation", "behind_running"),
        # queue.fair=false declares behind_local, but a hog keeps no queue full.
        (
            "--set preempt=never-stops --set queue.fair=false --scenario hog/submitted",
            "starvation",
            "behind_running",
        ),
        ("--set preempt=empty-threat --scenario stop/tight-loop", "starvation", "behind_running"),
        ("--set spin=never-wakes --scenario idle/woken", "idle Ps", "beside_idle_p"),
        (
            "--set handoff=forgetful --set preempt=none --scenario call/first",
            "stall",
            "behind_call",
        ),
    ],
)
def test_a_wait_that_nobody_declares_fails(lab, options, problem, waiver):
    (found,) = findings(lab, f"{BROKEN} {options} --seeds 1", expect=1)
    assert (found["problem"], found["declared_by"]) == (problem, [])
    assert waiver in found["waivers"]


def test_the_replay_command_repeats_a_race(lab):
    (found,) = findings(lab, f"{BROKEN} --set queue=races --seed 1000 --seeds 100", expect=1)
    options = found["replay"].partition(" check ")[2]
    assert findings(lab, options, expect=1) == [found]


def test_a_crash_is_shown_with_what_the_policy_printed(lab):
    out = lab(f"check {BROKEN} --set steal=crashes {ONE_RUN}", expect=1).out
    assert re.search(r"FAIL crash:.*it printed:\s+so far so good.*replay: ", out, re.DOTALL)


@pytest.mark.parametrize(
    ("options", "schedulers", "unchecked"),
    [
        ("", ["orderly", "gmp spin=picky"], []),
        ("--set spin.loud=true", ["orderly", "gmp spin=picky spin.loud=true"], []),
        ("--policy numa", ["numa steal=in-order", "numa spin=picky"], []),
        ("--policy orderly", ["orderly"], ["spin=picky"]),
    ],
)
def test_a_plugin_is_checked_whether_or_not_it_is_named(lab, options, schedulers, unchecked):
    answer = lab(f"check {SOUND} {options} {ONE_RUN} --json").records[0]
    assert [result["scheduler"] for result in answer["checks"]] == schedulers
    assert answer["unchecked"] == unchecked


def test_parameters_are_varied_only_within_their_range(lab):
    (result,) = checks(lab, f"{SOUND} --policy orderly --scenario bursts --seeds 10")
    assert result["interleavings"] == {"ran": 10, "skipped": 0, "refused": 0}
    assert result["hook_calls"]["steal=in-order"] > 100


def test_runs_that_a_policy_refuses_are_counted(lab):
    out = lab(f"check {SOUND} --set spin=picky --scenario idle/spawned --seeds 4").out
    assert "progress runs 3, refused 1" in out
    assert "dislikes 3 Ps" in out


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--policy gmq", "unknown preset 'gmq'"),
        ("--set steal=randon", "unknown steal policy 'randon'"),
        ("--set preempt.slice=soon", "preempt.slice"),
        ("--set nonsense=1 --any --seeds 3", "nonsense"),
        ("--machine native", "simulated"),
        ("--machine epic", "unknown machine 'epic'"),
        ("--scenario hogs", "unknown scenario 'hogs'"),
        ("--any --policy gm", "--any"),
        ("--pairwise --set nonsense=1", "nonsense"),
        ("--pairwise --set steal=randon", "unknown steal policy 'randon'"),
        (f"{SOUND} --set spin=picky --set steal=none", "spin=picky needs thieves"),
        (f"{SOUND} --policy gmp --set spin=never --set steal=none", "uses nothing of the plugins'"),
    ],
)
def test_what_cannot_run_is_refused_with_the_reason(lab, options, words):
    assert words in lab(f"check {options}", expect=2).err


def test_every_two_policies_pass_together(lab):
    answer = lab("check --pairwise --json").records[0]
    met = {pair for result in answer["checks"] for pair in combinations(result["hook_calls"], 2)}
    refused = [set(map("=".join, each["pair"].items())) for each in answer["refused_pairs"]]
    policies = Checker().registry.policies
    for one, other in combinations(policies, 2):
        pair = (str(one), str(other))
        assert one.kind == other.kind or pair in met or set(pair) in refused
    assert {name for pair in met for name in pair} == set(map(str, policies))
    assert all(result["interleavings"]["ran"] > 0 for result in answer["checks"])


def test_a_plugin_joins_the_pairs_and_its_refusal_is_reported(lab):
    fixed = "--set queue=local --set placement=none --set preempt=sysmon --set handoff=sysmon"
    answer = lab(f"check {SOUND} --pairwise {fixed} {ONE_RUN} --procs 4 --json").records[0]
    assert answer["refused_pairs"] == [
        {"pair": {"spin": "picky", "steal": "none"}, "reason": "spin=picky needs thieves"}
    ]
    assert any(
        {"spin=picky", "steal=random"} <= set(each["hook_calls"]) for each in answer["checks"]
    )


@settings(max_examples=25)
@given(st.lists(st.integers(2, 4), min_size=2, max_size=5))
def test_a_refused_pair_costs_no_other_pair_its_place(sizes):
    levels = [[(f"k{k}", str(value)) for value in range(size)] for k, size in enumerate(sizes)]
    bad = frozenset([levels[0][0], levels[1][0]])
    found = cover(
        [[frozenset([level]) for level in factor] for factor in levels],
        lambda mix: "no" if bad <= set(mix.items()) else None,
    )
    every = {frozenset(pair) for both in combinations(levels, 2) for pair in product(*both)}
    met = {frozenset(pair) for mix in found.mixes for pair in combinations(mix.items(), 2)}
    assert met == found.covered == every - {bad}
    assert found.refused == {bad: "no"}


def test_a_fault_of_every_mix_is_not_tried_for_each_pair():
    tried = []
    factors = [[frozenset([(key, str(value))]) for value in range(10)] for key in "abc"]
    found = cover(factors, lambda mix: tried.append(mix) or "misspelt")
    assert (found.mixes, list(found.refused.values())) == ([], ["misspelt"])
    assert len(tried) <= 20


def test_the_guards_pass_on_every_hook():
    """One that they left out would silently get its default."""
    guards = "".join(
        path.read_text() for path in ROOT.glob("experiments/programs/checker/guards/*pp")
    )
    hooks = []
    for header in ROOT.glob("runtime/include/gmplab/policy/*.hpp"):
        for name, body in re.findall(r"^class (\w+).*?{(.*?)^};", header.read_text(), re.M | re.S):
            if name == "Actions":  # It has no defaults, so the compiler sees to it.
                continue
            owner = "Base" if name == "Policy" else name
            hooks += [f"{owner}::{hook}" for hook in re.findall(r"virtual [^~(]*?(\w+)\(", body)]
    assert len(hooks) > 40
    assert [hook for hook in hooks if not re.search(rf"{hook}\b", guards)] == []
