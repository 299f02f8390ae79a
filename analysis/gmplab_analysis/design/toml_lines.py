"""Finds the line on which a TOML document defines a key. tomllib keeps no positions."""

import re
import tomllib
from bisect import bisect_left
from typing import Any

KeyPath = tuple[str | int, ...]

_MAY_START_STATEMENT = re.compile(r"""\s*(\[|[\w"'][^=]*=)""")


def line_of(text: str, path: KeyPath) -> int | None:
    """The first line of the statement that defines `path`, or as much of it as exists.

    That is the statement with which a growing prefix of the document first contains the key.
    """
    while path and not _contains(tomllib.loads(text), path):
        path = path[:-1]
    if not path:
        return None
    lines = text.split("\n")
    starts = [place for place, line in enumerate(lines) if _MAY_START_STATEMENT.match(line)]
    ends = [*starts[1:], len(lines)]

    def defined_by(statement: int) -> bool:
        for end in ends[statement:]:
            try:
                return _contains(tomllib.loads("\n".join(lines[:end]) + "\n"), path)
            except tomllib.TOMLDecodeError:
                continue  # The cut fell inside an array or a string.
        return True

    return starts[bisect_left(range(len(starts)), True, key=defined_by)] + 1


def _contains(document: Any, path: KeyPath) -> bool:
    try:
        for key in path:
            document = document[key]
    except (LookupError, TypeError):
        return False
    return True
