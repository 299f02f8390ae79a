"""The command line: the list of commands, and the one place where an error becomes a message."""

import os
import sys
from importlib import import_module
from itertools import chain
from typing import Any

import typer
from typer.core import TyperGroup

from gmplab_analysis.errors import LabError, message_for

from .host.installation import command_name

# The sections of the help. Each command is a module of `commands`, and a function in it.
_SECTIONS = {
    "Start": ("demo", "run", "compare", "import_"),
    "Write and test a scheduler": ("new", "check", "tune"),
    "Run a study": ("doctor", "sweep", "dask", "plot", "export"),
    "Publish a study": ("artifact", "review"),
    "Reference": ("list_", "reference"),
    "Check the replay of Go traces": ("validate_traces", "benchmark_import"),
    "Findings": ("reproduce", "bench", "like_go"),
    "Internals": (
        "calibrate",
        "validate",
        "benchmark_split",
        "benchmark_sweep",
        "benchmark_scale",
        "redraw",
        "test",
    ),
}

_PASSES_OPTIONS_ON = {"ignore_unknown_options": True, "allow_interspersed_args": False}


def _as_typed(module: str) -> str:
    return module.rstrip("_").replace("_", "-")


class _SectionedHelp(TyperGroup):
    """Typer groups commands only in its rich help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        room = formatter.width - width - 6
        for title, modules in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.commands[name].get_short_help_str(room))
                        for name in map(_as_typed, modules)
                    ]
                )


app = typer.Typer(
    cls=_SectionedHelp,
    help="Compare schedulers on real and simulated cores.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name in chain(*_SECTIONS.values()):
    _function = getattr(import_module(f"gmplab.commands.{_name}"), _name)
    _settings = _PASSES_OPTIONS_ON if _name == "dask" else None
    app.command(_as_typed(_name), context_settings=_settings)(_function)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # NumPy's OpenBLAS would start a thread for each CPU, which nothing here needs, and would
    # interrupt the command if `ulimit -u` refused one. Unlike os.environ, this does not reach runs.
    os.putenv("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name=command_name())
    except Exception as error:
        if (message := message_for(error)) is None:
            raise
        print(f"error: {message}", file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, LabError) else 1)
