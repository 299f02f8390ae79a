"""Which gmplab this is: its version, its commit, and whether it differs from that commit."""

import json
import os
import subprocess
import tomllib
from importlib import metadata
from pathlib import Path

from ..host.installation import checkout_root
from .manifest import Software

# A new file here becomes part of gmplab. Elsewhere in a clone it is the user's plugin or study.
_SOURCE_FOLDERS = (
    "analysis",
    "cmake",
    "experiments/gmplab",
    "experiments/programs",
    "policies",
    "runtime",
    "workloads",
)


def this_software() -> Software:
    """It names no remote repository, whose address can hold a password."""
    root = checkout_root()
    return software_of_clone(root) if root else _software_of_package()


def software_of_clone(root: Path) -> Software:
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    commit, uncommitted = None, []
    # An unpacked source archive has no .git, and git would answer for a repository around it.
    if (root / ".git").exists():
        try:
            edited = _git(root, "diff", "--name-only", "HEAD", "--")
            new = _git(root, "ls-files", "--others", "--exclude-standard", *_SOURCE_FOLDERS)
            (commit,), uncommitted = _git(root, "rev-parse", "HEAD"), sorted([*edited, *new])
        except (OSError, subprocess.CalledProcessError):
            pass  # Without a git that works here, the commit stays unknown.
    return _software(project["version"], commit, uncommitted)


def _software_of_package() -> Software:
    try:
        package = metadata.distribution("gmplab")
    except metadata.PackageNotFoundError:
        return _software("of unknown version", None, [])
    # Pip notes the commit of a package that it installs from a git URL.
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    return _software(package.version, origin.get("vcs_info", {}).get("commit_id"), [])


def _software(version: str, commit: str | None, uncommitted: list[str]) -> Software:
    matplotlib = metadata.version("matplotlib")
    return Software(version=version, commit=commit, uncommitted=uncommitted, matplotlib=matplotlib)


def _git(root: Path, *arguments: str) -> list[str]:
    # In a git hook, variables such as GIT_DIR name the hook's repository.
    environment = {name: text for name, text in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(
        ["git", *arguments], cwd=root, env=environment, capture_output=True, check=True
    )
    return done.stdout.decode(errors="replace").splitlines()
