"""Builds and caches the programs that have plugins linked in, and asks what each plugin adds."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from gmplab_analysis.errors import BadInputError, LabError, explain

from ..host.installation import cache_folder, runner_folder
from .cache import Cache, digest_of
from .source import Plugin
from .toolchain import RejectedError, Toolchain

Offers = frozenset[tuple[str, str]]

_START_SECONDS = 60

# Keeps the cache from evicting a program that this process may yet start.
_until_exit = ExitStack()
_held: dict[tuple[Cache, str], Path] = {}


def program_folder(names: Iterable[str], plugins: Iterable[Plugin] = ()) -> Path:
    """A folder that holds the named programs with these plugins in them, until the process ends."""
    names = sorted(set(names))
    plugins = sorted(set(plugins), key=lambda plugin: (plugin.name, plugin.digest))
    plain = runner_folder(*names)
    if not plugins:
        return plain
    kits = [Toolchain(plain / name) for name in names]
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


def _link_programs(
    kits: list[Toolchain], plugins: Sequence[Plugin], cache: Cache, folder: Path
) -> None:
    with ExitStack() as objects, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:

        def compiled(kit: Toolchain, plugin: Plugin) -> Path:
            build = kit.compile_digest()
            key = digest_of(["object", build, plugin.digest])
            return objects.enter_context(cache.entry(key, partial(_compile, kit, build, plugin)))

        def link(kit: Toolchain) -> None:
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


def _compile(kit: Toolchain, build: str, plugin: Plugin, folder: Path) -> None:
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
