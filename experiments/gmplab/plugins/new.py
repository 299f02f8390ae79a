"""`new`: a plugin to start from, out of the folder `templates`."""

import re
from pathlib import Path

from gmplab_analysis.errors import BadInputError, unknown
from gmplab_analysis.output.files import create

from ..host.installation import NATIVE, command_name
from .programs import registered

_TEMPLATES = Path(__file__).with_name("templates")

# For each template of a policy, a workload on which its decisions show.
_SHOWN_BY = {
    "queue": "pipeline",
    "steal": "pipeline",
    "spin": "requests",
    "handoff": "syscalls",
    "preempt": "hog --measure lateness_p99_ns",
    "placement": "stencil",
    "acting": "tenants --machine graviton3 --procs 4 --measure short_latency_p99_ns",
}
KINDS = (*_SHOWN_BY, "workload")


def write_new(kind: str, name: str) -> Path:
    """Writes NAME.cpp in the current folder. A policy comes with a preset of the same name."""
    if kind not in KINDS:
        raise BadInputError(unknown("kind", kind, KINDS))
    stem = name.removesuffix(".cpp")
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", stem):
        raise BadInputError(
            f"'{name}' cannot be a name: use a small letter, then up to 39 small letters, digits,"
            " '-' or '_'"
        )
    _require_free(kind, stem)
    text = (_TEMPLATES / f"{kind}.cpp.in").read_text(encoding="utf-8").replace("@NAME@", stem)
    path = Path(f"{stem}.cpp")
    create(path, text)
    return path


def _require_free(kind: str, name: str) -> None:
    taken = registered(NATIVE)
    if kind == "workload":
        rivals = {"workload": "workload"}
    else:
        key = "queue" if kind == "acting" else kind
        rivals = {key: f"{key} policy", "policy": "preset"}
    for key, what in rivals.items():
        if (key, name) in taken:
            raise BadInputError(f"there is a {what} named '{name}' already; choose another name")


def next_steps(kind: str, path: Path) -> list[str]:
    name = path.stem
    if kind == "workload":
        steps = [f"run {name}", f"compare {name}"]
    else:
        steps = [f"check --policy {name}", f"compare {_SHOWN_BY[kind]} --policy gmp,{name}"]
    return [f"{command_name()} {step} --plugin {path}" for step in steps]
