"""Where the runners and the shipped studies are: in a checkout, or in an installed package."""

import os
import subprocess
from pathlib import Path

from gmplab_analysis.errors import BadInputError, LabError, unknown

_PACKAGE = Path(__file__).parents[1]


def checkout_root() -> Path | None:
    """The clone that this code is in, or None if it is an installed package."""
    root = _PACKAGE.parents[1]
    return root if _PACKAGE.parent.name == "experiments" and (root / "lab").is_file() else None


def _lab_script() -> Path | None:
    """The `./lab` that builds the runners: the one that started this process, or else the clone's.

    A notebook or a script imports gmplab without going through `./lab`.
    """
    if script := os.environ.get("GMPLAB_LAB"):
        return Path(script)
    root = None if os.environ.get("GMPLAB_RUNNERS") else checkout_root()
    return root / "lab" if root else None


def command_name() -> str:
    """The name by which the user calls gmplab, for the commands that messages suggest."""
    return "./lab" if _lab_script() else "gmplab"


def runner_folder(*names: str) -> Path:
    """The folder that holds these runners. A checkout brings them up to date first."""
    if chosen := os.environ.get("GMPLAB_RUNNERS"):
        return Path(chosen).absolute()
    script = _lab_script()
    if not script:
        return _PACKAGE / "libexec" / "gmplab"
    built = subprocess.run([script, "build", *names], stdout=subprocess.PIPE, text=True)
    if built.returncode != 0:
        raise LabError("the build failed; the reason is above")
    return Path(built.stdout.rstrip("\n")) / "bin"


def built_runner_folder(name: str) -> Path:
    """Where the runner was last built, if it has been. This builds nothing."""
    if os.environ.get("GMPLAB_RUNNERS") or not (script := _lab_script()):
        return runner_folder(name)
    usual, conda = (script.parent / each / "bin" for each in ("build", "build/conda"))
    built = [folder for folder in (usual, conda) if (folder / name).exists()]
    return max(built, key=lambda folder: (folder / name).stat().st_mtime, default=usual)


def cache_folder() -> Path:
    """The folder for files that can be made again, such as compiled plugins."""
    if chosen := os.environ.get("GMPLAB_CACHE_DIR"):
        return Path(chosen).absolute()
    if script := _lab_script():
        return script.parent / ".cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "gmplab"


def shipped_studies() -> dict[str, Path]:
    installed = _PACKAGE / "studies"
    folder = installed if installed.is_dir() else _PACKAGE.parent / "studies"
    paths = [*sorted(folder.glob("*.toml")), *sorted(folder.glob("sensitivity/*.toml"))]
    return {path.stem: path for path in paths}


def find_study(file: Path) -> Path:
    """The file itself, or else the shipped study of that name."""
    path = file if file.is_file() else shipped_studies().get(str(file), file)
    if not path.exists() and path.name == path.stem == str(file):
        raise BadInputError(unknown("study", file, shipped_studies()))
    return path


def trace_reader_sources() -> Path:
    installed = _PACKAGE / "go-trace"
    return installed if installed.is_dir() else _PACKAGE.parent / "programs" / "go-trace"


NATIVE = "gmplab-native"
SIMULATED = "gmplab-sim"
