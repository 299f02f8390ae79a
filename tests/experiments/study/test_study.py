import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmplab.store.reading import read_results
from gmplab.study.file import parse_study, read_study
from gmplab.sweep.engine import prepare
from gmplab_analysis.design.source import Source
from gmplab_analysis.design.toml_lines import line_of
from gmplab_analysis.errors import BadInputError

SMALLEST = """\
workload = "toy"
repeats = 2
[set]
"workload.n" = 3
[axes]
policy = ["gmp", "gm"]
procs = [1, 2]
"""
TOY = 'workload = "toy"\n'
AXES = TOY + "[axes]\n"
FIGURE = TOY + '[axes]\nprocs = [1, 2]\n[[figure]]\nname = "f"\n'


@pytest.mark.parametrize(
    ("study", "line", "words"),
    [
        (TOY + "repeat = 2", 2, "unknown key 'repeat'; did you mean 'repeats'?"),
        (TOY + "[axis]\nprocs = [1]", 2, "did you mean 'axes'?"),
        (TOY + "repeats = 0", 2, "repeats is 0"),
        (TOY + 'repeats = "5"', 2, "integer"),
        (TOY + "schema = 2", 2, "schema is 2"),
        (TOY + "timeout = 60", 2, "needs a unit"),
        (TOY + "procs = 0", 2, "above 0"),
        (TOY + "procs = [1, 2]", 2, "under [axes]"),
        (TOY + "policy = gmp", 2, "quotes"),
        (TOY + 'policy =\N{NO-BREAK SPACE}"gmp"', 2, "no-break space"),
        (TOY + "[set]\nx = False", 3, "small letters"),
        (TOY + "[axes]\nx = [0.2, .5]", 3, "a digit before its point"),
        (TOY + "[set]\nx = 1,000", 3, "0.5 or 1_000"),
        (TOY + '[axes]\nx = [{ name = "a",\nprocs = 1 }]', 3, "on one line"),
        (TOY + 'steal = "none"', 2, "A setting goes under [set]"),
        (TOY + 'plugins = "a.cpp"', 2, 'written as ["a"]'),
        (TOY + 'together = ["a", "b"]', 2, 'written as [["a", "b"]]'),
        (TOY + "[exclude]\nprocs = 1", 2, "starts with [[exclude]]"),
        (TOY + "[set]\nx = nan", 3, "finite"),
        (TOY + "[set]\nx = 2020-01-01", 3, "text in quotes"),
        (TOY + '[set]\nsteal = "a"\nsteal.amount = "b"', 4, "keys with a dot in quotes"),
        (TOY + '[set]\n"a.b" = 1\na.b = 2', 4, "a.b is given twice"),
        (TOY + "[axes]\nprocs = 2", 3, "needs a list"),
        (TOY + "[axes]\nprocs = []", 3, "needs a list"),
        (TOY + "[axes]\nprocs = [1, 1]", 3, "has 1 twice"),
        (TOY + "procs = 1\n[axes]\n\nprocs = [1, 2]", 5, "procs is given twice"),
        (TOY + '[axes]\ncase = [{policy = "gm"}]', 3, "needs a 'name'"),
        (FIGURE + 'kind = "line"', 6, "did you mean 'lines'?"),
        (FIGURE + 'x = "prcs"', 6, "did you mean 'procs'?"),
        (FIGURE + 'x = "procs"\nlogy = true', 7, "did you mean 'log_y'?"),
        (FIGURE + 'kind = "bars"\nwhere = {procs = 3}', 7, "unknown value of procs '3'"),
        (FIGURE + 'kind = "bars"\n[[figure]]\nname = "f"', 8, "two figures are named"),
        (FIGURE, 4, "needs an axis"),
        (TOY + '[[figure]]\nname = "../f"', 3, "letters, digits"),
        (TOY + '[figure]\nname = "f"', 2, "[[figure]]"),
        (TOY + "[set]\nrepeats = 3", 3, "goes above the first [table]"),
        (AXES + "procs = [1]\nrepeats = 3", 4, "goes above the first [table]"),
        (AXES + "seed = [1, 2]", 3, "it cannot vary"),
        (TOY + "memory = 4096", 2, "needs a unit"),
        (TOY + 'series = "prcs"\n[axes]\nprocs = [1]', 2, "did you mean 'procs'?"),
        (TOY + '[set]\n"trace.file" = "t.json"', 3, "overwrite the trace"),
        (TOY + 'plugins = ["absent.cpp"]', 2, "no such file"),
        (TOY + "repeats = { min = 2, within = '1%' }", 2, "min is 2"),
        (TOY + "[repeats]\nmin = 5\nwithin = 2", 4, "percentage"),
        (TOY + "[repeats]\nmax = 4\nwithin = '2%'", 3, "below min"),
        (AXES + "procs = { from = 1, to = 4 }", 3, "exactly one of step, times and count"),
        (AXES + "procs = { from = 4, to = 1, step = 1 }", 3, "upwards"),
        (AXES + "procs = { from = 1, to = 4, step = 0 }", 3, "above zero"),
        (AXES + "procs = { from = 1, to = 4, stepp = 1 }", 3, "did you mean 'step'?"),
        (AXES + "procs = { from = 0, to = 4, times = 2 }", 3, "start above zero"),
        (AXES + "procs = { from = 1, to = 2, step = 0.5 }", 3, "procs is 1.5"),
        (AXES + "x = { from = 1, to = '4us', step = 1 }", 3, "all durations"),
        (TOY + 'together = [["a", "b"]]\n[axes]\na = [1]\nb = [1, 2]', 2, "a has 1, b has 2"),
        (TOY + 'together = [["a", "b"]]\n[axes]\na = [1]', 2, "unknown axis 'b'"),
        (AXES + "procs = [1]\n[[exclude]]\nprocs = 2", 5, "unknown value of procs '2'"),
        (AXES + "procs = [1]\n[[exclude]]\nprocs = 1", 4, "every point is excluded"),
        (TOY + '[presets.mine]\nplacement = "x"', 2, "needs a base"),
        (TOY + '[presets.mine]\nbase = "gmp"\nprocs = 2', 4, "procs is not one"),
        (TOY + '[commands.go]\nrun = "go run x.go"', 3, "list of arguments"),
        (TOY + '[ablation]\nfrom = "gm"', 2, "needs the key 'to'"),
        (TOY + 'policy = "gm"\n[ablation]\nfrom = "gm"\nto = "gmp"', 4, "policy is given twice"),
        (TOY + "[search]\nlimit = 200", 3, 'written like "200us"'),
        (TOY + '[search]\nvary = "workload.n"\nlimit = "1us"', 2, "needs from, to and step"),
        (TOY + 'set."workload.load" = 0.5\n[search]\nlimit = "1us"', 2, "the search varies"),
        # What only a runner can tell.
        (TOY + '[presets.gm]\nbase = "gmp"', 2, "already a preset"),
        (TOY + '[presets.mine]\nbase = "gnp"', 3, "did you mean 'gmp'?"),
        (TOY + 'policy = "mien"\n[presets.mine]\nbase = "gmp"', 2, "did you mean 'mine'?"),
        (TOY + 'policy = "m"\n[presets.m]\nbase = "gmp"\nx = 1', 5, "unknown setting 'x'"),
        (TOY + '[search]\nlimit = "1us"\nto = 1.5', 4, "below 1"),
        (TOY + 'policy = "go"\n[commands.go]\nrun = ["./absent"]', 4, "no such executable"),
        (TOY + 'policy = "go"\n[commands.go]\nrun = ["sh", "{prcs}"]', 4, "did you mean 'procs'?"),
        (TOY + 'policy = "go"\nmachine = "big"\ncommands.go.run = ["sh"]', 4, "only natively"),
        ('repeats = 1\nworkload = "tay"\npolicy = "gm"', 2, "unknown workload 'tay'"),
        (TOY + '[set]\nplacement = "x"\n"workload.m" = 1', 4, "unknown setting 'workload.m'"),
        (TOY + '[axes]\nprocs = [1]\npolicy = ["gmp", "gn"]', 4, "at procs = 1, policy = gn"),
        (TOY + '[axes]\npolicy = ["gm"]\nworkload.n = [\n1,\n0]', 4, "at least 1"),
        (TOY + '[[axes.c]]\nname = "a"\n[[axes.c]]\nname = "b"\npolicy = "x"', 6, "preset 'x'"),
    ],
)
def test_a_bad_study_is_refused_with_its_line_before_any_run(fake, sweep, study, line, words):
    message = sweep(study, expect=2).err
    assert message.startswith(f"error: s.toml:{line}: ")
    assert words in message
    assert not fake.started()
    assert not Path("out").exists()


