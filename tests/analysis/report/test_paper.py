"""What `plot` writes for a paper, compiled by pdfLaTeX."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gmplab_analysis.report.plot import plot

SAMPLE = Path(__file__).parents[3] / "docs/paper"
AWKWARD = r"a_b 5% $x$ #1 & \end {c} ~^"
NEEDED = (
    "acmart.cls",
    "libertine.sty",
    "newtxmath.sty",
    "xstring.sty",
    "binhex.tex",
    "IEEEtran.cls",
)


def has_tex():
    if not all(map(shutil.which, ("pdflatex", "kpsewhich", "pdffonts", "pdftotext"))):
        return False
    return len(subprocess.run(["kpsewhich", *NEEDED], capture_output=True).stdout.split()) == len(
        NEEDED
    )


pytestmark = pytest.mark.skipif(not has_tex(), reason="needs TeX Live with acmart, and poppler")


def compiled(folder):
    """The text of paper.tex, which must have no overfull box, no Type 3 font and no lost float."""

    def run(*command):
        ended = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace"
        )
        assert (ended.returncode, ended.stderr) == (0, ""), ended.stdout
        return ended.stdout

    for _ in range(2):
        log = run("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex")
    assert re.findall(r"Overfull.*|.*undefined.*|.*too large.*", log) == []
    fonts = run("pdffonts", "paper.pdf").splitlines()[2:]
    assert [font for font in fonts if "Type 3" in font or font.split()[-5] != "yes"] == []
    return " ".join(run("pdftotext", "-raw", "paper.pdf", "-").split())


def test_the_sample_paper_compiles_as_it_is(lab):
    shutil.copytree(SAMPLE, "paper", ignore=shutil.ignore_patterns("results"))
    lab("sweep paper/study.toml --out paper/results")
    lab("plot paper/results")
    text = compiled("paper")
    assert sorted(re.findall(r"(Figure \d|Table \d):", text)) == [
        *(f"Figure {n}" for n in "1234"),
        "Table 1",
    ]
    assert len(re.findall(r"Simulated: xeon-2s", text.replace("- ", ""))) == 5
    assert re.search(r"the first is \d\.\d\d×\W*the second", text)


@pytest.mark.parametrize(
    ("style", "opening"),
    [
        ("acm", r"\documentclass[sigconf,nonacm,balance=false]{acmart}"),
        (
            "ieee",
            r"\documentclass[conference]{IEEEtran}\usepackage[T1]{fontenc}\usepackage{graphicx,booktabs}",
        ),
    ],
    ids=["acm", "ieee"],
)
def test_labels_stay_text_in_pictures_captions_tables_and_macros(make, tmp_path, style, opening):
    study = f"""
        title = 'Title {AWKWARD}'
        axes.policy = ["gmp", "gm"]
        axes.procs = {[*range(1, 13)]}
        looks.gm.label = '{AWKWARD}'
        figure = [{{ name = "a_b", x = "procs" }}]
        table = [{{ name = "a_b", across = "procs" }}]
        ratio = [{{ name = "Gain", of = "gm", where.procs = 1 }}]
    """
    made = make(study, change=lambda run: run["flags"].append("odd_flag#%"))
    plot(tmp_path / "my_results", [made.results], {}, style)
    (tmp_path / "paper.tex").write_text(
        opening
        + r"""
        \input{my_results/numbers}
        \begin{document}
        Macro \GainSeries.\par
        \input{my_results/figures/a_b}
        \input{my_results/tables/a_b}
        \end{document}
        """
    )
    # IEEEtran sets a table's caption in capitals.
    text, label = ("".join(each.lower().split()) for each in (compiled(tmp_path), AWKWARD))
    assert text.count(f"macro{label}") == 1
    assert text.count(f"title{label}") == 2
    # With the legend, and the table's two rows.
    assert text.count(label) == 6
