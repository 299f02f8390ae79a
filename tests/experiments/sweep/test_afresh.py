"""`demo`, `reproduce` and `like-go` measure again each time, and destroy nothing."""

from pathlib import Path

import pytest

from gmplab.bench.peers import PeerBuilder, Program
from gmplab.shipped import demo, like_go, reproduce
from gmplab.sweep import engine

SHIPPED = """
workload = "toy"
repeats = 2
axes.policy = ["gmp"]
[quick]
repeats = 1
[[table]]
name = "t"
"""
MINE = 'workload = "other"\nrepeats = 1'
# Each command, with the folders of its first and its last study.
COMMANDS = {
    "reproduce handoff": ("out/handoff", "out/handoff"),
    "demo": ("out/native", "out/steals"),
    "like-go": ("out/demo-latency", "out/handoff"),
}
every_command = pytest.mark.parametrize("command", COMMANDS)


@pytest.fixture(autouse=True)
def small_studies(fake, tmp_path, monkeypatch):
    """In the place of the shipped ones. Drawing takes seconds, so only tables are plotted."""
    (folder := tmp_path / "shipped").mkdir()
    names = ["handoff", "demo-latency", "demo-native", "demo-scaling", "demo-steals"]
    # like-go runs all of a folder, and gets the first two.
    paths = {name: (folder if name in names[:2] else tmp_path) / f"{name}.toml" for name in names}
    for path in paths.values():
        path.write_text(SHIPPED)
    for module in (demo, reproduce):
        monkeypatch.setattr(module, "shipped_studies", lambda: paths)
    monkeypatch.setattr(like_go, "STUDIES", folder)
    monkeypatch.setattr(PeerBuilder, "go", lambda *_: Program(Path("/bin/true"), "go0.1"))
    monkeypatch.setattr("gmplab_analysis.report.plot.default_figures", lambda _: [])


def runs(lab, folder, options=""):
    return lab(f"export {folder} --format jsonl {options}").records


@every_command
def test_measuring_again_supersedes_the_earlier_runs_even_after_a_rebuild(fake, lab, command):
    folder, _ = COMMANDS[command]
    lab(f"{command} --out out")
    first = runs(lab, folder)
    fake.rebuild()
    assert "The 2 earlier runs are kept" in lab(f"{command} --out out").err
    second = runs(lab, folder)
    assert [run["environment"]["build"] for run in second] == ["second"] * 2
    everything = runs(lab, folder, "--all")
    assert len(everything) == 4
    assert all(run in everything for run in first)


@every_command
def test_another_study_in_the_folder_is_refused_before_any_run(fake, lab, command):
    _, folder = COMMANDS[command]
    Path("mine.toml").write_text(MINE)
    lab(f"sweep mine.toml --out {folder}")
    assert "another study, mine.toml" in lab(f"{command} --out out", expect=2).err
    assert len(fake.started()) == 1
    assert [run["workload"] for run in runs(lab, folder)] == ["other"]


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("reproduce handoff", "out/handoff/tables/t.tex"),
        ("demo", "out/report.html"),
        ("like-go", "out/tables/handoff-t.md"),
    ],
)
def test_a_file_in_the_way_is_named_before_any_run(fake, lab, command, file):
    Path(file).parent.mkdir(parents=True)
    Path(file).write_text("mine")
    assert file in lab(f"{command} --out out", expect=2).err
    assert not fake.started()


def test_quick_results_never_displace_full_ones(lab):
    lab("like-go")
    full = runs(lab, "results/like-go")
    assert "results/like-go-quick/report.html" in lab("like-go --quick").out
    assert "the full size" in lab("like-go --quick --out results/like-go", expect=2).err
    assert runs(lab, "results/like-go") == full


def test_an_interrupted_second_measurement_goes_on_and_keeps_none_of_the_first(
    fake, lab, monkeypatch
):
    def press_ctrl_c(*_):
        if len(fake.started()) == 8 + 3:
            raise KeyboardInterrupt

    lab("demo --out out")
    first = runs(lab, "out")
    monkeypatch.setattr(engine.Meter, "advance", press_ctrl_c)
    lab("demo --out out", expect=130)
    assert "Going on" in lab("demo --out out").err
    assert len(fake.started()) == 16
    second = runs(lab, "out")
    assert len(second) == 8
    assert not any(run in first for run in second)
