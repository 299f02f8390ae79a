"""The other runtimes: what each needs, and how its program in experiments/bench/peers is built."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from gmplab_analysis.bench.names import SIX
from gmplab_analysis.errors import BadInputError, LabError

from ..host.installation import cache_folder
from .cases import CASES, FORK_JOIN, HTTP

SOURCES = Path(__file__).resolve().parents[3] / "experiments" / "bench" / "peers"

# The first with virtual threads.
_OLDEST_JDK = 21
_JAVA_OPTIONS = (
    # Timing.java calls C, which in JDK 21 is a preview.
    "--enable-preview",
    "--enable-native-access=ALL-UNNAMED",
    # The collector that is made for throughput, and a heap that begins at its default limit.
    "-XX:+UseParallelGC",
    "-XX:InitialRAMPercentage=25",
    # Or else each virtual thread is added to a shared set, which only thread dumps read.
    "-Djdk.trackAllThreads=false",
    # A server is killed, and would leave this file behind.
    "-XX:-UsePerfData",
)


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

    def cargo(self, name: str, title: str, oldest_rust: tuple[int, ...] = ()) -> Program | None:
        """`name` is also that of the runtime's crate."""
        if not shutil.which("cargo"):
            return None
        compiler = _run(name, "rustc", "--version").partition(" (")[0]
        if _version_in(compiler) < oldest_rust:
            return None
        target = self._folder / "cargo"
        _run(name, "cargo", "build", "--release", "--target-dir", target)
        locked = tomllib.loads((SOURCES / "Cargo.lock").read_text())["package"]
        version = next(package["version"] for package in locked if package["name"] == name)
        return Program(target / "release" / f"{name}-peer", f"{title} {version}, {compiler}")

    def java(self, name: str) -> Program | None:
        """The program is a script, since a peer is started with no arguments."""
        if (jdk := _find_jdk(name)) is None:
            return None
        javac, release = jdk
        sources = sorted((SOURCES / name).glob("*.java"))
        classes, path = self._folder / f"{name}-classes", self._folder / name
        _run(name, javac, "--enable-preview", f"--release={release}", "-d", classes, *sources)
        java = javac.with_name("java")
        version = _run(name, java, "--full-version").splitlines()[-1]
        # A resumed sweep sees only the script, so that has to change whenever the program does.
        digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
        command = shlex.join([str(java), *_JAVA_OPTIONS, "-cp", str(classes), "Peer"])
        path.write_text(f"#!/bin/sh\n# {version}, sources {digest}\nexec {command}\n")
        path.chmod(0o755)
        return Program(path, version)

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
    "tokio": Peer(partial(PeerBuilder.cargo, title="Tokio"), "cargo on the PATH"),
    "may": Peer(
        partial(PeerBuilder.cargo, title="may", oldest_rust=(1, 95)),
        "cargo on the PATH, with Rust 1.95 or newer",
    ),
    "java": Peer(PeerBuilder.java, f"JDK {_OLDEST_JDK} or newer, in JAVA_HOME or on the PATH"),
    "boost-fiber": Peer(
        PeerBuilder.cmake, "the library Boost.Fiber (libboost-fiber-dev)", (*SIX, HTTP)
    ),
    "onetbb": Peer(PeerBuilder.cmake, "the library oneTBB (libtbb-dev)", FORK_JOIN),
    "rayon": Peer(
        partial(PeerBuilder.cargo, title="Rayon", oldest_rust=(1, 80)),
        "cargo on the PATH, with Rust 1.80 or newer",
        FORK_JOIN,
    ),
    THREADS: Peer(PeerBuilder.cmake, "a C++ compiler", (*SIX, HTTP)),
}


def _find_jdk(folder: str) -> tuple[Path, int] | None:
    """The compiler and the release of the first JDK with virtual threads: JAVA_HOME's or PATH's."""
    home = os.environ.get("JAVA_HOME")
    for found in (home and shutil.which(Path(home, "bin", "javac")), shutil.which("javac")):
        if found:
            # The PATH may have a link to it, beside a `java` of another JDK.
            javac = Path(found).resolve()
            # The JVM first names any options that it has taken from the environment.
            version = _version_in(_run(folder, javac, "-version").rpartition("javac ")[2])
            if version >= (_OLDEST_JDK,):
                return javac, version[0]
    return None


def _version_in(text: str) -> tuple[int, ...]:
    found = re.search(r"\d+(\.\d+)*", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def _toolchain() -> dict[str, str]:
    """The variables that select the compiler which ./lab fetched for the runners, if it did."""
    conda = cache_folder() / "conda"
    if not (conda / "lab-stamp").exists():
        return {}
    path = f"{conda / 'bin'}{os.pathsep}{os.environ['PATH']}"
    prefixes = os.pathsep.join(filter(None, [str(conda), os.environ.get("CMAKE_PREFIX_PATH")]))
    return {"PATH": path, "CXX": str(conda / "bin" / "g++"), "CMAKE_PREFIX_PATH": prefixes}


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
