"""Whether the figures and tables that were drawn again are those of the artifact."""

import csv
import math
from collections.abc import Iterable
from pathlib import Path

from gmplab_analysis.output.text_table import abridge

from .findings import Finding, Outcome, first_few

_DRAWN = ("figures/*", "tables/*", "*numbers.csv", "*numbers.tex")
_TEXTS = (".tex", ".md")
# Another NumPy or C library may round the last bits of a logarithm in another way.
_ROUNDING = 1e-9


def compare_figures(packed: Path, redrawn: Path) -> Finding:
    """Numbers and texts decide. The bytes of a picture also depend on matplotlib and the fonts."""
    before, after = _drawn_files(packed), _drawn_files(redrawn)
    faults = [f"{name} was not drawn again" for name in sorted(before - after)]
    faults += [f"{name} is not in the artifact" for name in sorted(after - before)]
    unlike_pictures = []
    for name in sorted(before & after):
        old, new = packed / name, redrawn / name
        if old.read_bytes() == new.read_bytes():
            continue
        if old.suffix in _TEXTS:
            faults.append(f"{name} has another text")
        elif old.suffix != ".csv":
            unlike_pictures.append(name)
        elif difference := _first_difference(old, new):
            faults.append(f"{name}: {difference}")
    if faults:
        summary = "the figures and tables do not follow from the records as they are drawn here"
        return Finding(Outcome.DIFFER, summary, first_few(faults))
    if unlike_pictures:
        detail = (
            f"These pictures differ in their bytes, so look at both: {abridge(unlike_pictures)}"
        )
        return Finding(Outcome.AGREE, "every figure and table has the same numbers", [detail])
    summary = f"all {len(before):,} files of figures and tables are the same, byte for byte"
    return Finding(Outcome.AGREE, summary)


def _drawn_files(folder: Path) -> set[str]:
    paths = (path for pattern in _DRAWN for path in folder.glob(pattern))
    return {str(path.relative_to(folder)) for path in paths if not path.name.startswith(".")}


def _first_difference(old: Path, new: Path) -> str | None:
    before, after = _rows(old), _rows(new)
    if [*map(len, before)] != [*map(len, after)]:
        return "it has other rows or columns"
    for line, rows in enumerate(zip(before, after, strict=True), 1):
        for column, was, now in zip(before[0], *rows, strict=False):
            if was != now and not _are_close((was, now)):
                return f"line {line} has {column} {was!r} in the artifact, and {now!r} here"
    return None


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return list(csv.reader(file))


def _are_close(texts: Iterable[str]) -> bool:
    try:
        return math.isclose(*map(float, texts), rel_tol=_ROUNDING)
    except ValueError:
        return False
