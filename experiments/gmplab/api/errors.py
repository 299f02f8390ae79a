"""Where an error leaves the API, as `cli.main` is where one leaves a command."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from gmplab_analysis.errors import BadInputError, LabError, message_for

P = ParamSpec("P")
R = TypeVar("R")


def with_plain_errors(function: Callable[P, R]) -> Callable[P, R]:
    """Raises what a command would print as BadInputError or LabError, by the command's exit status.

    The traceback then leaves out gmplab's own frames. A bug keeps its exception and its traceback.
    """

    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> R:
        try:
            return function(*arguments, **options)
        except Exception as error:
            if (message := message_for(error)) is None:
                raise
            plain = (BadInputError if isinstance(error, BadInputError) else LabError)(message)
            for remark in getattr(error, "__notes__", ()):
                plain.add_note(remark)
        raise plain

    return call
