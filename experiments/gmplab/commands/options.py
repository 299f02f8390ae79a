"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gmplab_analysis.errors import BadInputError

Workload = Annotated[str, Argument(metavar="WORKLOAD", help="One that `list` shows.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A sweep's folder.")]
Procs = Annotated[
    int | None,
    Option(min=1, max=2**31 - 1, metavar="N", help="The number of Ps. Default: one for each CPU."),
]
Machine = Annotated[
    str,
    Option(
        metavar="M",
        help="native, or one to simulate: a built-in name, a machine file, an hwloc XML file"
        " or an hwloc synthetic string.",
    ),
]
Seed = Annotated[int, Option(min=0, max=2**62, metavar="S", help="Of all that is random.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A policy or a parameter. Can be repeated."),
]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where the results go.")]
Retry = Annotated[bool, Option("--retry", help="Repeat the runs that failed.")]
Quick = Annotated[
    bool, Option("--quick", help="Use fewer and shorter runs, which show only the shape.")
]
Sensitivity = Annotated[
    bool,
    Option("--sensitivity", help="Also halve and double each group of the machine's costs."),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Jobs = Annotated[
    int | None,
    Option(min=1, max=4096, metavar="N", help="Simulated runs at once. Default: one for each CPU."),
]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE.cpp", help="A policy or workload to add. Can be repeated."),
]


def parse_settings(assignments: list[str] | None) -> dict[str, str]:
    settings: dict[str, str] = {}
    for assignment in assignments or []:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise BadInputError(
                f"--set takes KEY=VALUE, as in steal.amount=one, not '{assignment}'"
            )
        if settings.setdefault(key, value) != value:
            raise BadInputError(f"--set gives {key} twice: '{settings[key]}' and '{value}'")
    return settings
