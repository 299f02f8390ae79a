"""The styles of venues, and a user's own matplotlib style file."""

import io

import pytest
from matplotlib.colors import to_hex

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.figures.drawing.style_file import find_style
from gmplab_analysis.figures.page import pages
from gmplab_analysis.report.plot import draw_figure

STUDY = """
title = "A title"
machine = "big"
axes.policy = ["gmp", "gm"]
axes.procs = [1, 4]
figure = [{ name = "f", x = "procs" }]
"""


def spoil(run):
    if run["policy"] == "gm":
        run |= {"status": "timeout"} if run["procs"] == 4 else {"flags": ["foreign_load"]}


@pytest.mark.parametrize(
    ("name", "width", "font"),
    [
        ("acm", 3.33, "Libertinus Serif"),
        ("usenix", 3.33, "STIXGeneral"),
        ("ieee", 3.48, "STIXGeneral"),
    ],
)
def test_a_paper_s_picture_keeps_its_symbols_and_leaves_its_words_to_the_caption(
    make, name, width, font
):
    made = make(STUDY, change=spoil).styled(name)
    assert made.figure.get_figwidth() == width
    assert {text.get_fontfamily()[0] for text in made.texts} == {font}
    assert (made.symbols("daggers"), made.symbols("crosses")) == (1, 1)
    caption = " ".join(next(pages(made.chart)).caption)
    for words in ("A title", "Simulated: big", "Median of 5", "foreign_load", "timeout (gm at 4)"):
        assert words in caption and words not in made.words
    assert "No verdict" in caption and "Stop them" not in caption


def test_a_slide_says_in_its_picture_what_is_simulated_flagged_and_missing(make):
    words = make(STUDY, change=spoil).styled("slides").words
    assert "Simulated: big; † flagged; × missing" in words and "A title" not in words


def test_a_figure_that_its_user_saves_has_no_type_3_font(make):
    draw_figure([make(STUDY).results], "f", "acm").savefig(pdf := io.BytesIO(), format="pdf")
    assert b"LibertinusSerif" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()


def test_a_style_file_sets_the_font_the_size_and_the_colours(make, tmp_path, capsys):
    (path := tmp_path / "mine.mplstyle").write_text("""
        font.family: serif
        font.size: 14
        figure.figsize: 5, 3
        axes.prop_cycle: cycler(color=["ff0000", "0000ff"])
        text.usetex: True
        backend: TkAgg
    """)
    made = make(STUDY).styled(path)
    made.assert_tidy(widths=[5])
    assert {(x.get_fontfamily()[0], x.get_fontsize()) for x in made.texts} == {("DejaVu Serif", 14)}
    assert [to_hex(line.get_color()) for line in made.figure.axes[0].lines] == [
        "#ff0000",
        "#0000ff",
    ]
    assert "cannot take this text.usetex" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"font.sise: 9", "Bad key font.sise"),
        (b"font.size: big", "Bad value"),
        (b"font.size 9", "Missing colon"),
        (b"font.family: No Such Font", "No Such Font, and none is installed"),
        (b"\xff\xfe", "utf-8"),
    ],
)
def test_a_bad_line_of_a_style_file_is_refused(tmp_path, content, words):
    (tmp_path / "s").write_bytes(content)
    with pytest.raises(BadInputError, match=words):
        find_style(tmp_path / "s")


def test_an_unknown_style_is_refused():
    with pytest.raises(BadInputError, match="did you mean 'usenix'"):
        find_style("usnix")
