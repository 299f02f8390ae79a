from pathlib import Path

import pytest

from gmplab.plugins.new import KINDS

SMALL = "--machine epyc-2s --procs 4 --json"


@pytest.mark.parametrize("kind", KINDS)
def test_each_new_file_compiles_cleanly_and_works(lab, kind):
    hints = lab(f"new {kind} my-idea").out.splitlines()[1:]
    if kind == "workload":
        assert hints[0].strip() == "gmplab run my-idea --plugin my-idea.cpp"
        ran = lab(f"run my-idea --plugin my-idea.cpp --set workload.tasks=100 {SMALL}")
        assert ran.records[0]["result"] == {"sum": 338_350}
    else:
        ran = lab(f"run fib --policy my-idea --plugin my-idea.cpp --set workload.n=10 {SMALL}")
        assert ran.records[0]["settings"]["queue" if kind == "acting" else kind] == "my-idea"
        lab(f"{hints[0].strip().removeprefix('gmplab')} --seeds 10")
    assert "warning" not in ran.err


def test_the_acting_template_acts(lab):
    lab("new acting my-idea")
    line = f"run tenants --plugin my-idea.cpp --set workload.duration=10ms {SMALL} --policy"
    (mine,), (gmp,) = (lab(f"{line} {policy}").records for policy in ("my-idea", "gmp"))
    assert mine["counters"]["stop_requests"] > 0
    assert 3 * mine["metrics"]["short_latency_p99_ns"] < gmp["metrics"]["short_latency_p99_ns"]


def test_a_steal_policy_takes_25_lines_or_less_with_its_comments(lab):
    lab("new steal mine.cpp")
    assert len(Path("mine.cpp").read_text().splitlines()) <= 25


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("stael mine", "did you mean 'steal'?"),
        ("steal ../mine", "cannot be a name"),
        ("steal 'a\"b'", "cannot be a name"),
        ("steal ''", "cannot be a name"),
        ("steal random", "there is a steal policy named 'random'"),
        ("spin numa", "there is a preset named 'numa'"),
        ("workload fib", "there is a workload named 'fib'"),
        ("steal kept", "kept.cpp exists already"),
    ],
)
def test_a_bad_or_taken_name_writes_nothing(lab, line, message):
    Path("kept.cpp").write_text("// a day's work")
    assert message in lab(f"new {line}", expect=2).err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "kept.cpp": "// a day's work"
    }
