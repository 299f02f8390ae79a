"""Gathers a study with every file that it names, so that it runs from another folder.

A file below the study's folder keeps its place. Any other is moved below it, and the study is then
written anew with that name.
"""

import os
import shutil
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.values import Json

from ..plugins.source import Plugin
from ..runners.client import plugin_label
from ..study.model import Study
from ..study.toml_file import toml_document
from .manifest import stays_inside


@dataclass
class Bundle:
    study_file: str
    # Each file by its path from the study's folder: where it is now, or else its content.
    files: dict[str, Path | bytes] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    host_programs: list[str] = field(default_factory=list)

    def add(self, name: str, file: Path | bytes) -> None:
        if self.files.setdefault(os.path.normpath(name), file) != file:
            raise BadInputError(f"two of the study's files would be {name} in the artifact")


def input_digests(points: Iterable[Json]) -> dict[str, str]:
    """The hash of each file that these resolved points use, by its name in the study."""
    digests = {}
    for point in points:
        if point.get("machine_digest"):
            digests[point["machine"]] = point["machine_digest"]
        for key, digest in point.get("file_digests", {}).items():
            if key in point["settings"]:
                digests[point["settings"][key]] = digest
        digests |= point.get("command_digests", {})
    return digests


def gather(
    study: Study, points: Sequence[Json], plugins: Sequence[Plugin], folders: Sequence[Path]
) -> Bundle:
    """The study's own folder is taken to be the first of `folders` that has all of its inputs."""
    bundle = Bundle(f"{Path(study.source.name).stem}.toml")
    written = tomllib.loads(study.source.text)
    programs = {next(iter(point["command_digests"])) for point in points if "command" in point}
    machines = {point["machine"] for point in points if point.get("machine_digest")}
    on_the_path = sorted(filter(_is_on_the_path, programs))
    bundle.host_programs = sorted({Path(name).name for name in on_the_path})
    bundle.renamed = {name: Path(name).name for name in on_the_path if "/" in name}

    names = [name for name in input_digests(points) if name not in on_the_path]
    home = _folder_with(names, folders)
    for name in names:
        if not stays_inside(name):
            bundle.renamed[name] = f"outside/{len(bundle.renamed) + 1}/{Path(name).name}"
        add = _add_machine_file if name in machines else Bundle.add
        add(bundle, bundle.renamed.get(name, name), home / name)
    for name in bundle.renamed.keys() - set(_texts_in(written)):
        raise BadInputError(
            f"{name} is outside the study's folder, and a command makes its name from a"
            " placeholder. Move the file below that folder, and sweep again"
        )

    portable = with_new_names(written, bundle.renamed)
    if plugins:
        portable["plugins"] = _add_plugins(bundle, written["plugins"], plugins)
    text = study.source.text if portable == written else toml_document(portable)
    bundle.add(bundle.study_file, text.encode())
    return bundle


def with_new_names(value: Any, renamed: Mapping[str, str]) -> Any:
    """A file's name is replaced wherever it stands, since on an axis it is a label too."""
    if isinstance(value, Mapping):
        return {renamed.get(key, key): with_new_names(it, renamed) for key, it in value.items()}
    if isinstance(value, list):
        return [with_new_names(each, renamed) for each in value]
    return renamed.get(value, value) if isinstance(value, str) else value


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def _is_on_the_path(program: str) -> bool:
    """Such as `go` or /usr/bin/python3, which belong to the host and not to the study."""
    if "/" not in program:
        return True
    return Path(program).is_absolute() and shutil.which(Path(program).name) == program


def _folder_with(names: Sequence[str], folders: Sequence[Path]) -> Path:
    missing = {at: [name for name in names if not (at / name).is_file()] for at in folders}
    best = min(folders, key=lambda folder: len(missing[folder]))
    if missing[best]:
        raise BadInputError(
            f"cannot find {best / missing[best][0]}, which the runs used. If the study has moved,"
            " name its folder with --inputs"
        )
    return best


def _add_machine_file(bundle: Bundle, name: str, path: Path) -> None:
    """With the XML file that it may name as its topology."""
    machine: Json = {}
    if path.suffix.lower() == ".toml":
        try:
            machine = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise BadInputError(
                f"{path} is not as it was when the runs were made: {error}"
            ) from None
    topology = str(machine.get("topology", ""))
    if not _names_a_file(topology):
        bundle.add(name, path)
    elif stays_inside(topology):
        bundle.add(name, path)
        bundle.add(str(Path(name).parent / topology), path.parent / topology)
    else:
        beside = f"{path.stem}-{Path(topology).name}"
        bundle.add(name, toml_document(machine | {"topology": beside}).encode())
        bundle.add(str(Path(name).parent / beside), path.parent / topology)


def _names_a_file(topology: str) -> bool:
    """As the simulator tells a file from a synthetic string, such as "numa:2 pu:8" or "2 8"."""
    is_synthetic = ":" in topology or not topology.strip("0123456789 ")
    return topology.lower().endswith(".xml") or not is_synthetic


def _add_plugins(bundle: Bundle, written: Sequence[str], plugins: Sequence[Plugin]) -> list[str]:
    """Adds each as the store has it, whatever has become of its file. Returns their names."""
    roots = [_root_of(name, plugin) for name, plugin in zip(written, plugins, strict=False)]
    in_place = len(written) == len(plugins) and None not in roots
    names = []
    for plugin, own_root in zip(plugins, roots, strict=True):
        root = own_root if in_place and own_root else Path("plugins", plugin_label(plugin))
        for name, content in plugin.files.items():
            bundle.add(str(root / name), content)
        names.append(str(root / plugin.main))
    return list(written) if in_place else names


def _root_of(written: str, plugin: Plugin) -> Path | None:
    """The folder that the plugin's files are relative to. None if it is outside the study's."""
    parts, own = Path(written).parts, Path(plugin.main).parts
    is_inside = stays_inside(written) and parts[-len(own) :] == own
    return Path(*parts[: -len(own)]) if is_inside else None
