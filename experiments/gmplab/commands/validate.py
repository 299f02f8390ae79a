import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from .options import AsJson


def validate(
    out: Annotated[Path, Option(metavar="DIR", help="Where the figure goes.")] = Path(
        "results/validate"
    ),
    as_json: AsJson = False,
) -> None:
    """Compare the simulator with real many-core machines."""
    from gmplab_analysis.output.files import Outputs

    from ..validate.criteria import judge
    from ..validate.curves import simulate
    from ..validate.figure import FILES, write_figure
    from ..validate.published import EXPERIMENTS
    from ..validate.report import as_object, print_report

    outputs = Outputs(out, "validate")
    outputs.require_free(FILES)
    curves = simulate(EXPERIMENTS)
    criteria = judge(curves)
    figure = write_figure(curves, outputs)
    if as_json:
        print(json.dumps(as_object(curves, criteria) | {"figure": str(figure)}))
    else:
        print_report(curves, criteria)
        print(f"Figure, with a PDF, an SVG and a CSV beside it: {figure}")
    raise typer.Exit(0 if all(criterion.met for criterion in criteria) else 1)
