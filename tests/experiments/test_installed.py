"""The layout of the wheel, made from the existing build and used away from the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from gmplab.host.installation import runner_folder, shipped_studies

ROOT = Path(__file__).parents[2]


@pytest.fixture
def site(lab, tmp_path):
    """What scikit-build-core puts in the wheel, by the same settings, and then moved."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["scikit-build"]
    build, first = runner_folder().parent, tmp_path / "first"
    cmake = re.search(r"^CMAKE_COMMAND:\w+=(.+)", (build / "CMakeCache.txt").read_text(), re.M)[1]
    for package, source in settings["wheel"]["packages"].items():
        shutil.copytree(ROOT / source, first / package)
    for component in settings["install"]["components"]:
        prefix = first / settings["wheel"]["install-dir"]
        install = [cmake, "--install", build, "--component", component, "--prefix", prefix]
        subprocess.run(install, check=True, capture_output=True)
    return first.rename(tmp_path / "site packages")


# Without `site.py`, which would put the checkout on the path.
PYTHON = [sys.executable, "-S"]


def output_of(site, command, **variables):
    environment = {key: value for key, value in os.environ.items() if "GMPLAB" not in key}
    environment["PYTHONPATH"] = f"{site}:{sysconfig.get_path('purelib')}"
    done = subprocess.run(command, env=environment | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed(site, line):
    return output_of(site, [*PYTHON, "-m", "gmplab", *line.split()])


def test_an_installed_copy_takes_a_plugin_and_needs_nothing_of_the_checkout(site, monkeypatch):
    programs = site / "gmplab" / "libexec" / "gmplab"
    assert not [path for path in programs.rglob("*") if path.is_symlink()]
    for recipe in programs.glob("kit/*.recipe"):
        compiler, rest = recipe.read_text().split("\n", 1)
        assert compiler.startswith("compiler=")
        assert str(ROOT) not in rest
        # As on a host that has the compiler somewhere else.
        recipe.write_text(f"compiler=/nowhere/c++\n{rest}")
        monkeypatch.setenv("CXX", compiler.removeprefix("compiler="))

    studies = json.loads(installed(site, "list studies --json"))["studies"]
    assert {study["name"] for study in studies} == set(shipped_studies())
    assert all(Path(study["path"]).is_relative_to(site) for study in studies)

    # Other tests compile this file too. The cache serves it only if the installed kit is the same.
    assert "gmplab check --policy mine" in installed(site, "new steal mine")
    line = "run fib --policy mine --plugin mine.cpp --set workload.n=10 --json --machine"
    for machine in ("native", "epyc-2s"):
        record = json.loads(installed(site, f"{line} {machine} --procs 2"))
        assert (record["settings"]["steal"], record["result"]["value"]) == ("mine", 55)
    installed(site, "check --policy mine --plugin mine.cpp --seeds 2")


def test_an_installed_copy_runs_from_python(site):
    script = """if True:
        import gmplab
        record = gmplab.run("fib", machine="epyc-2s", procs=2, settings={"workload.n": 10})
        print(record["result"]["value"], gmplab.__file__)
    """
    printed = output_of(site, [*PYTHON, "-c", script])
    assert printed == f"55 {site / 'gmplab' / '__init__.py'}\n"


def test_an_artifact_repeats_exactly_in_another_folder_from_an_installed_copy(
    site, lab, tmp_path, monkeypatch
):
    author, reviewer = tmp_path / "author", tmp_path / "a reviewer's $HOME"
    author.mkdir()
    monkeypatch.chdir(author)
    lab("new steal mine")
    Path("box.toml").write_text('format = 1\ntopology = "numa:2 core:2 pu:1"\n')
    rows = (f"{7 * number},{5 + number % 30}\n" for number in range(100))
    Path("calls.csv").write_text("".join(["arrival_us,service_us\n", *rows]))
    Path("s.toml").write_text(f"""
        workload = "replay"
        machine = "box.toml"
        plugins = ["mine.cpp"]
        repeats = 2
        set."workload.file" = "{author / "calls.csv"}"
        axes = {{ policy = ["gmp", "mine"], procs = [2, 4] }}
        figure = [{{ name = "tail", x = "procs" }}]
    """)
    lab("sweep s.toml --out paper --jobs 1")
    packed = lab("export paper --format jsonl").records
    lab("artifact paper")
    (reviewer / "bin").mkdir(parents=True)
    subprocess.run(["tar", "-xf", "paper-artifact.tar.gz", "-C", reviewer], check=True)
    monkeypatch.chdir(reviewer)
    shutil.rmtree(author)

    Path("bin/gmplab").write_text(f'#!/bin/sh\nexec {shlex.join(PYTHON)} -m gmplab "$@"\n')
    Path("bin/gmplab").chmod(0o755)
    # With a cache of the reviewer's own, so that the plugin and the table are converted again.
    host = {"PATH": f"{reviewer / 'bin'}:{os.environ['PATH']}"}
    host |= {"XDG_CACHE_HOME": str(tmp_path / "other-cache"), "GMPLAB_LOCK_DIR": str(tmp_path)}
    printed = output_of(site, ["paper-artifact/review.sh", "repeat", "--jobs", "1"], **host)
    assert "agree: all 8 simulated records are exactly the same" in printed
    assert printed.splitlines()[-1].startswith("AGREE")

    repeated = lab("export paper-artifact/review/repeated --format jsonl").records
    for key in ("metrics", "counters", "counters_per_p", "histograms"):
        assert [record[key] for record in repeated] == [record[key] for record in packed]
    assert len({json.dumps(record["counters"]) for record in packed}) > 4
