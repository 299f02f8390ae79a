"""The series that a study defines itself: presets on top of a base, and outside commands."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field

from gmplab_analysis.design.source import Section, Source, flatten
from gmplab_analysis.design.toml_lines import KeyPath

from .model import FIELDS, Command, Preset
from .toml_file import validate
from .values import read_values


class _Command(Section):
    run: Annotated[list[str], Field(min_length=1)]
    files: list[str] = Field(default_factory=list)


def read_presets(source: Source, tables: Mapping[str, Any]) -> dict[str, Preset]:
    """A preset whose base is an earlier one of the study's starts from that one's settings."""
    presets: dict[str, Preset] = {}
    for name, path, table in _named(source, "presets", tables):
        settings = read_values(source, flatten(table, path))
        if "base" not in settings:
            raise source.error(path, f'the preset {name} needs a base, as in: base = "gmp"')
        for key in settings.keys() & FIELDS:
            raise source.error(settings[key].path, f"a preset holds settings, and {key} is not one")
        base = settings.pop("base")
        inherited = presets.get(str(base.value), Preset(base))
        presets[name] = Preset(inherited.base, {**inherited.settings, **settings})
    return presets


def read_commands(source: Source, tables: Mapping[str, Any]) -> dict[str, Command]:
    commands = {}
    for name, path, table in _named(source, "commands", tables):
        if isinstance(table.get("run"), str):
            example = '["./server", "--threads", "{procs}"]'
            raise source.error((*path, "run"), f"run is a list of arguments, such as {example}")
        written = validate(source, _Command, table, path)
        if any("\0" in text for text in written.run + written.files):
            raise source.error(path, "a command cannot hold a null character")
        commands[name] = Command(written.run, written.files)
    return commands


def _named(
    source: Source, section: str, tables: Mapping[str, Any]
) -> Iterator[tuple[str, KeyPath, Mapping[str, Any]]]:
    for name, table in tables.items():
        if not name or not isinstance(table, dict):
            message = f"each of the {section} is a table that starts with [{section}.NAME]"
            raise source.error((section, name), message)
        yield name, (section, name), table
