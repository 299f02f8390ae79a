"""The two ways in which a command ends early, each with one message and no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class LabError(Exception):
    """The input was fine, but the work could not be done."""

    exit_status = 1


class BadInputError(LabError):
    """The user has to change something."""

    exit_status = 2


def unknown(what: str, name: object, known: Iterable[object]) -> str:
    """The message for a name that is not one of `known`."""
    names = [str(each) for each in known]
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'? " if nearest else ""
    return f"unknown {what} '{name}'; {hint}allowed: {', '.join(names) or 'none here'}"
