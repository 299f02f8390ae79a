"""A figure that keeps the style that it was made in."""

from typing import Any

from matplotlib.figure import Figure

from .style import applied, in_force


class StyledFigure(Figure):
    """A user who saves it gets embedded TrueType fonts, whatever their matplotlibrc says."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._style = in_force()

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with applied(self._style):
            super().savefig(*arguments, **options)
