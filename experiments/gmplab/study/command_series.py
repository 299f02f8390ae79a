"""Runs a study's [commands]: other programs that are measured in the place of a preset."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gmplab_analysis.errors import BadInputError, unknown
from gmplab_analysis.values import Json, show_label

from ..host.processes import Limits, NoAnswerError, crash, last_line, run_process
from ..host.turns import HAS_TURN
from ..runners.client import Runners, empty_record, failure_record
from .model import Command

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([\w.]+)\}")

_Number = int | Annotated[float, Field(allow_inf_nan=False)]
_Count = Annotated[int, Field(ge=0, lt=2**63)]


class _Printed(BaseModel):
    """The record that a command prints. Other keys are ignored, so a runner's record will do."""

    model_config = ConfigDict(strict=True)

    status: Literal["ok", "wrong_answer", "deadlock", "stall", "error"] = "ok"
    error: str | None = None
    metrics: dict[str, _Number]
    result: dict[str, _Number] = {}
    counters: dict[str, _Number] = {}
    histograms: dict[str, list[Annotated[list[_Count], Field(min_length=3, max_length=3)]]] = {}
    flags: list[str] = []
    environment: dict[str, Any] = {}


def resolve_command(command: Command, point: Json, folder: Path) -> Json:
    """`point` is the same workload under a preset. The scheduler's settings do not carry over."""
    if point["simulated"]:
        raise BadInputError("a command runs only natively; leave this point out with [[exclude]]")
    named = {match[1] for text in command.arguments for match in _PLACEHOLDER.finditer(text)}
    values = _values(point, seed=0)
    for name in sorted(filter(None, named - values.keys())):
        usual = [key for key in values if key not in point["settings"] or key.startswith("work")]
        raise BadInputError(unknown("placeholder", name, usual))
    settings = {
        key: value
        for key, value in point["settings"].items()
        if key.startswith("workload.") or key in named
    }
    program, *arguments = _filled(command.arguments, values)
    if not _find_program(program, folder):
        raise BadInputError(f"cannot run {program}: there is no such executable file")
    inputs = [*command.files, *(text for text in arguments if _is_file(folder / text))]
    return point | {
        "settings": settings,
        "command": list(command.arguments),
        "command_digests": _digests(program, inputs, folder),
    }


def run_command(resolved: Json, seed: int, runners: Runners, limits: Limits) -> Json:
    command = _filled(resolved["command"], _values(resolved, seed))
    digests = _digests(command[0], list(resolved["command_digests"])[1:], runners.folder)
    record = empty_record(resolved | {"command_digests": digests}, seed)
    asked = {key: record[key] for key in ("workload", "procs", "seed", "settings")}
    try:
        return record | _printed(command, json.dumps(asked), runners, limits)
    except NoAnswerError as failure:
        return failure_record(resolved, seed, failure)


def _printed(command: list[str], text: str, runners: Runners, limits: Limits) -> Json:
    ended = run_process(command, text, runners.folder, limits, runners.tuning | {HAS_TURN: "1"})
    if not ended.stdout.strip():
        raise crash(ended, "no output")
    try:
        printed = _Printed.model_validate_json(last_line(ended))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"][:2])) or "its last line"
        raise crash(ended, f"no valid record ({where}: {first['msg']})") from None
    if ended.returncode != 0 and printed.status == "ok":
        raise crash(ended, "a record that says ok")
    return printed.model_dump(exclude_none=True)


def _values(point: Json, seed: int) -> Json:
    return {
        "workload": point["workload"],
        "procs": point["procs"],
        "seed": seed,
        **point["settings"],
    }


def _filled(arguments: Iterable[str], values: Json) -> list[str]:
    def fill(match: re.Match[str]) -> str:
        return show_label(values[match[1]]) if match[1] else match[0][0]

    return [_PLACEHOLDER.sub(fill, text) for text in arguments]


def _find_program(program: str, folder: Path) -> str | None:
    return shutil.which(str(folder / program) if "/" in program else program)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False  # An argument can be too long for a name.


def _digests(program: str, inputs: Iterable[str], folder: Path) -> dict[str, str]:
    """A hash of the program, followed by one for each input file."""
    paths = {program: Path(_find_program(program, folder) or program)}
    paths |= {name: folder / name for name in inputs if name != program}
    try:
        versions = {name: path.stat() for name, path in paths.items()}
        return {
            name: _digest(paths[name], v.st_ctime_ns, v.st_size) for name, v in versions.items()
        }
    except OSError as error:
        raise BadInputError(f"cannot read {error.filename}: {error.strerror}") from None


@cache
def _digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
