"""The commands of docs/start/tour.md give the figures that its text quotes."""

import re
import subprocess
from pathlib import Path

import pytest

from gmplab_analysis.units import parse_duration

PAGE = Path(__file__).parents[2] / "docs/start/tour.md"
FIGURE = r"(\w+)=([0-9][0-9,.]*(?:%|[µmn]?s)?)"


def steps():
    """Each block's commands as bash expands them, with the text up to the next block or heading."""
    blocks = re.findall(r"```sh\n(.*?)```(.*?)(?=```|\n## |\Z)", PAGE.read_text(), re.DOTALL)
    script = "echo @\n".join(code.replace("./lab", "echo") for code, _ in blocks)
    expanded = subprocess.run(["bash", "-euc", script], capture_output=True, text=True, check=True)
    commands = [block.splitlines() for block in expanded.stdout.split("@\n")]
    return list(zip(commands, [text for _, text in blocks], strict=True))


def number(figure):
    return parse_duration(figure) or float(figure.replace(",", "").removesuffix("%"))


def test_the_tour_quotes_what_its_commands_print(lab):
    quoted, printed = {}, {}
    for step, (commands, text) in enumerate(steps()):
        output = "".join(lab(command).out for command in commands)
        shown = dict(reversed(re.findall(FIGURE, output)))  # A share comes before its counter.
        for name, figure in re.findall(f"`{FIGURE}`", text):
            quoted[step, name] = number(figure)
            printed[step, name] = number(shown.get(name, "0"))  # Counters of 0 are not shown.
    assert len(quoted) > 15
    assert printed == pytest.approx(quoted, rel=0.02)
    assert Path("six-timeline.png").exists()


def test_the_tour_ends_at_gmp(lab):
    last = [line for commands, _ in steps() for line in commands if "--policy gm" in line][-1]
    rest = "--set poller.relay=false --set mutex.starvation=1ms"
    (reached,) = lab(f"{last} {rest} --json").records
    (gmp,) = lab(f"{last.partition('--policy')[0]} --json").records
    assert reached["settings"] == gmp["settings"]
