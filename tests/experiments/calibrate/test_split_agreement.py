from gmplab.calibrate import split_agreement


def test_on_the_ideal_machine_the_split_agrees_with_the_work_and_the_cpu_time(lab, monkeypatch):
    monkeypatch.setattr(split_agreement, "_DEPTHS", {"1ms": 6})
    title, _, _, row, _ = lab(
        "benchmark-split --machine ideal --procs 4 --repeats 1"
    ).out.splitlines()
    assert "simulated ideal" in title
    assert row.replace(",", "").split() == ["1ms"] + ["1.00"] * 8
