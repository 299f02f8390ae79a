"""The kinds of figure, by the names that a study gives them."""

from ...design.figure_specs import Kind
from ..drawing.panel import Panel
from .ablation import AblationBars
from .bars import Bars
from .cdf import Cdf
from .heatmap import Heatmap
from .lines import Lines
from .pareto import Pareto
from .ratios import Ratios
from .scaling import Scaling
from .search import SearchRuns
from .split import TimeSplit

KINDS: dict[Kind, type[Panel]] = {
    "lines": Lines,
    "scaling": Scaling,
    "bars": Bars,
    "ratios": Ratios,
    "cdf": Cdf,
    "heatmap": Heatmap,
    "pareto": Pareto,
    "split": TimeSplit,
    "ablation": AblationBars,
    "search": SearchRuns,
}
