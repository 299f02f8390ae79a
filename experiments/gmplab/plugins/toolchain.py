"""Compiles a file with the build's own flags, and links a program again with it.

cmake/programs.cmake lays out the kit. The result is the program that the build would have made
with that file in policies/, so a plugin costs nothing that a built-in policy does not.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from gmplab_analysis.errors import LabError, explain

from .cache import digest_of

# Rows of `nm --format=sysv`.
_MERGEABLE = r"^(?!_ZT[IS])([^\s|]+) *\|\w+\| *(?:[WVu] *\||n *\|.*\|\.group)"
_STANDARD_FUNCTION = r"^(_ZN?K?St[^\s|]+) *\|\w+\| *(?:W *\||n *\|.*\|\.group)"


class RejectedError(Exception):
    """The compiler or the linker failed. The message is what it printed."""


class Toolchain:
    """The compiler, flags and libraries that built `program`, as recorded in the kit beside it."""

    def __init__(self, program: Path) -> None:
        self.program = program
        self._folder = program.parent / "kit"
        recipe = _read_recipe(self._folder / f"{program.name}.recipe")
        self._compiler = _choose_compiler(*recipe["compiler"], *recipe["version"])
        self._compile_flags = [f"-D{name}" for name in recipe["definitions"]] + recipe["compile"]
        self._link_flags = recipe["link"]
        self._whole = [self._folder / name for name in recipe["whole"]]
        self._runtime = self._folder.joinpath(*recipe["runtime"])
        self._dependencies = [self._folder / name for name in recipe["dependencies"]]

    def compile_digest(self) -> str:
        """A hash of everything that an object file depends on, except for its source."""
        headers = sorted((self._folder / "include" / "gmplab").rglob("*.hpp"))
        return digest_of(
            [
                _version(self._compiler),
                *self._compile_flags,
                *(str(header.relative_to(self._folder)) for header in headers),
                *(file.read_bytes() for file in [*headers, self._runtime]),
            ]
        )

    def link_digest(self) -> str:
        """A hash of everything that a program depends on, except for the plugins' sources."""
        files = [self.program, *self._whole, *self._dependencies]
        return digest_of(
            [self.compile_digest(), *self._link_flags, *(file.read_bytes() for file in files)]
        )

    def compile(self, source: Path, root: Path, output: Path) -> str:
        """Returns the warnings. The object file names its sources relative to `root`."""
        include = self._folder / "include"
        return self._drive(
            *self._compile_flags,
            "-Werror=return-type",
            f"-I{include}",
            f"-fmacro-prefix-map={include}/=runtime/include/",
            f"-fmacro-prefix-map={root}/=",
            *("-x", "c++", "-c", source, "-o", output),
        )

    def isolate(self, object_file: Path, tag: str) -> None:
        """Keeps the object's inline functions, classes and variables to itself.

        A linker silently keeps one of the definitions that share a name. An edited copy of a
        built-in policy's header, or of another plugin, would then run the original's code.
        What the runtime defines stays shared, as the core recognises a default hook by its
        address. So do the identities of types, through which plugins cooperate. Functions of the
        standard library do not, since the runtime's copy may be one that is not metered.
        """
        own = self._mergeable_symbols(object_file) - self._mergeable_symbols(self._runtime)
        own |= self._symbols(object_file, _STANDARD_FUNCTION)
        if not own:
            return  # objcopy refuses an empty list.
        renames = object_file.with_suffix(".renames")
        renames.write_text("".join(f"{name} {name}.{tag}\n" for name in own))
        self._inspect("objcopy", f"--redefine-syms={renames}", object_file)
        renames.unlink()

    def link(self, objects: Sequence[Path], output: Path) -> None:
        self._drive(
            *self._link_flags,
            "-Wl,--whole-archive",
            *self._whole,
            "-Wl,--no-whole-archive",
            # Once before the plugins too, so that they cannot change which copy of a template the
            # rest of the program gets. A simulated machine meters some copies and not others.
            self._runtime,
            *objects,
            self._runtime,
            *self._dependencies,
            *self._shared_libraries(),
            *("-pthread", "-o", output),
        )

    def _mergeable_symbols(self, file: Path) -> set[str]:
        """Its weak and unique symbols and the names of their groups, without those of types."""
        return self._symbols(file, _MERGEABLE)

    def _symbols(self, file: Path, row: str) -> set[str]:
        table = self._inspect("nm", "--defined-only", "--format=sysv", file)
        return set(re.findall(row, table, re.MULTILINE))

    def _shared_libraries(self) -> list[str]:
        """Flags to link the program's shared libraries by file name, so without -dev packages."""
        headers = self._inspect("objdump", "--private-headers", self.program)
        own_path = re.findall(r"^ +R(?:UN)?PATH +(.+)", headers, re.MULTILINE)
        folders = ":".join([os.environ.get("LD_LIBRARY_PATH", ""), *own_path]).split(":")
        return [
            *(f"-L{folder}" for folder in folders if folder),
            *(f"-Wl,-rpath,{path.strip(':')}" for path in own_path if path.strip(":")),
            *(f"-l:{name}" for name in re.findall(r"^ +NEEDED +(\S+)", headers, re.MULTILINE)),
        ]

    def _drive(self, *arguments: str | Path) -> str:
        done = _run(self._compiler, *arguments)
        if done.returncode != 0:
            raise RejectedError(done.stderr.rstrip())
        return done.stderr.rstrip()

    def _inspect(self, tool: str, *arguments: str | Path) -> str:
        """Runs one of the compiler's own binary utilities."""
        path = _run(self._compiler, f"-print-prog-name={tool}").stdout.strip()
        done = _run(path, *arguments)
        if done.returncode != 0:
            raise LabError(done.stderr.rstrip())
        return done.stdout


def _read_recipe(path: Path) -> dict[str, list[str]]:
    if not path.is_file():
        raise LabError(f"plugins need {path}: the folder kit belongs beside the programs")
    lines = (line.partition("=") for line in path.read_text(encoding="utf-8").splitlines())
    return {key: [item for item in items.split(";") if item] for key, _, items in lines}


@cache
def _choose_compiler(original: str, version: str) -> str:
    """The compiler that built gmplab, wherever this host has it; failing that, the user's."""
    names = (original, os.environ.get("CXX", ""), Path(original).name, "c++", "g++", "clang++")
    found = [path for name in names if (path := shutil.which(name))]
    if not found:
        raise LabError("a plugin needs a C++ compiler: install g++, or name one in CXX")
    for path in found:
        if version in re.findall(r"\d+(?:\.\d+)+", _version(path)):
            return path
    chosen = shutil.which(os.environ.get("CXX", "")) or found[0]
    print(
        f"warning: gmplab was built by version {version} of {Path(original).name}, and plugins are"
        f" compiled by {_version(chosen).splitlines()[0]}. That can shift native timings.",
        file=sys.stderr,
    )
    return chosen


@cache
def _version(compiler: str) -> str:
    return _run(compiler, "--version").stdout


def _run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise LabError(f"cannot start {command[0]} for a plugin: {explain(error)}") from None
