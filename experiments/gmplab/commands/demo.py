from pathlib import Path
from typing import Annotated

import typer
from typer import Option


def demo(out: Annotated[Path, Option(metavar="DIR")] = Path("results/demo")) -> None:
    """Compare four schedulers, natively and simulated."""
    from ..shipped.demo import run_demo

    raise typer.Exit(0 if run_demo(out) else 1)
