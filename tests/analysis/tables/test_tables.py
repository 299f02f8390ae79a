import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gmplab_analysis.output.latex_table import table_floats
from gmplab_analysis.output.text_table import TextTable

TABLE = 'machine = "big"\n[axes]\npolicy = ["gmp", "gm"]\nprocs = [1, 4]\n[[table]]\nname = "t"\n'
NAMES = st.text("ab _%$<>&=#{}[]()\\|*`~^!-", min_size=1, max_size=12).filter(str.strip)


def wall(axes, seed):
    return {"gmp": 1000, "gm": 4000}[axes["policy"]] * seed / axes["procs"]


def test_a_table_gives_each_point_its_estimate_and_its_ratio(make):
    made = make(TABLE + 'title = "Times"\nwhere = { procs = 1 }', wall)
    assert made.table.text().markdown() == (
        "**Times. Simulated: big, 1 P**\n\n"
        "| policy | wall time (µs) | relative to gmp |\n"
        "| --- | --- | --- |\n"
        "| gmp | \N{FIGURE SPACE}3.00 [1.00, 5.00] |  |\n"
        "| gm | 12.0 [4.00, 20.0] | 4.00× [4.00, 4.00] |\n\n"
        "Median of 5 runs, with 94% intervals.\n"
    )
    *_, last = made.table.rows()
    assert (last["y"], last["ratio"], last["verdict"]) == (12_000, 4, "higher")


def test_an_axis_can_run_across_and_a_failure_shows_in_its_cell(make):
    def spoil(run):
        if run["policy"] == "gm":
            run |= {"status": "timeout"} if run["procs"] == 4 else {"flags": ["throttled"]}

    table = make(TABLE + 'across = "procs"\nratios = false\nintervals = false', wall, spoil).table
    assert table.text().header == ["policy", "quantity", "1 P", "4 Ps"]
    assert table.text().rows == [
        ["gmp", "wall time (µs)", "3.00", "0.750"],
        ["gm", "wall time (µs)", "12.0 †", "timeout"],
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
    lines = table_floats(TextTable("t", ["a"], [[name]]), "t").splitlines()
    row = lines[lines.index(r"\midrule") + 1].removesuffix(r" \\")
    assert not row.startswith(("[", "*"))
    escapes = r"\\[_%$&#{}()]|(\\text\w+|\\`)?\{\}"
    assert not re.search(r"[_%$<>&#{}\\|~^`]", re.sub(escapes, "", row))


def test_latex_gets_greek_letters_by_name():
    assert r"$\lambda$ $\leq$ $\Omega$" in table_floats(TextTable("t", ["a"], [["λ ≤ Ω"]]), "t")


def test_a_latex_table_that_is_longer_than_a_page_goes_on_in_another_float():
    latex = table_floats(TextTable("t", ["a"], [[f"row{n}"] for n in range(100)]), "50% of_t")
    assert [part.count("row") for part in latex.split(r"\end{table}")] == [44, 44, 12, 0]
    assert latex.count(r"\label{tab:50--of_t}") == 1


def test_a_ratio_that_is_not_shown_to_differ_has_a_sign(make):
    def noisy(axes, seed):
        return 1000 + (seed - 3) * (axes["policy"] == "gm") * axes["procs"] ** 4

    table = make(TABLE + 'across = "procs"\nintervals = false', noisy).table.text()
    assert table.rows[-1] == ["gm", "relative to gmp", "1.00× =", "1.00× ?"]
    assert "= No difference, within 5%." in table.notes


def test_numbers_are_aligned_at_their_points_and_words_and_labels_are_not_moved():
    cells = ["1,250 †", "12.5 [11.0, 13.0]", "(0.50×) no verdict", "timeout"]
    table = TextTable("t", ["n", "", "y"], [["7", "", cell] for cell in cells], numeric=[2])
    table = table.without_empty_columns()
    assert table.terminal_rows == [
        ["7", "1,250 †"],
        ["7", "   12.5 [11.0, 13.0]"],
        ["7", "   (0.50×) no verdict"],
        ["7", "timeout"],
    ]
    assert r"7 & \phantom{0,0}12.5" in table_floats(table, "t")
    assert table.typeset_rows[1][1].startswith("\u2007\u2008\u200712.5")


def test_a_table_follows_the_study_s_labels_and_order_but_keeps_its_baseline(make):
    looks = (
        'y = "wall_ns"\nlabels = { wall_ns = "Time" }\nintervals = false\nwhere = { procs = 1 }\n'
    )
    looks += '[looks]\ngm = { label = "Go 1.0", order = 1 }\ngmp.label = "Go"'
    table = make(TABLE + looks, wall).table.text()
    assert table.header == ["policy", "Time (µs)", "relative to Go"]
    assert table.rows == [["Go 1.0", "12.0", "4.00×"], ["Go", "3.00", ""]]


def test_the_measures_of_a_kind_of_g_have_words_and_shares_are_percentages(make):
    own = {"short_latency_p99_ns": 2500, "long_latency_mean_ns": 4e6}
    own |= {"batch_cpu_share": 0.625, "short_missed_share": 0.004}
    text = f"{TABLE}y = {[*own]}\nratios = false\nintervals = false\nwhere = {{ procs = 1 }}"
    table = make(text, change=lambda run: run["metrics"].update(own)).table.text()
    assert dict(zip(table.header[1:], table.rows[0][1:], strict=True)) == {
        "p99 latency of short Gs (µs)": "2.50",
        "mean latency of long Gs (ms)": "4.00",
        "share of CPU time of batch Gs (%)": "62.5",
        "missed deadlines of short Gs (%)": "0.400",
    }
