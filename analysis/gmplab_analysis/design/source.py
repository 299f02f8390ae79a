"""The text of a TOML file, so that a message about one of its keys can name the line."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from ..errors import BadInputError
from .toml_lines import KeyPath, line_of


class Section(BaseModel):
    """A TOML table, or the whole file, whose keys are known."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


@dataclass(frozen=True)
class Source:
    """A study's text, for messages that name a line. A study made by a command has none."""

    name: str = ""
    text: str = ""

    @contextmanager
    def blaming(self, path: KeyPath) -> Iterator[None]:
        """Puts the line of `path` in front of any bad input that is found meanwhile."""
        try:
            yield
        except BadInputError as error:
            raise self.error(path, str(error)) from None

    def error(self, path: KeyPath, message: str) -> BadInputError:
        line = line_of(self.text, path)
        place = f"{self.name}:{line}" if line else self.name
        return BadInputError(f"{place}: {message}" if place else message)


Entry = tuple[str, KeyPath, Any]


def flatten(
    table: Mapping[str, Any], path: KeyPath, *, keep: Callable[[Any], bool] = lambda _: False
) -> Iterator[Entry]:
    """Makes `workload.n = 1`, which TOML reads as a table, the same as `"workload.n" = 1`.

    A table that `keep` accepts is a value.
    """
    for key, value in table.items():
        if isinstance(value, dict) and value and not keep(value):
            for inner, place, leaf in flatten(value, (*path, key), keep=keep):
                yield f"{key}.{inner}", place, leaf
        else:
            yield key, (*path, key), value