def test_a_study_without_a_workload_is_refused(fake, sweep):
    assert "needs a workload" in sweep("", expect=2).err


@pytest.mark.parametrize(
    "axes",
    [
        "".join(f"a{n} = {list(range(100))}\n" for n in range(10)),
        "a = { from = 1, to = 200001, step = 1 }",
        "a = { from = 0, to = 1e18, step = 1e-300 }",
        "a = { from = 1, to = 2, times = 1.000000001 }",
        "a = { from = 1, to = 50000, step = 1 }\n[search]\nlimit = '1us'",
    ],
)
def test_a_study_past_the_limit_is_refused_without_being_expanded(sweep, axes):
    assert "the limit is 1,000,000" in sweep(AXES + axes, expect=2).err


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("from = 1, to = 8, step = 3", [1, 4, 7]),
        ("from = 0.1, to = 0.4, step = 0.1", [0.1, 0.2, 0.3, 0.4]),
        ("from = 0, to = 1, count = 3", [0, 0.5, 1]),
        ("from = 1, to = 1000, times = 10", [1, 10, 100, 1000]),
        ("from = 1, to = 100, times = 4", [1, 4, 16, 64]),
        ("from = 1, to = 4, times = 1.3", [1, 2, 3, 4]),
        ("from = 0.001, to = 0.1, times = 10", [0.001, 0.01, 0.1]),
        ("from = 1.0, to = 10.0, count = 3, log = true", [1.0, 3.16, 10.0]),
        ("from = 256, to = 4096, count = 3, log = true", [256, 1024, 4096]),
        ("from = '1us', to = '1ms', count = 4, log = true", ["1us", "10us", "100us", "1ms"]),
        ("from = 0, to = '1 µs', step = '0.5us'", ["0ns", "500ns", "1us"]),
        ("from = '512KiB', to = '2MiB', times = 2", ["512KiB", "1MiB", "2MiB"]),
    ],
)
def test_a_range_has_the_values_that_one_would_write_by_hand(written, values):
    study = parse_study(Source("s.toml", f"{AXES}workload.x = {{ {written} }}"))
    assert repr(study.labels("workload.x")) == repr(values)


