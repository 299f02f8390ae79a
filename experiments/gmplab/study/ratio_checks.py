"""Checks that each [[ratio]] of a study names one number, and a macro that LaTeX can define."""

import re
from collections.abc import Mapping, Sequence

from gmplab_analysis.design.figure_specs import MACRO_SUFFIXES, NamedRatio
from gmplab_analysis.design.source import Source
from gmplab_analysis.errors import BadInputError, unknown
from gmplab_analysis.values import Value, show_label


def complete_ratios(
    source: Source,
    ratios: Sequence[NamedRatio],
    axes: Mapping[str, Sequence[Value]],
    usual_series: str | None,
) -> list[NamedRatio]:
    """Returns them with their series and their baselines filled in."""
    macros: set[str] = set()
    complete = []
    for place, ratio in enumerate(ratios):
        with source.blaming(("ratio", place, "name")):
            _claim_macros(ratio.name, macros)
        for key, wrong in (("y", len(ratio.y) > 1), ("title", ratio.title is not None)):
            if wrong:
                raise source.error(("ratio", place, key), "a ratio has one measure, and no title")
        with source.blaming(("ratio", place, "of")):
            series = _series_of(ratio, axes, usual_series)
            baseline = axes[series][0] if ratio.baseline is None else ratio.baseline
            if baseline not in axes[series]:
                raise BadInputError(
                    unknown(f"baseline on the axis {series}", baseline, axes[series])
                )
            if baseline == ratio.of:
                raise BadInputError(f"'{show_label(baseline)}' is the baseline; name another one")
        with source.blaming(("ratio", place, "where")):
            _require_one_place(ratio, axes, series)
        complete.append(ratio.model_copy(update={"series": series, "baseline": baseline}))
    return complete


def _claim_macros(name: str, taken: set[str]) -> None:
    if not re.fullmatch(r"[A-Za-z]{1,60}", name) or name.startswith("end"):
        raise BadInputError(
            "a ratio's name is its LaTeX macro's: use only the letters A to Z, as in TailGain,"
            " and do not begin with 'end'"
        )
    own = {name + suffix for suffix in MACRO_SUFFIXES}
    if own & taken:
        raise BadInputError(f"two ratios would define the macro {min(own & taken)}")
    taken |= own


def _series_of(ratio: NamedRatio, axes: Mapping[str, Sequence[Value]], usual: str | None) -> str:
    """The axis that the ratio names, or else the first that has its series."""
    free = [axis for axis in (usual, *axes) if axis and axis not in ratio.where]
    candidates = [ratio.series] if ratio.series else free
    for axis in candidates:
        if ratio.of in axes[axis]:
            return axis
    known = dict.fromkeys(label for axis in candidates for label in axes[axis])
    raise BadInputError(unknown("series", ratio.of, known))


def _require_one_place(ratio: NamedRatio, axes: Mapping[str, Sequence[Value]], series: str) -> None:
    if series in ratio.where:
        raise BadInputError(f"the ratio is along {series}, so 'where' cannot fix that axis")
    for axis, labels in axes.items():
        if axis != series and len(ratio.where.get(axis, labels)) > 1:
            values = ", ".join(map(show_label, labels))
            raise BadInputError(f"a ratio is one number, so 'where' must give one {axis}: {values}")
