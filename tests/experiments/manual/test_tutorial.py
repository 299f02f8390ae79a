"""Follows docs/start/tutorial.md as its reader does, and holds it to what it says will happen."""

import csv
import re
from pathlib import Path

from gmplab.manual.examples import follow
from gmplab.manual.sources import SOURCES

PAGE = (Path(__file__).parents[3] / "docs/start/tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_leads_from_new_to_a_figure(lab):
    printed = list(follow(PAGE, Path(), lambda command: lab(command.removeprefix("./lab ")).out))
    assert len(Path("mine.cpp").read_text().splitlines()) <= 25

    simulated = [out.partition("Simulated: epyc-2s")[2] for out in printed]
    before, after = (float(re.search(r"([\d.]+)×", out)[1]) for out in simulated if out)
    assert 0.95 < before < 1.05
    assert 0.4 < after < 0.6

    assert Path("results/mine/figures/mine.pdf").exists()
    assert Path(SOURCES["tutorial"].pictures["tutorial.png"]).exists()
    with Path("results/mine/figures/mine.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["machine"] for row in rows} == {"native", "epyc-2s"}
    wall = {
        (row["series"], row["x"]): float(row["y"])
        for row in rows
        if row["simulated"] == "true" and row["quantity"] == "wall_ns relative to gmp"
    }
    assert max(wall["mine", "pipeline"], wall["no-sleep", "pipeline"]) < 0.6
    assert 0.95 < wall["mine", "1 pair"] < wall["no-sleep", "1 pair"]
    assert min(wall["no-sleep", "1 pair"], wall["mine", "4 pairs"]) > 1.2
