"""`artifact` and `review`. test_installed.py repeats real runs from an installed package."""

import json
import re
import shutil
import socket
import subprocess
import tarfile
from pathlib import Path

import pytest

from gmplab.artifact import packing, review
from gmplab.artifact.software import software_of_clone
from gmplab.sweep import engine

TOY = """
    # The author's remark.
    workload = "toy"
    machine = "big"
    repeats = 2
    axes.policy = ["gmp", "gm"]
    figure = [{ name = "time", kind = "bars" }]
"""
NATIVE = TOY.replace('"big"', '"native"').replace("repeats = 2", "repeats = 6")
XML = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" os_index="0" {all} allowed_cpuset="0x3" allowed_nodeset="0x1">
<object type="NUMANode" os_index="0" {all}/>
<object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" {node}/>
<object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" {node}/>
</object></topology>""".replace("{all}", 'cpuset="0x3" complete_cpuset="0x3" {node}').format(
    node='nodeset="0x1" complete_nodeset="0x1"'
)


@pytest.fixture
def no_drawing(monkeypatch):
    """For the tests of runs and inputs, of which drawing would take most of the time."""
    for module in (packing, review):
        monkeypatch.setattr(module, "draw", lambda *_, **__: None)


@pytest.fixture
def unpacked(lab):
    """Packs the folder `out`, and unpacks it as `a`."""

    def pack(options=""):
        ended = lab(f"artifact out --out a.tar.gz {options}")
        subprocess.run(["tar", "-xf", "a.tar.gz"], check=True)
        return ended

    return pack


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def edit(name, old, new):
    assert old in Path(name).read_text()
    write(name, Path(name).read_text().replace(old, new))


def change_the_runner(fake, old, new):
    """Makes the fake runner another build, with one edit to its source."""
    source = Path(__file__).parents[2] / "fake_runner.py"
    shutil.copy(source, fake.home / "edited.py")
    edit(fake.home / "edited.py", old, new)
    for name in ("gmplab-native", "gmplab-sim"):
        script = (fake.home / name).read_text()
        write(fake.home / name, script.replace(str(source), str(fake.home / "edited.py")))
    fake.rebuild()


def test_figures_are_redrawn_and_compared(fake, sweep, lab, unpacked):
    sweep(TOY, "--jobs 1")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    unpacked()
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before
    assert Path("a/study/s.toml").read_text() == TOY
    exported = lab("export out").out.replace(f",{socket.gethostname()},", ",host-1,")
    assert Path("a/results/records.csv").read_text() == exported
    assert "Simulated: big" in Path("a/README.txt").read_text()
    assert "are the same, byte for byte" in lab("review a redraw").out

    edit("a/results/figures/time.csv", "1501", "1499")
    printed = lab("review a redraw", expect=1).out
    assert "not as they were packed\n  results/figures/time.csv" in printed
    assert "figures/time.csv: line 3 has" in printed
    assert printed.splitlines()[-1].startswith("DIFFER")


def test_the_figures_are_the_papers_although_they_were_restyled_after_the_sweep(
    fake, sweep, lab, unpacked
):
    sweep(TOY, "--jobs 1")
    write("s.toml", TOY + 'looks.gm.label = "One queue"\nratio = [{ name = "slower", of = "gm" }]')
    write("mine.mplstyle", "figure.figsize: 5, 2")
    lab("plot out --style mine.mplstyle")
    unpacked("--style mine.mplstyle")
    assert "One queue" in Path("a/study/s.toml").read_text()
    for name in ("figures/time.pdf", "figures/time.tex", "numbers.tex"):
        assert Path("a/results", name).read_bytes() == Path("out", name).read_bytes()
    assert "unknown style 'amc'" in lab("artifact out --style amc", expect=2).err

    for name in ("s.toml", "mine.mplstyle"):
        Path(name).unlink()
    edit("a/results/numbers.tex", "slower", "faster")
    printed = lab("review a redraw", expect=1).out
    assert "as they are drawn here\n  numbers.tex has another text\nThe figures" in printed


def test_the_archive_holds_only_what_the_study_names(fake, lab, tmp_path, no_drawing):
    write("private/s.toml", TOY)
    lab(f"sweep {tmp_path}/private/s.toml --out out --jobs 1")
    for name in ("private/.env", "out/notes.txt", "out/cluster.key"):
        write(name, "a secret")
    lab("artifact out")
    with tarfile.open("out-artifact.tar.gz") as archive:
        files = {entry.name: archive.extractfile(entry).read() for entry in archive}
        assert {(entry.uid, entry.uname) for entry in archive} == {(0, "")}
    assert {name.removeprefix("out-artifact/") for name in files} == {
        *("README.txt", "artifact.json", "review.sh", "study/s.toml"),
        *("results/records.csv", "results/results.sqlite"),
    }
    assert not [name for name in files if str(tmp_path).encode() in files[name]]

    first = Path("out-artifact.tar.gz").read_bytes()
    lab("artifact out")
    assert Path("out-artifact.tar.gz").read_bytes() == first
    write("mine.tar.gz", "mine")
    assert "was not written by" in lab("artifact out --out mine.tar.gz", expect=2).err
    assert "paper.tar.gz" in lab("artifact out --out paper.zip", expect=2).err


def test_the_hosts_name_stays_with_the_author(fake, lab, monkeypatch, unpacked):
    monkeypatch.setattr("socket.gethostname", lambda: "rack7.example")
    write("s.toml", NATIVE)
    lab("sweep s.toml --out out")
    unpacked()
    files = [path for path in Path("a").rglob("*") if path.is_file()]
    assert not [path for path in files if b"rack7" in path.read_bytes()]
    assert "host-1" in Path("a/results/records.csv").read_text()
    assert "rack7.example" in lab("export out").out


def test_inputs_from_outside_the_studys_folder_come_along(lab, tmp_path, unpacked, no_drawing):
    write("mine/hosts/box.xml", XML)
    write("mine/machines/box.toml", 'format = 1\ntopology = "../hosts/box.xml"')
    for place, name in enumerate(("mine/s/data/calls.csv", "mine/calls.csv", "mine/x/calls.csv")):
        write(name, f"arrival_us,service_us\n0,15\n10,2{place}\n")
    study = f"""
        workload = "replay"
        machine = "../machines/box.toml"
        repeats = 1
        axes."workload.file" = ["data/calls.csv", "../calls.csv", "{tmp_path}/mine/x/calls.csv"]
    """
    write("mine/s/s.toml", study)
    lab("sweep mine/s/s.toml --out out --jobs 1")

    Path("mine/s").rename("mine/moved")
    assert "name its folder with --inputs" in lab("artifact out", expect=2).err
    edit("mine/calls.csv", "21", "99")
    refusal = lab("artifact out --inputs mine/moved", expect=2).err
    assert "../calls.csv is not as it was when the runs were made" in refusal
    assert not Path("out-artifact.tar.gz").exists()
    edit("mine/calls.csv", "99", "21")

    assert "study/data/calls.csv" in unpacked("--inputs mine/moved").out
    shutil.rmtree("mine")
    assert "all 3 simulated records are exactly the same" in lab("review a repeat --jobs 1").out


def test_a_plugin_is_packed_as_it_was_swept(lab, unpacked, no_drawing):
    lab("new steal mine")
    swept = Path("mine.cpp").read_text()
    study = 'workload = "fib"\nmachine = "ideal"\nrepeats = 1\nset."workload.n" = 5\n'
    write("s/s.toml", f'{study}policy = "mine"\nplugins = ["../mine.cpp"]')
    lab("sweep s/s.toml --out out")
    write("mine.cpp", "edited since")
    unpacked()
    assert [path.read_text() for path in Path("a/study").rglob("*.cpp")] == [swept]
    assert "exactly the same" in lab("review a repeat").out


def test_an_outside_command_stays_executable(fake, sweep, lab, unpacked, no_drawing):
    write("tools/peer", '#!/bin/sh\ncat "$1"\n')
    Path("tools/peer").chmod(0o755)
    write("answer.json", '{"metrics": {"wall_ns": 2000}}')
    commands = f"""
        commands.peer.run = ["{Path("tools/peer").absolute()}", "answer.json"]
        commands.cat.run = ["{shutil.which("cat")}", "answer.json"]
    """
    sweep(NATIVE.replace('"gm"]', '"peer", "cat"]') + commands)
    unpacked()
    shutil.rmtree("tools")
    assert "Needs on the PATH: cat\n" in Path("a/README.txt").read_text()
    assert "2 of 2 native results agree statistically" in lab("review a repeat").out


def test_a_folder_of_several_sweeps_with_a_search(fake, lab, unpacked, no_drawing):
    search = 'search = { limit = "5us", measure = "latency_mean_ns", step = 0.4 }\n'
    write("s.toml", TOY.replace("repeats = 2", "repeats = 1") + search)
    write("t.toml", TOY + "quick.repeats = 1")
    lab("sweep s.toml --out out/search --jobs 1")
    lab("sweep t.toml --out out/short --jobs 1 --quick")
    unpacked()
    printed = lab("review a repeat --jobs 1").out
    assert "agree: search: all 4 simulated" in printed
    assert "agree: short: all 2 simulated" in printed


def test_an_unfinished_sweep_is_refused(fake, sweep, lab, monkeypatch):
    def press_ctrl_c(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(engine.Meter, "advance", press_ctrl_c)
    sweep(TOY, "--jobs 1", expect=130)
    assert "has not finished; resume it" in lab("artifact out", expect=2).err


def test_another_build_is_named_as_the_cause_of_other_records(
    fake, sweep, lab, unpacked, no_drawing
):
    sweep(TOY, "--jobs 1")
    unpacked()
    fake.rebuild()
    printed = lab("review a repeat --jobs 1").out
    assert "exactly the same\n  The runner's build: first in the artifact, and second" in printed

    change_the_runner(fake, '"gm": 3', '"gm": 4')
    printed = lab("review a repeat --jobs 1", expect=1).out
    assert "differ: 2 of 4 simulated records are not the same" in printed
    assert "policy = gm, seed = 1: metrics.wall_ns is 1500 in the artifact, and 2000" in printed
    assert "needs the same commit, built by the same compiler" in printed
    assert "This gmplab did not make the runs" in lab("artifact out").err


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ('"histograms": {}', '"histograms": {"x": [[1, 2, 3]]}', 1, "histograms differ"),
        ('"steals": 4', '"steals": 5', 1, "counters.steals is 4 in the artifact, and 5 here"),
        ("    misbehave(fault)", '    misbehave("crash")', 1, "status is ok in the artifact"),
        ("    misbehave(fault)", '    misbehave("hang")', 3, "ok in the artifact and timeout"),
    ],
)
def test_no_change_to_a_simulated_record_passes(
    fake, sweep, lab, unpacked, no_drawing, old, new, status, words
):
    sweep('workload = "toy"\nmachine = "big"\nrepeats = 1\ntimeout = "2s"')
    unpacked()
    change_the_runner(fake, old, new)
    assert words in lab("review a repeat", expect=status).out


def test_native_runs_are_judged_by_their_ratios(fake, sweep, lab, unpacked, no_drawing):
    sweep(NATIVE)
    unpacked()
    change_the_runner(fake, "wall = 1000 *", "wall = 9000 *")
    assert "1 of 1 native results agree statistically" in lab("review a repeat").out
    change_the_runner(fake, '"gm": 3', '"gm": 2')
    printed = lab("review a repeat", expect=1).out
    assert "1 of 1 native results differ by more than chance" in printed
    assert re.search(r"policy = gm .* 2\.99× .* 2\.00× .* differs", printed)


def test_too_few_native_runs_confirm_nothing(fake, sweep, lab, unpacked, no_drawing):
    sweep(NATIVE.replace("repeats = 6", "repeats = 1"))
    unpacked()
    printed = lab("review a repeat", expect=3).out
    assert "unclear: too few runs" in printed
    assert printed.splitlines()[-1].startswith("UNCLEAR")


def test_a_review_refuses_what_it_cannot_check(fake, sweep, lab, unpacked, no_drawing):
    sweep('workload = "toy"\nmachine = "big"\nrepeats = 1')
    unpacked()
    assert "unpack it first" in lab("review a.tar.gz redraw", expect=2).err
    assert "did you mean 'redraw'" in lab("review a draw", expect=2).err
    assert "own results" in lab("review a repeat --out a/results", expect=2).err
    script = subprocess.run(
        ["a/review.sh", "repeat"], env={"GMPLAB": "absent"}, capture_output=True, text=True
    )
    assert (script.returncode, "cannot find absent" in script.stderr) == (2, True)
    (fake.home / "gmplab-sim").unlink()
    assert "cannot start" in lab("review a repeat", expect=3).err
    edit("a/artifact.json", '"subfolder": ""', '"subfolder": "../.."')
    assert "leads out of the artifact" in lab("review a repeat", expect=2).err


def test_a_dirty_commit_is_said_to_be_dirty(fake, sweep, unpacked, no_drawing, monkeypatch):
    def git(*arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        command = ["git", "-C", "clone", *who, "-c", "commit.gpgsign=false", *arguments]
        return subprocess.check_output(command, text=True).strip()

    write("clone/pyproject.toml", 'project.version = "7"')
    write("clone/runtime/old.cpp", "old")
    assert str(software_of_clone(Path("clone"))) == "gmplab 7, commit unknown"
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "First")
    write("clone/mine.cpp", "A plugin is no part of gmplab.")
    assert str(software_of_clone(Path("clone"))) == f"gmplab 7, commit {git('rev-parse', 'HEAD')}"

    write("clone/runtime/old.cpp", "edited")
    write("clone/policies/new.cpp", "new")
    monkeypatch.setattr(packing, "this_software", lambda: software_of_clone(Path("clone")))
    sweep('workload = "toy"\nmachine = "big"\nrepeats = 1')
    ended = unpacked()
    for text in (ended.out + ended.err, Path("a/README.txt").read_text()):
        assert "DIRTY" in text
        assert "policies/new.cpp, runtime/old.cpp" in text
    software = json.loads(Path("a/artifact.json").read_text())["software"]
    assert software["commit"] == git("rev-parse", "HEAD")