def points(text, **options):
    study = parse_study(Source("s.toml", text), **options)
    return [tuple(each.value for each in study.given_at(place).values()) for place in study.grid()]


def test_axes_that_move_together_are_one_and_exclusions_leave_holes():
    text = """
        together = [["procs", "workload.n"]]
        [axes]
        policy = ["gmp", "gm"]
        procs = { from = 1, to = 4, times = 2 }
        workload.n = [10, 10, 40]
        [[exclude]]
        policy = "gm"
        procs = [2, 4]
    """
    assert points(text) == [("gmp", 1, 10), ("gmp", 2, 10), ("gmp", 4, 40), ("gm", 1, 10)]


def test_the_quick_size_replaces_settings_and_axes_and_the_store_remembers_it(fake, sweep):
    text = (
        SMALLEST
        + """
        [[exclude]]
        procs = 2
        policy = "gm"
        [quick]
        repeats = 1
        set."workload.n" = 1
        axes.procs = [4]
    """
    )
    assert points(text) == [("toy", 3, "gmp", 1), ("toy", 3, "gmp", 2), ("toy", 3, "gm", 1)]
    assert points(text, quick=True) == [("toy", 1, "gmp", 4), ("toy", 1, "gm", 4)]
    assert "needs a [quick] table" in sweep(SMALLEST, "--quick", expect=2).err
    assert "2 ok" in sweep(text, "--quick").out
    assert read_results(Path("out"))[0].study.labels("procs") == [4]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + SMALLEST.encode(),
        SMALLEST.replace("\n", "\r\n").encode(),
        SMALLEST.rstrip().encode(),
        SMALLEST.replace('"workload.n"', "workload.n").encode(),
        SMALLEST.replace("= 3", '= "3"').encode(),
    ],
)
def test_a_study_saved_another_way_has_the_same_points(fake, sweep, saved):
    sweep(SMALLEST.replace("repeats = 2", "repeats = 1"))
    assert "(4 new)" in sweep(saved).out


