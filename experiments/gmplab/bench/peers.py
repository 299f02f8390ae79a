"""The other runtimes: what each needs, and how its program in experiments/bench/peers is built."""

import os
import shutil
import subprocess
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gmplab_analysis.bench.names import SIX
from gmplab_analysis.errors import BadInputError, LabError

from ..host.installation import cache_folder
from .cases import CASES, FORK_JOIN, HTTP

SOURCES = Path(__file__).resolve().parents[3] / "experiments" / "bench" / "peers"


@dataclass(frozen=True)
class Program:
    path: Path
    # The versions of the runtime and of its compiler.
    version: str


class PeerBuilder:
    """Builds the peers' programs. Each method returns None if its toolchain is missing."""

    def __init__(self) -> None:
        if not SOURCES.is_dir():
            raise BadInputError("bench builds its peers from source; run ./lab bench in a checkout")
        self._folder = cache_folder() / "peers"

    def go(self, name: str) -> Program | None:
        if not shutil.which("go"):
            return None
        # Go must not fetch another version of itself, nor stamp the program with the commit.
        local, path = {"GOTOOLCHAIN": "local"}, self._folder / name
        _run(name, "go", "build", "-buildvcs=false", "-o", path, ".", env=local)
        return Program(path, _run(name, "go", "env", "GOVERSION", env=local))

    def cargo(self, name: str) -> Program | None:
        if not shutil.which("cargo"):
            return None
        target = self._folder / "cargo"
        _run(name, "cargo", "build", "--release", "--target-dir", target)
        locked = tomllib.loads((SOURCES / name / "Cargo.lock").read_text())["package"]
        version = next(package["version"] for package in locked if package["name"] == name)
        compiler = _run(name, "rustc", "--version").partition(" (")[0]
        return Program(target / "release" / "peer", f"Tokio {version}, {compiler}")

    def cmake(self, name: str) -> Program | None:
        if name not in self._configured:
            return None
        build = self._folder / "cmake"
        _run(name, "cmake", "--build", build, "--target", name, env=_toolchain())
        return Program(build / "bin" / name, self._configured[name])

    @cached_property
    def _configured(self) -> dict[str, str]:
        """Configured each time, so that a library that has since been installed is found."""
        build = self._folder / "cmake"
        _run(".", "cmake", "-S", SOURCES, "-B", build, "-G", "Ninja", env=_toolchain())
        lines = (build / "found.txt").read_text().splitlines()
        return {name: version for name, _, version in (line.partition(" ") for line in lines)}


@dataclass(frozen=True)
class Peer:
    build: Callable[[PeerBuilder, str], Program | None]
    needs: str
    cases: Collection[str] = tuple(CASES)


THREADS = "threads"
PEERS = {
    "go": Peer(PeerBuilder.go, "go on the PATH"),
    "tokio": Peer(PeerBuilder.cargo, "cargo on the PATH"),
    "boost-fiber": Peer(
        PeerBuilder.cmake, "the library Boost.Fiber (libboost-fiber-dev)", (*SIX, HTTP)
    ),
    "onetbb": Peer(PeerBuilder.cmake, "the library oneTBB (libtbb-dev)", FORK_JOIN),
    THREADS: Peer(PeerBuilder.cmake, "a C++ compiler", (*SIX, HTTP)),
}


def _toolchain() -> dict[str, str]:
    """The variables that select the compiler which ./lab fetched for the runners, if it did."""
    conda = cache_folder() / "conda"
    if not (conda / "lab-stamp").exists():
        return {}
    path = f"{conda / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, "CXX": str(conda / "bin" / "g++"), "CMAKE_PREFIX_PATH": str(conda)}


def _run(folder: str, *command: str | Path, env: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(
        command,
        cwd=SOURCES / folder,
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != 0:
        raise LabError(
            f"{command[0]} failed in {SOURCES / folder}; --peers can leave a peer out\n"
            + done.stdout[-3000:].rstrip()
        )
    return done.stdout.strip()
