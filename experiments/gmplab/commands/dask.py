from typing import Annotated

from typer import Argument

from gmplab_analysis.errors import BadInputError


def dask(
    command: Annotated[str, Argument(metavar="COMMAND", help="scheduler, worker or --version.")],
    arguments: Annotated[
        list[str] | None,
        Argument(metavar="[ARGUMENT]...", help="Dask's own; see `dask COMMAND --help`."),
    ] = None,
) -> None:
    """Start a cluster's scheduler or worker, for you alone."""
    try:
        from ..sweep.servers import run_dask
    except ModuleNotFoundError as missing:
        advice = "install it with: pip install 'gmplab[cluster]'"
        raise BadInputError(f"a cluster needs Dask ({missing}); {advice}") from None
    run_dask(command, arguments or [])
