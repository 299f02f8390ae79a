#!/usr/bin/env python3
"""Fails if a C++ file includes a header against the layers, or folders include each other.

import-linter does the same for Python, from the contracts in pyproject.toml.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath

PUBLIC = "runtime/include"
# From the top down. A folder may include its own headers and those of any later row.
RUNTIME_LAYERS = (
    ("gc", "net", "region", "sync", "workload"),
    ("lifecycle",),
    ("diagnostics",),
    ("scheduler",),
    ("policy",),
    ("stats",),
    ("stacks", "trace"),
    ("platform",),
    ("context", "settings"),
)
# What each folder may include besides its own headers and the public ones.
MAY_INCLUDE: dict[str, tuple[str, ...]] = {
    PUBLIC: (),
    **{
        f"runtime/{name}": tuple(f"runtime/{n}" for row in RUNTIME_LAYERS[at + 1 :] for n in row)
        for at, names in enumerate(RUNTIME_LAYERS)
        for name in names
    },
    "policies": (),
    "workloads": (),
    "experiments/programs": ("workloads",),
    "experiments/bench/peers": ("workloads",),
    # Microbenchmarks time the runtime's own parts.
    "experiments/bench/micro": ("runtime",),
}
# The folders that the build puts on some target's include path.
SEARCHED = (PUBLIC, "runtime", "workloads", "experiments/programs", "experiments/bench")


def includes(root: Path) -> Iterator[tuple[PurePosixPath, PurePosixPath]]:
    """Each source file of the product, with each of the project's headers that it includes."""
    for top in ("runtime", "policies", "workloads", "experiments"):
        for file in sorted((root / top).rglob("*.[ch]pp")):
            text = file.read_text(encoding="utf-8")
            for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', text, re.MULTILINE):
                places = [file.parent, root / top, *(root / folder for folder in SEARCHED)]
                found = [(place / name).resolve() for place in places if (place / name).is_file()]
                if found:
                    yield (
                        PurePosixPath(file.relative_to(root)),
                        PurePosixPath(found[0].relative_to(root)),
                    )


def faults(root: Path) -> Iterator[str]:
    folders: dict[str, set[str]] = {}
    for file, header in includes(root):
        layer = next((name for name in MAY_INCLUDE if file.is_relative_to(name)), None)
        if layer is None:
            yield f"{file} is in no layer"
        elif not any(map(header.is_relative_to, (layer, PUBLIC, *MAY_INCLUDE[layer]))):
            yield f"{file} must not include {header}"
        # The public headers count as one folder, since programs name them by their paths.
        if file.parent != header.parent and not header.is_relative_to(PUBLIC):
            folders.setdefault(str(file.parent), set()).add(str(header.parent))
    try:
        TopologicalSorter(folders).prepare()
    except CycleError as circle:
        yield "these folders include each other: " + " -> ".join(reversed(circle.args[1]))


if __name__ == "__main__":
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1]).resolve()
    sys.exit("\n".join(dict.fromkeys(faults(root))) or None)
