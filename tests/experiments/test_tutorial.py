"""Follows docs/start/tutorial.md as its reader does, and holds it to what it says will happen."""

import csv
import re
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/start/tutorial.md").read_text(encoding="utf-8")


def follow(lab):
    """Runs each `sh` block, and saves any other as the file that the text last named."""
    printed = []
    for text, language, block in re.findall(r"(.*?)^```(\w*)\n(.*?)^```$", PAGE, re.M | re.S):
        if language == "sh":
            for line in block.replace("\\\n", "").splitlines():
                assert line.startswith("./lab ")
                printed.append(lab(line.removeprefix("./lab ")).out)
        else:
            Path(re.findall(rf"`(\w+\.{language})`", text)[-1]).write_text(block)
    return printed


def test_the_tutorial_leads_from_new_to_a_figure(lab):
    printed = follow(lab)
    assert len(Path("mine.cpp").read_text().splitlines()) <= 25

    simulated = [out for out in printed if "Simulated: epyc-2s" in out]
    before, after = (float(re.search(r"([\d.]+)×", out)[1]) for out in simulated)
    assert 0.95 < before < 1.05
    assert 0.4 < after < 0.6

    assert Path("results/mine/figures/mine.pdf").exists()
    with Path("results/mine/figures/mine.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["machine"] for row in rows} == {"native", "epyc-2s"}
    wall = {
        (row["series"], row["x"]): float(row["y"])
        for row in rows
        if row["simulated"] == "true" and row["quantity"] == "wall_ns relative to gmp"
    }
    assert max(wall["mine", "pipeline"], wall["no-sleep", "pipeline"]) < 0.6
    assert 0.95 < wall["mine", "1 pair"] < 1.05
    assert min(wall["no-sleep", "1 pair"], wall["mine", "4 pairs"]) > 1.2
