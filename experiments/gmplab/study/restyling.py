"""Lets `plot` follow a study file that has changed only in how its results are shown."""

import tomllib
from dataclasses import replace
from pathlib import Path

from gmplab_analysis.design.axes import Design
from gmplab_analysis.design.figure_specs import FiguresAndTables
from gmplab_analysis.design.source import Source
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.terminal import note
from gmplab_analysis.records.results import Results

from .file import parse_study
from .toml_file import parse_toml, read_source

_PRESENTATION = {"title", "description", *FiguresAndTables.model_fields}


def restyled(results: Results, path: Path | None = None) -> Results:
    """With the figures, tables and looks of the file at `path`, or else of the one that was swept.

    The study in the store stays in force if that file is gone, or now describes other runs.
    """
    stored = results.study
    if path is None and not (stored.source.text and Path(stored.source.name).is_file()):
        return results
    source = read_source(path or Path(stored.source.name), "study")
    if source.text == stored.source.text:
        return results
    if changed := _other_changes(stored, source):
        message = f"{source.name} differs from the study that was swept in: {', '.join(changed)}"
        if path:
            raise BadInputError(f"{message}. Sweep it first")
        note(f"warning: {message}. The study is drawn as it was swept; sweep it again to go on.")
        return results
    steps = stored.ablation.steps if stored.ablation else None
    return replace(results, study=parse_study(source, quick=stored.quick, steps=steps))


def _other_changes(stored: Design, source: Source) -> list[str]:
    """The top-level keys that have changed, and that may bear on what runs."""
    before, now = tomllib.loads(stored.source.text), parse_toml(source)
    keys = (before.keys() | now.keys()) - _PRESENTATION
    # As text, since the order of the axes matters, and so does 1 against 1.0.
    return sorted(key for key in keys if repr(before.get(key)) != repr(now.get(key)))
