from typing import Annotated

from typer import Option

from .options import Machine, Procs


def benchmark_split(
    machine: Machine = "native",
    procs: Procs = None,
    repeats: Annotated[int, Option(min=1, max=1000, metavar="N", help="Runs of each.")] = 9,
) -> None:
    """Measure the time split against the work requested and the CPU time used."""
    from ..calibrate.split_agreement import print_agreement

    print_agreement(machine, procs or 0, repeats)
