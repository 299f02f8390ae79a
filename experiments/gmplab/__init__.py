"""gmplab: compare schedulers on real and simulated cores. See docs/guides/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gmplab_analysis.errors import BadInputError, LabError

    from .api.measuring import compare, run, sweep
    from .api.reading import figure, load, results
    from .api.record import Record
    from .api.sweep_results import Results

__all__ = [
    "BadInputError",
    "LabError",
    "Record",
    "Results",
    "compare",
    "figure",
    "load",
    "results",
    "run",
    "sweep",
]

# Each name's module is imported at its first use, since most of them bring pandas or pydantic,
# and every command imports this file.
_MODULES = {
    **dict.fromkeys(("BadInputError", "LabError"), "gmplab_analysis.errors"),
    **dict.fromkeys(("compare", "run", "sweep"), "gmplab.api.measuring"),
    **dict.fromkeys(("figure", "load", "results"), "gmplab.api.reading"),
    "Record": "gmplab.api.record",
    "Results": "gmplab.api.sweep_results",
}

# The function `sweep` shares its name with a subpackage. Python binds that name to the subpackage
# when it is first imported, and never again, so that is done here and undone.
import_module("gmplab.sweep")
globals().pop("sweep", None)

if not TYPE_CHECKING:  # A type checker would otherwise accept any misspelt name.

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'gmplab' has no attribute '{name}'")
        return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
