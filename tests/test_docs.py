"""README.md and docs/ against the files and the commands that they name."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from gmplab.cli import app
from gmplab.manual.pages import pages_of

ROOT = Path(__file__).parents[1]
PAGES = pages_of(ROOT)
COMMANDS = get_command(app).commands
# Of the script itself.
BUILT_IN = {"build"}


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def links(page):
    """Each as a file and an anchor. Those to other sites are left out."""
    text = re.sub(r"^    .*|`[^`\n]*`", "", prose(page), flags=re.M)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    text = page.read_text(encoding="utf-8")
    tops = r"runtime|policies|workloads|experiments|analysis|tests|docs|cmake|requirements|\.ci"
    named = re.findall(rf"(?<![\w/.-])(?:{tops})/[\w./-]*[\w/]", text)
    # Capitals stand for a name of the reader's, as in policies/KIND/NAME.cpp.
    assert [name for name in named if name.islower() and not (ROOT / name).exists()] == []


def test_the_walkthrough_names_functions_that_its_files_have():
    text = (ROOT / "docs/internals/walkthrough.md").read_text(encoding="utf-8")
    named = re.findall(r"`(\w+)`\s+in\s+`([\w/.]+)`", text)
    assert len(named) > 15
    assert [
        (function, file)
        for function, file in named
        if not re.search(rf"\b{function}\b", (ROOT / file).read_text(encoding="utf-8"))
    ] == []


def test_every_page_and_picture_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        if page in PAGES:
            reached += {target for target, _ in links(page)}.difference(reached)
    assert {path for path in (ROOT / "docs").rglob("*") if path.is_file()} - {*reached} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_are_shown_with_options_that_they_have(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    for name, rest in re.findall(r"\./lab ([a-z][\w-]*)([^`&#\n]*)", text):
        if name not in {*BUILT_IN, "dask"}:  # The options of `dask` are Dask's own.
            options = {option for each in COMMANDS[name].params for option in each.opts}
            assert set(re.findall(r"(?<![\w-])--[\w-]+", rest)) - options - {"--help"} == set()


def test_every_command_is_listed():
    listed = re.findall(r"`\./lab ([\w-]+)", prose(ROOT / "docs/reference/command-line.md"))
    assert set(listed) == COMMANDS.keys() | BUILT_IN
