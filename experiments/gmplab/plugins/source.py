"""A plugin's source: a user's C++ file and the headers of its own that it includes."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gmplab_analysis.errors import BadInputError

from .cache import digest_of

_SUFFIXES = (".cpp", ".cc", ".cxx")
_MOST_BYTES = 16 << 20
_INCLUDE = re.compile(rb'#\s*include\s*"([^"\r\n]+)"|__has_include\s*\(\s*"([^"\r\n]+)"')


@dataclass(frozen=True)
class Plugin:
    """A copy of a plugin's files, taken when it was read. Later edits do not change it."""

    # A hash of `files`. It stays the same if the plugin is moved to another folder.
    digest: str
    # The file and its own headers, by their paths from `origin`. The file is first.
    files: Mapping[str, bytes] = field(compare=False, repr=False)
    origin: Path = field(compare=False)

    @property
    def name(self) -> str:
        return Path(self.main).name

    @property
    def sources(self) -> dict[str, str]:
        return {name: text.decode("utf-8-sig", "replace") for name, text in self.files.items()}

    def write(self, folder: Path) -> Path:
        """Copies the files into `folder`, and returns the path that `read_plugin` takes."""
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder / self.main

    @property
    def main(self) -> str:
        """The path of the plugin's own file among `files`."""
        return next(iter(self.files))


def read_plugin(path: str | Path) -> Plugin:
    """The file, with each header that it names in quotes and that is found from its folder."""
    path = Path(path)
    if not path.is_file():
        raise BadInputError(f"plugin {path}: {'not a file' if path.exists() else 'no such file'}")
    if path.suffix.lower() not in _SUFFIXES:
        raise BadInputError(f"plugin {path}: a plugin is a C++ source file, such as mine.cpp")
    contents, folders = _gather(path)
    root = os.path.commonpath(folders)
    files = {os.path.relpath(place, root): content for place, content in contents.items()}
    digest = digest_of(part for pair in files.items() for part in pair)
    return Plugin(digest, files, Path(root if path.is_absolute() else os.path.relpath(root)))


def _gather(main: Path) -> tuple[dict[str, bytes], set[str]]:
    """Each file's content by its absolute path, and the folders that the includes go through."""
    contents: dict[str, bytes] = {}
    folders: set[str] = set()
    pending = [main]
    while pending:
        path = pending.pop()
        folders.update(_absolute(main.parent / up) for up in path.relative_to(main.parent).parents)
        if _absolute(path) in contents:
            continue
        if path.stat().st_size + sum(map(len, contents.values())) > _MOST_BYTES:
            raise BadInputError(f"plugin {main}: more than {_MOST_BYTES >> 20} MiB of source")
        content = contents[_absolute(path)] = _read_text(path)
        for quoted, probed in _INCLUDE.findall(content):
            header = Path(os.fsdecode(quoted or probed))
            if header.is_absolute():
                raise BadInputError(f"{path} includes {header}; name it relative to that file")
            if (path.parent / header).is_file():
                pending.append(path.parent / header)
    return contents, folders


def _absolute(path: Path) -> str:
    """Symbolic links are not followed, because the compiler resolves an include from the link."""
    return os.path.normpath(path.absolute())


def _read_text(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise BadInputError(f"plugin {path}: {error.strerror}") from None
    if b"\0" in content:
        raise BadInputError(f"plugin {path}: not UTF-8 text; if it is UTF-16, save it as UTF-8")
    return content
