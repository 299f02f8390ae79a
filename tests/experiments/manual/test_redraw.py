"""`redraw`: every picture and table has a source, and a source replaces only its own."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from gmplab.cli import app
from gmplab.host.installation import shipped_studies
from gmplab.manual.examples import requote
from gmplab.manual.pages import TABLE, checkout, pages_of
from gmplab.manual.sources import SOURCES, Source, choose_sources

ROOT = checkout()
TEXT = "\n".join(page.read_text(encoding="utf-8") for page in pages_of(ROOT))
TABLES = list(TABLE.finditer(TEXT))


def test_every_picture_has_one_source():
    drawn = [picture for source in SOURCES.values() for picture in source.pictures]
    assert sorted(drawn) == sorted(path.name for path in (ROOT / "docs/figures").iterdir())


def test_every_marked_table_is_filled_and_has_a_source():
    markers = re.findall(r"^<!--.*", TEXT, re.MULTILINE)
    assert len(markers) == 2 * len(TABLES)
    assert [table["marker"] for table in TABLES if table["source"] not in SOURCES] == []
    assert [table["marker"] for table in TABLES if not table["content"]] == []


def test_every_source_shows_in_the_docs():
    with_tables = {table["source"] for table in TABLES}
    for name, source in SOURCES.items():
        assert name in with_tables or source.pictures or source.whole_pages, name


def test_the_studies_declare_the_tables_and_figures_that_the_docs_take_from_them():
    declared = set()
    for name, path in shipped_studies().items():
        study = tomllib.loads(path.read_text(encoding="utf-8"))
        declared |= {f"{name}/tables/{each['name']}.md" for each in study.get("table", [])}
        declared |= {f"{name}/figures/{each['name']}.png" for each in study.get("figure", [])}
    taken = {table["file"] for table in TABLES if table["file"]}
    taken |= {file for source in SOURCES.values() for file in source.pictures.values()}
    of_studies = {file for file in taken if file.partition("/")[0] in shipped_studies()}
    assert len(of_studies) > 20
    assert of_studies - declared == set()


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_has_commands_that_would_start(name):
    for command in SOURCES[name].commands:
        program, *arguments = shlex.split(command)
        if program == "./lab":
            get_command(app).commands[arguments[0]].make_context(arguments[0], arguments[1:])
        else:
            assert program == "gmplab-micro" or (ROOT / program).is_file()


def test_nothing_times_the_host_unless_asked(lab):
    default, native = choose_sources([], native=False), choose_sources([], native=True)
    assert "why-p" in default and "bench" in native
    assert sorted(default + native) == sorted(SOURCES)
    assert "Add --native" in lab("redraw tour bench", expect=2).err
    assert "did you mean 'handoff'" in lab("redraw hand-off", expect=2).err.lower()
    assert not Path("results").exists()


def test_a_quoted_figure_follows_the_block_before_it():
    page = "`wall=1ms`\n```sh\na\n```\n`wall=2ms`, `idle=3%`\n```sh\nb\n```\n`wall=4s`, `steals=5`"
    redone = requote(page, ["wall=7µs  idle=8.5%  idle=9", "wall=1,000s"])
    assert re.findall(r"`(\w+=\S+?)`", redone) == [
        *["wall=1ms", "wall=7µs", "idle=8.5%"],
        *["wall=1,000s", "steals=0"],
    ]


PAGE = """\
Before.
<!-- redraw mine out/tables/t.md -->
stale table
<!-- end -->
<!-- redraw other -->
another's
<!-- end -->
<!-- redraw mine -->
stale output
<!-- end -->
After.
"""
STUDY = """\
workload = "fib"
machine = "ideal"
procs = 2
repeats = 1
set."workload.n" = 5
axes.policy = ["gmp", "gm"]
figure = [{ name = "f", kind = "bars" }]
table = [{ name = "t" }]
"""


@pytest.fixture
def redraw(lab, tmp_path, monkeypatch):
    """Redraws a small copy of the docs from a sweep, its plot and then the command given."""
    Path("docs/figures").mkdir(parents=True)
    Path("README.md").write_text(PAGE)
    Path("s.toml").write_text(STUDY)
    monkeypatch.setattr("gmplab.manual.pages.checkout", lambda: tmp_path)

    def run(command, expect=0, **options):
        commands = [f"./lab sweep {tmp_path}/s.toml --out out", "./lab plot out", command]
        pictures = {"mine.png": "out/figures/f.png"}
        monkeypatch.setitem(SOURCES, "mine", Source(commands, pictures=pictures, **options))
        return lab("redraw mine", expect)

    return run


def test_a_source_replaces_its_own_tables_and_pictures(redraw):
    changed = redraw("./lab run fib --machine ideal --set workload.n=5", excerpt="result.*")
    assert changed.out.split() == ["README.md", "docs/figures/mine.png"]
    assert Path("docs/figures/mine.png").read_bytes().startswith(b"\x89PNG")
    page = Path("README.md").read_text()
    table, other, output = (each["content"] for each in TABLE.finditer(page))
    assert "Simulated: ideal" in table and "\n| gm |" in table
    assert other == "another's\n"
    assert output == "```text\nresult    value=5\n```\n"
    assert TABLE.sub(r"\g<marker>", page) == TABLE.sub(r"\g<marker>", PAGE)


def test_a_source_that_fails_changes_nothing(redraw):
    assert "`./lab run fob` failed" in redraw("./lab run fob", expect=1).err
    assert "matches 'absent'" in redraw("./lab list fib", expect=1, excerpt="absent").err
    assert Path("README.md").read_text() == PAGE
    assert list(Path("docs/figures").iterdir()) == []
