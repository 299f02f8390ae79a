"""The docs of a checkout, and the markers around their generated tables."""

import re
from pathlib import Path

from gmplab_analysis.errors import BadInputError

from ..host.installation import checkout_root

# A marker names the table's source and, unless the table is printed output, its file.
TABLE = re.compile(
    r"^(?P<marker><!-- redraw (?P<source>\S+)(?: (?P<file>\S+))? -->)\n"
    r"(?P<content>.*?)^<!-- end -->$",
    re.MULTILINE | re.DOTALL,
)


def checkout() -> Path:
    if not (root := checkout_root()):
        raise BadInputError("the docs and the headers are in a checkout: use ./lab there")
    return root


def pages_of(root: Path) -> list[Path]:
    return [root / "README.md", *sorted((root / "docs").rglob("*.md"))]
