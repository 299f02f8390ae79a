"""The commands of docs/start/tour.md give the figures that its text quotes."""

import re
from pathlib import Path

import pytest

from gmplab.manual.examples import FIGURE, commands_of, follow, requote
from gmplab_analysis.units import parse_duration

PAGE = (Path(__file__).parents[3] / "docs/start/tour.md").read_text(encoding="utf-8")


def quoted(page):
    return [
        parse_duration(figure) or float(figure.replace(",", "").removesuffix("%"))
        for _, figure in re.findall(f"`{FIGURE}`", page)
    ]


def test_the_tour_quotes_what_its_commands_print(lab):
    printed = list(follow(PAGE, Path(), lambda command: lab(command.removeprefix("./lab ")).out))
    assert len(quoted(PAGE)) > 15
    # Simulated figures depend on the compiler.
    assert quoted(PAGE) == pytest.approx(quoted(requote(PAGE, printed)), rel=0.3), (
        "correct it: ./lab redraw tour"
    )
    assert Path("six-timeline.png").exists()


def test_the_tour_ends_at_gmp(lab):
    commands = [line.removeprefix("./lab ") for block in commands_of(PAGE) for line in block]
    last = [line for line in commands if "--policy gm" in line][-1]
    rest = "--set poller.relay=false --set mutex.starvation=1ms --set mutex.spins=4"
    (reached,) = lab(f"{last} {rest} --json").records
    (gmp,) = lab(f"{last.partition('--policy')[0]} --json").records
    assert reached["settings"] == gmp["settings"]
