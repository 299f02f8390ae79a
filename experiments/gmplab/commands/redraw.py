from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated

from typer import Argument, Option

from gmplab_analysis.output.terminal import note


def redraw(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="Some sources. By default, all that time nothing."),
    ] = None,
    native: Annotated[
        bool, Option("--native", help="Choose the sources that time this host. Keep it idle.")
    ] = False,
    out: Annotated[
        Path, Option(metavar="DIR", help="Each source runs in a new folder in this one.")
    ] = Path("results/redraw"),
) -> None:
    """Redraw the figures and tables in this checkout's docs."""
    from ..manual.pages import checkout
    from ..manual.redraw import redraw_source
    from ..manual.sources import SOURCES, choose_sources

    root, chosen = checkout(), choose_sources(names or [], native=native)
    out.mkdir(parents=True, exist_ok=True)
    for place, name in enumerate(chosen, 1):
        folder = Path(mkdtemp(prefix=f"{name}-", dir=out))
        note(f"[{place}/{len(chosen)}] {name}, in {folder}")
        for path in redraw_source(name, SOURCES[name], root, folder):
            print(path.relative_to(root), flush=True)
    note("Read `git diff`, and correct any sentence that the new numbers no longer support.")
