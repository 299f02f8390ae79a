"""Draws an artifact's figures and tables, in the same way for its author and for a reviewer."""

from pathlib import Path

from gmplab_analysis.report.plot import plot

from ..store.reading import read_results
from .manifest import RESULTS, STYLE


def draw(artifact: Path, out: Path, style: str | None, *, stores: Path | None = None) -> None:
    """Draws the sweeps in `stores`, by default the artifact's own, into the folder `out`.

    No run is flagged as another build's, since that would depend on who draws.
    """
    chosen = artifact / style if style and Path(style).parent == Path(STYLE) else style
    plot(out, read_results(stores or artifact / RESULTS, brief=True), {}, chosen)
