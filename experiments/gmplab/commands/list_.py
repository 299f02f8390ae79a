import json
from typing import Annotated

from typer import Argument

from ..plugins.source import read_plugin
from ..runners.client import Runners
from .options import AsJson, Plugins


def list_(
    topic: Annotated[str | None, Argument(metavar="[TOPIC]", help="A section or a name.")] = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Show the workloads, presets, policies and more."""
    from ..runners.listing import catalogue, print_catalogue, select

    chosen = select(catalogue(Runners(plugins=map(read_plugin, plugins or []))), topic)
    if as_json:
        print(json.dumps(chosen))
    else:
        print_catalogue(chosen, detailed=topic is not None)
