"""The command line: the list of commands, and the one place where an error becomes a message."""

import os
import sys
from importlib import import_module

import typer

from .checkout import command_name
from .errors import LabError, message_for

# In the order of the help. Each is a module of `commands`, and a function in it.
_COMMANDS = (
    "demo",
    "list_",
    "reference",
    "new",
    "run",
    "compare",
    "check",
    "bench",
    "like_go",
    "sweep",
    "dask",
    "tune",
    "reproduce",
    "plot",
    "export",
    "doctor",
    "calibrate",
    "benchmark_split",
    "benchmark_sweep",
    "test",
)

_PASSES_OPTIONS_ON = {"ignore_unknown_options": True, "allow_interspersed_args": False}

app = typer.Typer(
    help="Compare schedulers on real and simulated cores.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name in _COMMANDS:
    _function = getattr(import_module(f"gmplab.commands.{_name}"), _name)
    _settings = _PASSES_OPTIONS_ON if _name == "dask" else None
    app.command(_name.rstrip("_").replace("_", "-"), context_settings=_settings)(_function)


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
