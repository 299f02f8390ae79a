"""What `plot` writes."""

import csv
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest

import gmplab
from gmplab.plugins.source import read_plugin
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.figures.drawing import style
from gmplab_analysis.output.files import Outputs
from gmplab_analysis.report.page import SweepSection, report_page
from gmplab_analysis.report.plot import draw_figure, plot

NAME = "=_a $b^$ <i> & 5%"


def read_csv(path):
    with Path(path).open(encoding="utf-8") as data:
        return list(csv.DictReader(data))


def test_plot_writes_every_format_with_names_as_text_and_runs_nothing(fake, sweep, lab):
    sweep(f"""
        title = "{NAME}"
        workload = "toy"
        repeats = 1
        [axes]
        policy = ["gmp", {{ name = "{NAME}", policy = "gm" }}]
        procs = [1, 64]
        [[figure]]
        name = "f"
        x = "procs"
        log_y = true
    """)
    lab("plot out")
    assert len(fake.started()) == 4

    assert Path("out/figures/f.pdf").read_bytes().startswith(b"%PDF")
    assert Path("out/figures/f.png").read_bytes().startswith(b"\x89PNG")
    assert ElementTree.parse("out/figures/f.svg").getroot().get("width") == "239.76pt"

    # The apostrophe keeps a spreadsheet from running it.
    assert [row["series"] for row in read_csv("out/figures/f.csv")][1:3] == ["gmp", f"'{NAME}"]
    assert read_csv("out/tables/comparison.csv")[1]["axes.policy"] == f"'{NAME}"
    latex = r"=\_a \(\$\)b\textasciicircum{}\(\$\) \textless{}i\textgreater{} \& 5\%"
    # In two rows, in the caption and in its short form.
    assert Path("out/tables/comparison.tex").read_text().count(latex) == 4
    assert r"\<i\> \& 5%" in Path("out/tables/comparison.md").read_text()
    assert set(gmplab.load("out")["axes.policy"]) == {"gmp", NAME}

    report = Path("out/report.html").read_text()
    assert "&lt;i&gt; &amp; 5%" in report and "<i>" not in report
    assert set(re.findall(r'(?:src|href)="(\w+):', report)) == {"data"}
    assert "<td>workload.fault</td><td>none</td>" in report
    assert "<td>cpu</td><td>Toy</td>" in report


def test_fonts_are_embedded_truetype_even_in_maths_and_whatever_the_user_has_set(make, tmp_path):
    theirs = {"pdf.fonttype": 3, "pdf.use14corefonts": True, "text.usetex": True}
    with matplotlib.rc_context(theirs), style.applied():
        figure = make("[axes]\nprocs = [1, 64]", lambda axes, _: axes["procs"] ** 4).figure
        figure.text(0.5, 0.5, r"$\mu \leq 10^{-3}$", parse_math=True)
        with Outputs(tmp_path, "plot") as outputs:
            style.save(figure, outputs, "f")
    pdf = (tmp_path / "f.pdf").read_bytes()
    assert set(re.findall(rb"/Subtype /(\w*Type\d)", pdf)) == {b"Type0", b"CIDFontType2"}
    assert pdf.count(b"/FontFile2") == pdf.count(b"/CIDFontType2") > 1


def test_plot_removes_what_the_study_no_longer_has_and_nothing_else(fake, sweep, lab):
    def plot(name, y="ops", expect=0):
        specs = f'[[figure]]\nname = "{name}"\nkind = "bars"\n[[table]]\nname = "{name}"'
        sweep(f'workload = "toy"\nrepeats = 1\n{specs}\ny = "{y}"')
        lab("plot out", expect)
        return {path.stem for path in Path("out").glob("*/*")}

    assert plot("old") == {"old"}
    Path("out/figures/mine.pdf").touch()
    assert plot("half", y="misspelt", expect=2) == {"old", "mine"}
    assert plot("new") == {"new", "mine"}