def test_another_encoding_is_named_as_the_cause(tmp_path):
    (tmp_path / "s.toml").write_text(SMALLEST, encoding="utf-16")
    with pytest.raises(BadInputError, match="not UTF-8"):
        read_study(tmp_path / "s.toml")


def test_the_settings_of_a_case_move_together(fake, sweep):
    sweep("""
        repeats = 1
        [axes]
        size = [
          { name = "small", workload = "toy", "workload.n" = 1 },
          { name = "large", workload = "other", "workload.n" = 9 },
        ]
    """)
    ran = {(run["workload"], run["set"]["workload.n"]) for run in fake.started()}
    assert ran == {("toy", 1), ("other", 9)}


KEYS = st.sampled_from(
    [
        *("workload", "procs", "repeats", "set", "axes", "figure", "name", "x", "", "from", "to"),
        *("step", "times", "exclude", "together", "presets", "commands", "ablation", "search"),
    ]
)
VALUES = st.recursive(
    st.one_of(st.integers(-2, 3), st.booleans(), st.sampled_from(["", "procs", "toy"])),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


def to_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {to_toml(each)}' for key, each in value.items()) + "}"
    return f"[{', '.join(map(to_toml, value))}]" if isinstance(value, list) else json.dumps(value)


DOCUMENTS = st.dictionaries(KEYS, VALUES, max_size=4).map(
    lambda table: "".join(f'"{key}" = {to_toml(value)}\n' for key, value in table.items())
)


@given(DOCUMENTS | st.text(max_size=30))
def test_any_text_is_a_study_or_a_message_that_names_the_file(text):
    try:
        assert len(parse_study(Source("s.toml", text)).seeds) > 0
    except BadInputError as error:
        assert str(error).startswith("s.toml:")


@given(st.lists(st.sampled_from(["1", "[\n[1],\n[2]\n]", '"""\nk0 = 1\n[t]\n"""', "1\n\n# k = 1"])))
def test_a_key_is_found_on_its_line_past_arrays_strings_and_comments(values):
    statements = [f"k{place} = {value}\n" for place, value in enumerate(values)]
    for place in range(len(values)):
        line = "".join(statements[:place]).count("\n") + 1
        assert line_of("".join(statements), (f"k{place}",)) == line


MANUAL = (Path(__file__).parents[3] / "docs/guides/studies.md").read_text()


@pytest.mark.parametrize("text", re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL), ids=len)
def test_an_example_of_the_manual_is_valid(lab, text):
    assert len(prepare(parse_study(Source("s.toml", text), quick=True)).points) > 1
