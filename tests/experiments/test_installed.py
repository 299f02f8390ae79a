"""The layout of the wheel, made from the existing build and used away from the checkout."""

import json
import os
import re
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


def installed(site, line):
    """Without `site.py`, which would put the checkout on the path."""
    environment = {key: value for key, value in os.environ.items() if "GMPLAB" not in key}
    environment["PYTHONPATH"] = f"{site}:{sysconfig.get_path('purelib')}"
    command = [sys.executable, "-S", "-m", "gmplab", *line.split()]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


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
