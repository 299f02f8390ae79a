import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gmplab_analysis.output.text_table import TextTable

TABLE = 'machine = "big"\n[axes]\npolicy = ["gmp", "gm"]\nprocs = [1, 4]\n[[table]]\nname = "t"\n'
NAMES = st.text("ab _%$<>&=#{}[]()\\|*`~^!-", min_size=1, max_size=12).filter(str.strip)


def wall(axes, seed):
    return {"gmp": 1000, "gm": 4000}[axes["policy"]] * seed / axes["procs"]


def test_a_table_gives_each_point_its_estimate_and_its_ratio(make):
    made = make(TABLE + 'title = "Times"\nwhere = { procs = 1 }', wall)
    assert made.table.text().markdown() == (
        "**Times. Simulated: big, 1 P**\n\n"
        "| policy | wall time | relative to gmp |\n"
        "| --- | --- | --- |\n"
        "| gmp | 3.00 µs [1.00, 5.00] |  |\n"
        "| gm | 12.0 µs [4.00, 20.0] | 4.00× [4.00, 4.00] |\n\n"
        "At procs = 1. Median of 5 runs, with 94% intervals.\n"
    )
    *_, last = made.table.rows()
    assert (last["y"], last["ratio"], last["verdict"]) == (12_000, 4, "higher")


def test_an_axis_can_run_across_and_a_failure_shows_in_its_cell(make):
    def spoil(run):
        if run["policy"] == "gm":
            run |= {"status": "timeout"} if run["procs"] == 4 else {"flags": ["throttled"]}

    table = make(TABLE + 'across = "procs"\nratios = false\nintervals = false', wall, spoil).table
    assert table.text().header == ["policy", "quantity", "procs = 1", "procs = 4"]
    assert table.text().rows == [
        ["gmp", "wall time", "3.00 µs", "750 ns"],
        ["gm", "wall time", "12.0 µs †", "timeout"],
    ]
    assert "† Flagged: throttled." in table.text().notes


@given(NAMES)
def test_a_name_stays_text_in_markdown(name):
    text = TextTable("t", ["a", "b"], [[name, "end"]]).markdown()
    cells = [x for x in MarkdownIt().enable(["table", "strikethrough"]).parse(text) if x.children]
    assert {part.type for part in cells[-2].children} == {"text"}
    assert "".join(part.content for part in cells[-2].children) == " ".join(name.split())


@given(NAMES)
def test_a_name_leaves_no_special_character_bare_in_latex(name):
    lines = TextTable("t", ["a"], [[name]]).latex("t").splitlines()
    row = lines[lines.index(r"\midrule") + 1].removesuffix(r" \\")
    assert not row.startswith(("[", "*"))
    escapes = r"\\[_%$&#{}()]|(\\text\w+|\\`)?\{\}"
    assert not re.search(r"[_%$<>&#{}\\|~^`]", re.sub(escapes, "", row))


def test_latex_gets_greek_letters_by_name():
    assert r"$\lambda$ $\leq$ $\Omega$" in TextTable("t", ["a"], [["λ ≤ Ω"]]).latex("t")


def test_a_latex_table_that_is_longer_than_a_page_goes_on_in_another_float():
    latex = TextTable("t", ["a"], [[f"row{n}"] for n in range(100)]).latex("50% of_t")
    assert [part.count("row") for part in latex.split(r"\end{table}")] == [44, 44, 12, 0]
    assert latex.count(r"\label{tab:50--of_t}") == 1


def test_a_ratio_that_is_not_shown_to_differ_has_a_sign(make):
    def noisy(axes, seed):
        return 1000 + (seed - 3) * (axes["policy"] == "gm") * axes["procs"] ** 4

    table = make(TABLE + 'across = "procs"\nintervals = false', noisy).table.text()
    assert table.rows[-1] == ["gm", "relative to gmp", "1.00× =", "1.00× ?"]
    assert "= No difference, within 5%." in table.notes