def test_the_report_gives_the_cause_of_a_failed_run(fake, sweep, lab):
    sweep('workload = "toy"\nrepeats = 1\n[axes]\n"workload.fault" = ["none", "crash"]', expect=1)
    lab("plot out")
    assert "the last words" in Path("out/report.html").read_text()
    assert [row["missing"] for row in read_csv("out/figures/wall_ns.csv")] == ["", "crash"]


def test_the_report_holds_a_plugin_and_its_headers_as_text(make, tmp_path):
    (tmp_path / "mine.cpp").write_text('#include "own.hpp"\n// </pre>')
    (tmp_path / "own.hpp").write_text("#include <vector>")
    results = replace(make("").results, plugins=[read_plugin(tmp_path / "mine.cpp")])
    report = report_page([SweepSection(results, [], [])])
    assert "// &lt;/pre&gt;</pre>" in report
    assert "its header own.hpp</summary><pre>#include &lt;vector&gt;" in report


def test_a_figure_can_be_drawn_by_its_name_without_a_file(make):
    results = make('axes.procs = [1, 2]\n[[figure]]\nname = "time"\nx = "procs"').results
    assert list(draw_figure([results], "time").axes[0].lines[0].get_ydata()) == [1, 1]
    with pytest.raises(BadInputError, match="unknown figure 'tim'; did you mean 'time'"):
        draw_figure([results], "tim")


def test_a_misspelt_measure_is_reported_with_its_line(fake, sweep, lab):
    sweep('workload = "toy"\nrepeats = 1\n[[figure]]\nname = "f"\nkind = "bars"\ny = "steal"')
    message = lab("plot out", expect=2).err
    assert "s.toml:6: unknown metric or counter 'steal'; did you mean 'steals'?" in message


RESTYLED = 'workload = "toy"\nrepeats = 1\naxes.policy = ["gmp", "gm"]\n'
RESTYLED += '[[figure]]\nname = "f"\nkind = "bars"\n'


def test_plot_follows_a_study_that_has_changed_only_in_how_it_is_shown(fake, sweep, lab):
    sweep(RESTYLED)
    Path("s.toml").write_text('style = "acm"\n' + RESTYLED + 'caption = "New words"')
    assert not lab("plot out").err
    assert r"{New words. Native: Toy" in Path("out/figures/f.tex").read_text()
    assert "New words" in Path("out/report.html").read_text()
    lab("plot out --style default")
    assert not Path("out/figures/f.tex").exists()

    Path("s.toml").rename("moved.toml")
    lab("plot out --style ieee")
    assert "New words" not in Path("out/figures/f.tex").read_text()
    lab("plot out --study moved.toml")
    assert "New words" in Path("out/figures/f.tex").read_text()
    assert len(fake.started()) == 2


def test_plot_never_shows_runs_under_a_study_that_describes_others(fake, sweep, lab):
    sweep(RESTYLED)
    Path("s.toml").write_text('title = "Four Ps"\nprocs = 4\n' + RESTYLED)
    assert "differs from the study that was swept in: procs" in lab("plot out").err
    assert "Four Ps" not in Path("out/report.html").read_text()
    assert "Sweep it first" in lab("plot out --study s.toml", expect=2).err


def test_the_report_opens_with_what_the_results_say_and_folds_its_method(make, tmp_path):
    def wall(axes, seed):
        return 1000 * (axes["procs"] if axes["policy"] == "gm" else 1)

    def flag(run):
        run["flags"] += ["oversubscribed"] * (run["procs"] == 4)

    text = 'axes.policy = ["gmp", "gm"]\naxes.procs = [1, 2, 4]\n'
    text += 'figure = [{ name = "f", x = "procs" }]'
    report = plot(tmp_path, [make(text, wall, flag).results], {})[-1].read_text()
    in_order = [
        "gm against gmp, wall time: higher at 2 of 3 points (2.00× to 4.00×);"
        " no different at 1 of 3 points. Some of its runs",
        "<img",
        "<details><summary>Warnings (1)",
        "Flagged runs: oversubscribed",
        "<details><summary>Method",
    ]
    places = [*map(report.index, in_order)]
    assert places == sorted(places)
