"""gmplab: compare schedulers on real and simulated cores."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas

__all__ = ["load"]


def load(folder: str | Path, *, all_runs: bool = False) -> pandas.DataFrame:
    """The runs of the sweep in `folder`, one a row, with the columns of `gmplab export`.

    `all_runs` adds those that an earlier version of the study asked for and this one does not.
    """
    from gmplab_analysis.records.frame import to_frame

    from .store.reading import read_records

    return to_frame(read_records(Path(folder), all_runs=all_runs, brief=True))
