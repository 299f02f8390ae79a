"""A tuning's presets as files: a table for studies, and a plugin for every other command."""

import json
import re
import textwrap
from collections.abc import Mapping

from gmplab_analysis.output.files import Outputs
from gmplab_analysis.values import show_label

from .studies import Preset, preset_table

FILES = ("preset.toml", "preset.cpp")


def write_presets(outputs: Outputs, presets: Mapping[str, Preset], provenance: str) -> None:
    # A control character would spoil a comment, and a backslash can make it take in the next line.
    lines = textwrap.wrap(re.sub(r"[\x00-\x1f\x7f\\]", " ", provenance), 96)
    toml, cpp = ("".join(f"{mark} {line}\n" for line in lines) for mark in ("#", "//"))
    tables = [preset_table(*each) for each in presets.items()]
    entries = [_registration(place, *each) for place, each in enumerate(presets.items(), 1)]
    plugin = [cpp, "#include <gmplab/policy/registry.hpp>\n", "namespace {\n", *entries]
    texts = ["\n".join([toml, *tables]), "\n".join([*plugin, "}  // namespace\n"])]
    for name, text in zip(FILES, texts, strict=True):
        outputs.write(name, text)


def as_options(preset: Preset) -> list[str]:
    """The options that choose this preset in `run` and `check`."""
    words = ["--policy", str(preset["base"])]
    for key, value in _changes(preset).items():
        words += ["--set", f"{key}={value}"]
    return words


def _changes(preset: Preset) -> dict[str, str]:
    return {key: show_label(value) for key, value in preset.items() if key != "base"}


def _registration(place: int, name: str, preset: Preset) -> str:
    def quoted(*texts: object) -> str:
        return ", ".join(json.dumps(text, ensure_ascii=False) for text in texts)

    changes = "".join(f"        {{{quoted(*each)}}},\n" for each in _changes(preset).items())
    return (
        f"const gmplab::policy::RegisterPreset preset_{place}(\n"
        f"    {quoted(name, str(preset['base']) + ', tuned', preset['base'])},\n"
        f"    gmplab::Overrides{{\n{changes}    }});\n"
    )
