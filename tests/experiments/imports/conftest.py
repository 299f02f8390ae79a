import json
import os
import re
import shutil
import subprocess

import pytest

from gmplab.host.installation import trace_reader_sources


def what_go_lacks():
    """Why the reader of traces cannot be built here, or None if it can."""
    needed = re.search(r"^go (\S+)", (trace_reader_sources() / "go.mod").read_text(), re.M)[1]
    if not shutil.which("go"):
        return f"needs Go {needed} or later on the PATH"
    installed = subprocess.check_output(["go", "version"], text=True)
    # A release candidate, such as go1.26rc1, has two numbers and so comes before 1.26.0.
    version = re.search(r"go(\d+(?:\.\d+)*)", installed)[1]
    if [*map(int, version.split("."))] < [*map(int, needed.split("."))]:
        return f"needs Go {needed} or later, and the PATH has {version}"
    return None


@pytest.fixture(scope="session")
def go_cache():
    """Found before `lab` hides it. Without it, every build takes half a minute."""
    if lack := what_go_lacks():
        # CI installs Go, and must not pass by skipping.
        (pytest.fail if os.environ.get("CI") else pytest.skip)(lack)
    return subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()


@pytest.fixture
def go(go_cache, monkeypatch):
    monkeypatch.setenv("GOCACHE", go_cache)


@pytest.fixture
def play(lab):
    """The record of a workload on a file, by default on the ideal machine."""

    def run(workload, file, options="--machine ideal"):
        return json.loads(lab(f"run {workload} --set workload.file={file} {options} --json").out)

    return run
