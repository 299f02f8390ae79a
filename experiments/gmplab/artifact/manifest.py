"""The layout of an artifact, and artifact.json, which says what it holds and where it is from."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ValidationError

from gmplab_analysis.errors import BadInputError

FILE_NAME = "artifact.json"
# The study with its plugins and inputs, and the store with what is drawn from it. If there are
# several sweeps, each has a subfolder in both.
STUDY = "study"
RESULTS = "results"
# The folder of a matplotlib style file, if the figures have one.
STYLE = "style"


def stays_inside(name: str) -> bool:
    """Whether a path can lead nowhere but into the folder that it is relative to."""
    return not Path(name).is_absolute() and ".." not in Path(name).parts


def _require_inside(name: str) -> str:
    if not stays_inside(name):
        raise ValueError("it leads out of the artifact")
    return name


# An artifact comes from someone else, and has no say over files outside it.
_Inside = Annotated[str, AfterValidator(_require_inside)]


class Software(BaseModel):
    """The gmplab that packed an artifact, or the one that reviews it."""

    version: str
    commit: str | None
    # The files in which the clone differs from that commit.
    uncommitted: list[str]
    matplotlib: str

    def __str__(self) -> str:
        commit = f"commit {self.commit}" if self.commit else "commit unknown"
        dirty = ", DIRTY: with changes that were not committed" if self.uncommitted else ""
        return f"gmplab {self.version}, {commit}{dirty}"


class PackedSweep(BaseModel):
    # Empty, unless the artifact has several.
    subfolder: _Inside
    study_file: _Inside
    quick: bool
    # For each file that the study named outside its own folder, the name that it has now.
    renamed: dict[str, str]
    # What outside commands start from the PATH. These are not packed.
    host_programs: list[str]


class Manifest(BaseModel):
    format: Literal[1] = 1
    software: Software
    # Reasons why repeated runs may differ.
    doubts: list[str]
    # That of the figures: a built-in name, or a file in the artifact.
    style: _Inside | None
    sweeps: list[PackedSweep]
    # The SHA-256 of every other file, by its path from the artifact's folder.
    files: dict[_Inside, str]

    def changed_files(self, folder: Path) -> list[str]:
        """Those that are missing from the unpacked artifact, or not as they were packed."""
        return [
            name
            for name, digest in self.files.items()
            if not (folder / name).is_file() or sha256_of(folder / name) != digest
        ]


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE_NAME
    if not path.is_file():
        advice = f"unpack it first: tar -xf {folder}" if folder.is_file() else f"no {FILE_NAME}"
        raise BadInputError(f"{folder} is not the folder of an artifact; {advice}")
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise BadInputError(
            f"{path} is damaged, or from a newer gmplab ({where}: {first['msg']})"
        ) from None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
