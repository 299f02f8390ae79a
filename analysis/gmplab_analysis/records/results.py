"""What a sweep has measured so far, arranged by point. Analysis starts here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from ..design.axes import Design
from ..values import Json, Value


@dataclass(frozen=True)
class Cell:
    """A point of the study with its runs, of which there may be none yet.

    A native baseline can have run a seed more than once, each time in another block.
    """

    axes: Mapping[str, Value]
    resolved: Json
    # In a search, this has one record for each seed: the probe that holds the answer.
    records: list[Json] = field(default_factory=list)
    # How many seeds it has yet to run.
    pending: int = 0
    # Every run of a search, by the value that it tried, in ascending order.
    probes: Sequence["Cell"] = ()

    @cached_property
    def ok(self) -> list[Json]:
        return [record for record in self.records if record["status"] == "ok"]

    @cached_property
    def failures(self) -> list[Json]:
        return [record for record in self.records if record["status"] != "ok"]


class PluginText(Protocol):
    """What the report shows of a plugin."""

    @property
    def name(self) -> str: ...

    @property
    def sources(self) -> Mapping[str, str]:
        """The text of each file by its path. The plugin's own file comes before its headers."""


@dataclass(frozen=True)
class Results:
    study: Design
    cells: list[Cell]
    # The subfolder's name, when a folder holds several sweeps.
    name: str = ""
    # Runs that only an earlier version of the study asked for, or that a retry has replaced.
    unplanned: list[Json] = field(default_factory=list)
    plugins: Sequence[PluginText] = ()

    @property
    def records(self) -> list[Json]:
        return [record for cell in self.cells for record in cell.records]

    @property
    def runs(self) -> list[Json]:
        """Like `records`, but with every probe of a search and not only its answer."""
        cells = [each for cell in self.cells for each in cell.probes or [cell]]
        return [record for cell in cells for record in cell.records]
