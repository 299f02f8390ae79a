from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gmplab_analysis.errors import BadInputError


def calibrate(
    file: Annotated[Path, Argument(metavar="[FILE]", help="The machine file.")] = Path(
        "results/host.toml"
    ),
    check: Annotated[
        bool, Option("--check", help="Compare the file's predictions with native runs.")
    ] = False,
    speed: Annotated[
        bool, Option("--speed", help="Measure how fast this host runs the simulator.")
    ] = False,
    repeats: Annotated[int, Option(min=1, max=1000, metavar="N", help="Of each measurement.")] = 15,
) -> None:
    """Measure this host's costs, and write a machine file that simulates it."""
    if check and speed:
        raise BadInputError("give either --check or --speed")
    if speed:
        from ..calibrate.simulator_speed import measure_speed

        measure_speed(repeats)
    elif check:
        from ..calibrate.model_agreement import check_calibration

        raise typer.Exit(0 if check_calibration(file, repeats) else 1)
    else:
        from ..calibrate.machine_file import calibrate_host

        calibrate_host(file, repeats)
