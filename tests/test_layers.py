"""The check of C++ includes, on small trees that break its rules."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[1] / ".ci" / "layers.py"


def complaints(root, files):
    for name, header in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"#include {header}\n")
    done = subprocess.run([sys.executable, CHECK, root], capture_output=True, text=True)
    assert (done.returncode != 0) == bool(done.stderr)
    return done.stderr


def test_includes_that_point_down_pass(tmp_path):
    files = {
        "runtime/lifecycle/run.cpp": '"scheduler/p.hpp"',
        "runtime/scheduler/p.hpp": "<gmplab/go.hpp>",
        "runtime/include/gmplab/go.hpp": "<vector>",
        "policies/steal/mine.cpp": "<gmplab/go.hpp>",
    }
    assert complaints(tmp_path, files) == ""


@pytest.mark.parametrize("spelling", ['"scheduler/p.hpp"', "<scheduler/p.hpp>"])
@pytest.mark.parametrize(
    "file",
    [
        "runtime/platform/native/thread.cpp",
        "runtime/stats/log.hpp",
        "runtime/include/gmplab/go.hpp",
        "policies/steal/mine.cpp",
        "workloads/fib.cpp",
        "experiments/programs/runner/main.cpp",
    ],
)
def test_an_include_against_the_layers_fails(tmp_path, file, spelling):
    files = {file: spelling, "runtime/scheduler/p.hpp": "<vector>"}
    assert complaints(tmp_path, files) == f"{file} must not include runtime/scheduler/p.hpp\n"


def test_a_circle_inside_one_layer_fails(tmp_path):
    files = {
        "runtime/scheduler/wake.hpp": '"scheduler/state/p.hpp"',
        "runtime/scheduler/state/p.hpp": '"../wake.hpp"',
    }
    assert "these folders include each other" in complaints(tmp_path, files)


def test_a_new_folder_has_to_be_given_a_layer(tmp_path):
    files = {"runtime/new/a.cpp": '"a.hpp"', "runtime/new/a.hpp": "<vector>"}
    assert complaints(tmp_path, files) == "runtime/new/a.cpp is in no layer\n"
