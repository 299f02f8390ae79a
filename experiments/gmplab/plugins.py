"""A user's C++ file, and the programs that have it linked in. docs/guides/plugins.md is the guide."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from .cache import Cache, digest_of
from .checkout import cache_folder, runner_folder
from .errors import BadInputError, LabError, explain
from .kit import Kit, RejectedError

Offers = frozenset[tuple[str, str]]

_SUFFIXES = (".cpp", ".cc", ".cxx")
_MOST_BYTES = 16 << 20
_INCLUDE = re.compile(rb'#\s*include\s*"([^"\r\n]+)"|__has_include\s*\(\s*"([^"\r\n]+)"')
_START_SECONDS = 60

# Keeps the cache from evicting a program that this process may yet start.
_until_exit = ExitStack()
_held: dict[tuple[Cache, str], Path] = {}


@dataclass(frozen=True)
class Plugin:
    """A file as it was when it was read. Later edits do not reach it."""

    # Of `files`, and so of nothing that depends on where they are.
    digest: str
    # The file and its own headers, by their paths from `origin`. The file is first.
    files: Mapping[str, bytes] = field(compare=False, repr=False)
    origin: Path = field(compare=False)

    @property
    def name(self) -> str:
        return Path(self._main).name

    @property
    def sources(self) -> dict[str, str]:
        return {name: text.decode("utf-8-sig", "replace") for name, text in self.files.items()}

    def write(self, folder: Path) -> Path:
        """Copies the files into `folder`, and returns the path that `read_plugin` takes."""
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder / self._main

    @property
    def _main(self) -> str:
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
    """Without following links, since an include starts from where a file is named."""
    return os.path.normpath(path.absolute())


def _read_text(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise BadInputError(f"plugin {path}: {error.strerror}") from None
    if b"\0" in content:
        raise BadInputError(f"plugin {path}: not UTF-8 text; if it is UTF-16, save it as UTF-8")
    return content


def program_folder(names: Iterable[str], plugins: Iterable[Plugin] = ()) -> Path:
    """A folder that holds the named programs with these plugins in them, until the process ends."""
    names = sorted(set(names))
    plugins = sorted(set(plugins), key=lambda plugin: (plugin.name, plugin.digest))
    plain = runner_folder(*names)
    if not plugins:
        return plain
    kits = [Kit(plain / name) for name in names]
    build = [kit.link_digest() for kit in kits]
    cache = Cache(cache_folder() / "plugins")

    def make(folder: Path) -> None:
        _link_programs(kits, plugins, cache, folder)
        _require_same_build(build == [kit.link_digest() for kit in kits])

    key = digest_of(["programs", *names, *build, *(plugin.digest for plugin in plugins)])
    if (cache, key) not in _held:
        try:
            _held[cache, key] = _until_exit.enter_context(cache.entry(key, make))
        except OSError as error:
            cause = explain(error, "name another folder for the cache in GMPLAB_CACHE_DIR")
            raise LabError(f"cannot build plugins in {cache.folder}: {cause}") from None
    return _held[cache, key]


def _link_programs(kits: list[Kit], plugins: Sequence[Plugin], cache: Cache, folder: Path) -> None:
    with ExitStack() as objects, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:

        def compiled(kit: Kit, plugin: Plugin) -> Path:
            build = kit.compile_digest()
            key = digest_of(["object", build, plugin.digest])
            return objects.enter_context(cache.entry(key, partial(_compile, kit, build, plugin)))

        def link(kit: Kit) -> None:
            program = folder / kit.program.name
            try:
                kit.link([each.result() / "plugin.o" for each in compiling[kit]], program)
            except RejectedError as error:
                raise BadInputError(f"cannot link {_names(plugins)}:\n{error}") from None
            _try_start(program, plugins)

        compiling = {kit: [pool.submit(compiled, kit, each) for each in plugins] for kit in kits}
        list(pool.map(link, kits))
        for each in compiling[kits[0]]:
            print((each.result() / "warnings").read_text("utf-8"), end="", file=sys.stderr)


def _compile(kit: Kit, build: str, plugin: Plugin, folder: Path) -> None:
    copy = folder / "source"

    def as_the_user_knows(output: str) -> str:
        return output.replace(f"{copy}/", "" if plugin.origin == Path() else f"{plugin.origin}/")

    try:
        warnings = kit.compile(plugin.write(copy), copy, folder / "plugin.o")
    except RejectedError as error:
        message = as_the_user_knows(str(error))
        raise BadInputError(f"{plugin.name} does not compile:\n{message}") from None
    (folder / "warnings").write_text(warnings and as_the_user_knows(warnings) + "\n", "utf-8")
    kit.isolate(folder / "plugin.o", f"plugin_{plugin.digest[:8]}")
    _require_same_build(build == kit.compile_digest())


def _require_same_build(same: bool) -> None:
    if not same:
        raise LabError("gmplab was rebuilt while a plugin was being compiled; try again")


def _try_start(program: Path, plugins: Sequence[Plugin]) -> None:
    """Plugins register before main, and a name that is taken ends the program there."""
    failure = f"{program.name} cannot start with {_names(plugins)}"
    try:
        done = subprocess.run(
            [program], stdin=subprocess.DEVNULL, capture_output=True, timeout=_START_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise BadInputError(f"{failure}: something that runs before main does not end") from None
    if done.returncode < 0:
        printed = done.stderr.decode(errors="replace").strip()
        cause = printed.rpartition("what():")[2].strip() or f"signal {-done.returncode} before main"
        raise BadInputError(f"{failure}: {cause}")


def _names(plugins: Sequence[Plugin]) -> str:
    return ", ".join(plugin.name for plugin in plugins)


def offers(plugin: Plugin, runner: str) -> Offers:
    """What the plugin registers, as ("steal", "mine"), ("policy", preset) or ("workload", name)."""
    own = registered(runner, [plugin]) - registered(runner)
    if not own:
        raise BadInputError(f"plugin {plugin.name} registers no policy, preset or workload")
    return own


def is_used(offered: Offers, point: Mapping[str, Any]) -> bool:
    """Whether a resolved point, or a record, names any of what a plugin offers."""
    chosen = {**point["settings"], "workload": point["workload"], "policy": point["policy"]}
    return any(chosen.get(key) == name for key, name in offered)


def registered(runner: str, plugins: Iterable[Plugin] = ()) -> Offers:
    """Every name that a runner knows, in the form of `offers`."""
    program = program_folder([runner], plugins) / runner
    done = subprocess.run([program], input=b'{"command": "list"}', capture_output=True)
    try:
        catalogue = json.loads(done.stdout.rstrip().rpartition(b"\n")[2])
    except ValueError:
        raise LabError(f"{runner} ended with status {done.returncode} and no catalogue") from None
    if "error" in catalogue:
        raise BadInputError(catalogue["error"])
    return frozenset(
        [("workload", entry["name"]) for entry in catalogue["workloads"]]
        + [("policy", entry["name"]) for entry in catalogue["presets"]]
        + [(entry["kind"], entry["name"]) for entry in catalogue["policies"]]
    )
