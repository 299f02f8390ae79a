"""`calibrate --check`: its criteria on made-up times, and its runs at a small size."""

import re
from pathlib import Path

import pytest

from gmplab.calibrate import model_agreement
from gmplab.calibrate.agreement_report import ComparedPoint, report
from gmplab.calibrate.model_agreement import (
    MAIN_CASES,
    PRESETS,
    WIDER_CASES,
    Case,
    check_calibration,
    measure,
    procs_up_to,
)
from gmplab.host.disturbance import Disturbance
from gmplab.manual.sources import SOURCES
from gmplab.runners.client import Runners
from gmplab_analysis.errors import BadInputError


def test_a_check_with_no_file_says_how_to_make_one(tmp_path):
    with pytest.raises(BadInputError, match=r"calibrate .*host\.toml"):
        check_calibration(tmp_path / "host.toml", 1)


def test_the_check_goes_up_to_every_cpu():
    assert [procs_up_to(cpus) for cpus in (1, 2, 6, 8)] == [[1], [1, 2], [1, 2, 4, 6], [1, 2, 4, 8]]


def cases(native, simulated, workload="tree"):
    return [
        ComparedPoint(workload, policy, 2, {"wall_ns": real}, {"wall_ns": predicted})
        for policy, real, predicted in zip(PRESETS, native, simulated, strict=True)
    ]


def lock(native, simulated):
    """Its wall times agree, as those of `contend` always do."""
    real, predicted = ({"wall_ns": 1_000, "op_ns": time} for time in (native, simulated))
    return ComparedPoint("lock", "gmp", 2, real, predicted, judged_metric="op_ns")


EXACT = cases([100] * 4, [100] * 4)


def test_the_check_passes_near_its_limits(capsys):
    main = cases([100, 200, 110, 100], [109, 181, 100, 100])
    assert report(main, [lock(100, 200), lock(100, 50)])
    assert "MISSED" not in capsys.readouterr().out


def test_the_median_error_is_that_of_the_unpaced_workloads(capsys):
    too_slow = cases([100, 200, 100, 100], [111, 222, 111, 111])
    paced = 2 * cases([100] * 4, [100] * 4, "requests")
    assert not report(too_slow + paced, 9 * [lock(100, 100)])
    assert "MISSED: the median error in wall time is 11.0%" in capsys.readouterr().out


def test_presets_in_the_wrong_order_fail_the_check(capsys):
    assert not report(cases([100, 125, 110, 110], [110, 109, 110, 110]), [])
    assert "MISSED: 0 of the 1 pairs" in capsys.readouterr().out


@pytest.mark.parametrize("simulated", [49, 201])
def test_one_cell_beyond_2x_fails_the_check_and_is_listed(capsys, simulated):
    for name, main, wider in (
        ("tree", cases([100] * 4, [simulated, 100, 100, 100]), [lock(100, 100)]),
        ("lock", EXACT, [lock(100, simulated)]),
    ):
        assert not report(main, wider)
        printed = capsys.readouterr().out
        assert re.findall("MISSED: (.*);", printed) == ["4 of the 5 cells are within 2x"]
        listed = printed.partition("Cells beyond 2x")[2]
        assert re.findall(r"^(\w+) +gmp +2 ", listed, re.MULTILINE) == [name]


def test_both_runners_take_every_case():
    requests = [
        case.request(preset, machine, 2)
        for case in (*MAIN_CASES, *WIDER_CASES)
        for preset in case.presets
        for machine in ("native", "core:2 pu:1")
    ]
    resolved = Runners().resolve(requests)
    assert [point["workload"] for point in resolved] == [each.workload for each in requests]


def test_a_case_is_measured_only_where_it_can_run_and_by_its_own_metric():
    case = Case("small", "channel", {"items": 200}, ["gmp", "gm"], "op_ns", fewest_procs=2)
    points = measure(Runners(), [case], "core:2 pu:1", [1, 2], 1)
    assert [(point.policy, point.procs) for point in points] == [("gmp", 2), ("gm", 2)]
    for point in points:
        ratio = point.simulated["op_ns"] / point.native["op_ns"]
        assert point.factor == pytest.approx(max(ratio, 1 / ratio))


def test_what_the_docs_take_from_the_check_shows_that_the_host_was_busy(lab, monkeypatch, capfd):
    small = [Case("small", "fib", {"n": 5}, ["gmp"])]
    monkeypatch.setattr(model_agreement, "MAIN_CASES", small)
    monkeypatch.setattr(model_agreement, "WIDER_CASES", small)
    monkeypatch.setattr(Disturbance, "others_seconds", lambda _: 1_000)
    Path("host.toml").write_text('format = 1\ntopology = "core:1024 pu:1"\n')
    check_calibration(Path("host.toml"), 1)
    (excerpt,) = re.findall(SOURCES["calibration"].excerpt, capfd.readouterr().out)
    assert "The wider check" in excerpt
    assert "warning: the host was not idle" in excerpt
