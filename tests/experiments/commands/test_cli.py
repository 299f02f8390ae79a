import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run toy --set steal", "KEY=VALUE"),
        ("run toy --set workload.n=1 --set workload.n=2", "twice"),
        ("run toy --procs 0", "--procs"),
        ("run toy --seed -1", "--seed"),
        ("run toy --polcy gm", "--policy"),
        ("run tay", "unknown workload 'tay'"),
        ("compare toy --policy gmp,gn", "unknown preset 'gn'"),
        ("compare toy --set procs=1", "unknown setting 'procs'"),
        ("compare toy --timeout 5", "needs a unit"),
        ("sweep absent.toml --out out", "cannot read the study absent.toml"),
        ("sweep demo-nativ --out out", "did you mean 'demo-native'?"),
        ("export . --format json", "did you mean 'jsonl'?"),
        ("plot absent", "holds no results"),
    ],
)
def test_bad_input_gets_a_message_and_status_2_before_any_run(fake, lab, line, words):
    ended = lab(line, expect=2)
    assert words in ended.err
    assert not ended.out
    assert not fake.started()


@pytest.mark.parametrize(("fault", "status"), [("wrong", "wrong_answer"), ("crash", "crash")])
def test_a_failed_run_prints_its_record_and_has_status_1(fake, lab, fault, status):
    (record,) = lab(f"run toy --set workload.fault={fault} --json", expect=1).records
    assert record["status"] == status


def test_run_imports_no_heavy_library(fake):
    command = [sys.executable, "-X", "importtime", "-m", "gmplab", "run", "toy", "--json"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "gmplab.runners.client" in modules
    assert not modules & {"numpy", "pandas", "matplotlib", "pydantic", "scipy"}


def test_compare_shows_ratios_the_settings_that_differ_and_what_confounds_them(fake, lab):
    out = lab("compare toy --policy gmp,gm,numa --repeats 5").out
    rows = {line.split()[0]: line for line in out.splitlines() if line}
    assert "3.00× [2.99, 3.00] higher" in rows["gm"]
    assert "no difference" in rows["numa"]
    assert rows["placement"].split() == ["placement", "none", "none", "node"]
    assert "differ in pinning" in out
    assert "one NUMA node" in out


def test_compare_gives_no_verdict_from_too_few_runs(fake, lab):
    out = lab("compare toy --policy gmp,gm --repeats 2 --machine big").out
    assert "too few runs" in out
    assert "higher" not in out
    assert "Simulated: big" in out


def test_a_preset_named_twice_is_run_twice(fake, lab):
    (answer,) = lab("compare toy --policy gm,gm --repeats 5 --json").records
    assert [series["verdict"] for series in answer["series"]] == ["baseline", "no difference"]
    assert len(fake.started()) == 10


def test_compare_reports_failed_runs(fake, lab):
    out = lab("compare toy --policy gmp,gm --repeats 1 --set workload.fault=crash", expect=1).out
    assert out.count("1 crash") == 2
