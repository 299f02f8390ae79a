"""`reproduce`, and the studies and the pages behind it."""

import re
from pathlib import Path

import pytest

from gmplab.host.installation import shipped_studies
from gmplab.shipped.reproduce import CLAIMS
from gmplab.study.file import read_study
from gmplab.sweep.engine import prepare, runners_for
from gmplab_analysis.measures.measure import Measure

DOCS = Path(__file__).parents[3] / "docs"


def quick_plan(name):
    return prepare(read_study(shipped_studies()[name], quick=True))


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_runs_and_measures_all_that_it_shows(lab, name):
    plan = quick_plan(name)
    runners, specs = runners_for(plan.study), plan.study.specs
    first_of_each = {point.request.workload: point.request for point in reversed(plan.points)}
    records = [runners.run(request) for request in first_of_each.values()]
    assert {record["status"] for record in records} == {"ok"}
    assert specs.figure and specs.table
    for spec in (*specs.figure, *specs.table):
        for measure in spec.y:
            Measure.parse(measure).check(records)


def test_the_findings_show_each_figure_of_each_claim_once(lab):
    of_other_commands = ("README", "bench", "fast", "like-go")
    paths = [page for page in DOCS.glob("findings/*.md") if page.stem not in of_other_commands]
    pages = "".join(page.read_text(encoding="utf-8") for page in paths)
    declared = [
        f"figures/{name}-{figure.name}.png"
        for name in CLAIMS
        for figure in quick_plan(name).study.specs.figure
    ]
    assert sorted(re.findall(r"figures/[\w-]+\.png", pages)) == sorted(declared)
    assert [figure for figure in declared if not (DOCS / figure).is_file()] == []


def test_a_claim_prints_its_evidence_and_draws_its_figure(lab):
    printed = lab("reproduce handoff --quick").out
    assert printed.startswith("Claim handoff: ")
    assert "Simulated: xeon-2s, 8 Ps, quick size" in printed
    assert re.search(r"handoff +wall time \(ms\)", printed)
    assert re.search(r"\n0us +immediate +[\d.]+ ", printed)
    for made in ("figures/length.png", "report.html"):
        path = Path("results/reproduce/handoff-quick") / made
        assert str(path) in printed
        assert path.is_file()


def test_an_unknown_claim_is_refused_before_any_runs(lab):
    assert "did you mean 'handoff'" in lab("reproduce why-p hand-off", expect=2).err.lower()
    assert not Path("results").exists()
