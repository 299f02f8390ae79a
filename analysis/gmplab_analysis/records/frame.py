"""Records as a pandas frame."""

from collections.abc import Iterable

import pandas as pd

from ..values import Json
from .export import columns, flatten


def to_frame(records: Iterable[Json]) -> pd.DataFrame:
    rows = [flatten(record) for record in records]
    return pd.DataFrame(rows, columns=columns(rows))
