#!/usr/bin/env python3
"""Runs clang-tidy on the named C++ files, or on all of them. Needs a configured `build`.

Most of clang-tidy's time goes to parsing headers, so a folder's sources are first checked as one
text. If that finds nothing, they pass. Otherwise each is checked alone and only that counts, so
two files that use one private name cost time and never fail.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from multiprocessing.pool import ThreadPool
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The first version that does not search the system's headers, which makes it five times as fast.
CLANG_TIDY = "clang-tidy-22"
QUIET = (
    "-Wno-pragma-once-outside-header",  # A header that is checked alone.
    "-Wno-deprecated-declarations",  # GCC 12's stable_sort.
    "-Wno-c2y-extensions",  # Google Benchmark's macros.
    "-Wno-unknown-warning-option",  # The flags are GCC's.
)
# The peers of `bench` are a project of their own, so no flags of this build find their headers.
PEER_INCLUDES = (f"-idirafter{ROOT}/experiments/bench", f"-idirafter{ROOT}/workloads")

Flags = tuple[str, ...]


def compile_flags() -> dict[Path, Flags]:
    """Of a source that is compiled for both platforms, those of the first."""
    flags: dict[Path, Flags] = {}
    for entry in json.loads((ROOT / "build" / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        wanted = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if word.startswith(("-D", "-I", "-isystem", "-std", "-W")) or before == "-isystem"
        ]
        flags.setdefault(Path(entry["file"]), tuple(wanted))
    return flags


def batches(files: list[Path]) -> list[tuple[list[Path], Flags]]:
    """Sources of one folder and one set of flags, the largest batch first."""
    known = compile_flags()
    grouped: dict[tuple[Path, Flags], list[Path]] = {}
    for file in files:
        # A file that the build does not compile, such as a header, borrows its neighbour's flags.
        nearest = max(known, key=lambda other: len(os.path.commonpath([file, other])))
        grouped.setdefault((file.parent, known[nearest]), []).append(file)
    found = [(group, flags) for (_, flags), group in grouped.items()]
    return sorted(found, key=lambda batch: -len(batch[0]))


def findings(file: Path, flags: Flags) -> str:
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    command = [CLANG_TIDY, *options, str(file), "--", *flags, *PEER_INCLUDES, *QUIET]
    done = subprocess.run(command, capture_output=True, text=True)
    return (done.stdout or f"{file}: {done.stderr}") if done.returncode else ""


def clean_together(files: list[Path], flags: Flags) -> bool:
    # Every policy and workload gives its registration the same name.
    texts = [
        re.sub(r"(Register<.+?> \w+)\(", rf"\1_{place}(", file.read_text())
        for place, file in enumerate(files)
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        print(*texts, sep="\n", file=joined, flush=True)
        return not findings(Path(joined.name), (*flags, f"-iquote{files[0].parent}"))


def check(batch: tuple[list[Path], Flags]) -> bool:
    files, flags = batch
    if len(files) > 1:
        if clean_together(files, flags):
            return True
        print(f"{files[0].parent}: checking {len(files)} files one by one", flush=True)
    found = "".join(dict.fromkeys(findings(file, flags) for file in files))
    print(found, end="", flush=True)
    return not found


def main(names: list[str]) -> int:
    tracked = subprocess.check_output(["git", "ls-files", "*.cpp"], cwd=ROOT, text=True)
    files = [Path(name).resolve() for name in names] or [ROOT / n for n in tracked.splitlines()]
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", len(os.sched_getaffinity(0))))
    with ThreadPool(jobs) as pool:
        return 0 if all(pool.map(check, batches(files), chunksize=1)) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
