import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["settings", "hooks"])
def test_the_reference_is_up_to_date(lab, page):
    written = (DOCS / f"reference/{page}.md").read_text(encoding="utf-8")
    assert written == lab(f"reference {page}").out, "rewrite it: ./lab redraw reference"


def test_the_reference_has_every_hook_and_no_private_member(lab):
    hooks = lab("reference hooks").out
    headers = (DOCS.parent / "runtime/include/gmplab/policy").glob("*.hpp")
    declared = [
        name for path in headers for name in re.findall(r"virtual .*?(\w+)\(", path.read_text())
    ]
    assert sorted(re.findall(r"virtual .*?(\w+)\(", hooks)) == sorted(declared)
    assert "virtual int victim(const View& view, int pass, int step) = 0;" in hooks
    assert "int idle_ps() const;" in hooks and "Time deadline = never;" in hooks
    assert "private:" not in hooks and "int p_;" not in hooks


def test_the_reference_has_all_that_is_registered(lab):
    reference = lab("reference").out
    (listed,) = lab("list --json").records
    parameters = listed["parameters"] + [
        p
        for each in listed["policies"] + listed["machines"] + listed["workloads"]
        for p in each["parameters"]
    ]
    names = [f"{each['kind']}={each['name']}" for each in listed["policies"]]
    names += [each["name"] for each in listed["presets"]] + [each["key"] for each in parameters]
    assert [name for name in names if f"`{name}`" not in reference] == []


def test_each_policy_has_a_file_that_opens_with_where_it_wins_and_loses(lab):
    links = re.findall(r"\]\((\.\./\.\./policies/\w+/\w+\.cpp)\)", lab("reference").out)
    assert len(links) == len(lab("list policies --json").records[0]["policies"])
    for link in links:
        opening = (
            (DOCS / "reference" / link).read_text(encoding="utf-8").partition("#include")[0].lower()
        )
        assert "wins" in opening and "loses" in opening, link


@pytest.mark.parametrize(
    ("topic", "shown"),
    [
        ("one", "steal.amount"),
        ("steal.amount=half", "steal.amount"),
        ("deferred", "spin.wake"),
        ("steal.k", "how many Ps a thief compares"),
        ("spin=adaptive", "spin.max_time"),
        ("adaptive", "handoff.threshold"),
    ],
)
def test_list_finds_a_policy_or_a_choice_by_name(lab, topic, shown):
    assert lab(f"list {topic}").out.count(shown) == 1


def test_the_overview_shows_the_choices_beside_the_policies(lab):
    overview = lab("list").out
    assert "steal.amount=half|one|all|quarter" in overview
    assert "spin.wake=chained|eager|deferred|never" in overview
