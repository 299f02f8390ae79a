"""The text of the two studies. `http` has its own, as each of its series runs under one client."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gmplab_analysis.bench.names import SMALLER

from ..study.toml_file import toml_value
from .cases import CASES, HTTP, workload_of
from .peers import PEERS, THREADS, Program

# The first line of each, by which a folder is known to be bench's own.
HEADER = "# Written by `bench`, which replaces it.\n"
QUICK_TITLE = " at the quick size"


@dataclass(frozen=True)
class Choice:
    presets: Sequence[str]
    peers: Sequence[str]
    cases: Sequence[str]
    procs: Sequence[int]
    repeats: int
    quick: bool


def series(choice: Choice, peers: Mapping[str, Program]) -> list[str]:
    """The first is the baseline: Go, or else the first preset."""
    return sorted([*choice.presets, *peers], key=lambda name: name != "go")


def tasks_study(choice: Choice, peers: Mapping[str, Program]) -> str:
    """A size that only threads run is a case of its own, so each record has its true settings."""
    names = series(choice, peers)
    cases, exclusions = [], []
    for case in (case for case in choice.cases if case != HTTP):
        sizes: dict[int, list[str]] = {}
        for name in names:
            if name not in peers or case in PEERS[name].cases:
                size = CASES[case].size(quick=choice.quick, threads=name == THREADS)
                sizes.setdefault(size, []).append(name)
        for size, members in sizes.items():
            label = case if size == CASES[case].size(quick=choice.quick) else case + SMALLER
            cases.append(_case(label, case, size))
            if left_out := [name for name in names if name not in members]:
                exclusions.append({"case": label, "policy": left_out})
    commands = {name: [program.path] for name, program in peers.items()}
    return _study(choice, peers, {"case": cases, "policy": names}, commands, exclusions)


def http_study(choice: Choice, peers: Mapping[str, Program], client: Path, runner: Path) -> str:
    peers = {name: program for name, program in peers.items() if HTTP in PEERS[name].cases}
    servers: dict[str, list[Path | str]] = {name: [runner, name] for name in choice.presets}
    servers |= {name: [program.path] for name, program in peers.items()}
    axes = {
        "case": [_case(HTTP, HTTP, CASES[HTTP].size(quick=choice.quick))],
        # A command cannot have a preset's name.
        "policy": [{"name": name, "policy": f"{name} server"} for name in series(choice, peers)],
    }
    commands = {f"{name} server": [client, *server] for name, server in servers.items()}
    return _study(choice, peers, axes, commands, [])


def _case(label: str, case: str, size: int) -> dict[str, object]:
    parameters = {**CASES[case].others, CASES[case].parameter: size}
    settings = {f"workload.{name}": value for name, value in parameters.items()}
    return {"name": label, "workload": workload_of(case), **settings}


def _study(
    choice: Choice,
    peers: Mapping[str, Program],
    axes: Mapping[str, object],
    commands: Mapping[str, Sequence[Path | str]],
    exclusions: Sequence[Mapping[str, object]],
) -> str:
    keys = {
        "title": "gmplab and its peers" + QUICK_TITLE * choice.quick,
        "description": " ".join(f"{name}: {each.version}." for name, each in peers.items()),
        "repeats": choice.repeats,
        # FIFO order keeps gigabytes of stacks live, and a small host must survive that.
        "memory": f"{os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') // 2**21}MiB",
        "series": "policy",
        "axes": {"procs": choice.procs, **axes},
        "commands": {name: {"run": run} for name, run in commands.items()},
        "exclude": exclusions,
    }
    return HEADER + "".join(f"{key} = {toml_value(value)}\n" for key, value in keys.items())
