"""Runs a source's commands, and puts what they made into the docs of this checkout."""

import re
import shlex
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path

from gmplab_analysis.errors import LabError
from gmplab_analysis.output.terminal import note

from ..host.installation import runner_folder
from .examples import follow, requote
from .pages import TABLE, pages_of
from .sources import Source


def redraw_source(name: str, source: Source, root: Path, folder: Path) -> list[Path]:
    """Runs in `folder`, and returns the files that changed. None does if a command fails."""
    run = partial(_run, root=root, folder=folder, statuses=source.statuses)
    docs = root / "docs"
    printed = [run(command) for command in source.commands]
    texts = {docs / page: run(command) for page, command in source.whole_pages.items()}
    if source.page:
        page = (docs / source.page).read_text(encoding="utf-8")
        texts[docs / source.page] = requote(page, list(follow(page, folder, run)))

    def redrawn(table: re.Match[str]) -> str:
        if table["source"] != name:
            return table[0]
        if table["file"]:
            content = (folder / table["file"]).read_text(encoding="utf-8")
        else:
            content = _as_block(printed[-1], source.excerpt)
        return f"{table['marker']}\n{content}<!-- end -->"

    for path in pages_of(root):
        texts[path] = TABLE.sub(redrawn, texts.get(path) or path.read_text(encoding="utf-8"))
    files = {path: text.encode() for path, text in texts.items()}
    for picture, drawn in source.pictures.items():
        files[docs / "figures" / picture] = (folder / drawn).read_bytes()
    return list(_write_changed(files))


def _run(command: str, root: Path, folder: Path, statuses: Collection[int]) -> str:
    """Returns what it printed. Its progress and its errors go to the terminal."""
    note(f"$ {command}")
    program, *arguments = shlex.split(command)
    if program == "./lab":
        start = [sys.executable, "-m", "gmplab"]
    elif program == "go":
        start = [program]
    elif program.endswith(".py"):
        start = [sys.executable, str(root / program)]
    else:
        start = [str(runner_folder(program) / program)]
    ended = subprocess.run(
        [*start, *arguments], cwd=folder, stdout=subprocess.PIPE, encoding="utf-8"
    )
    if ended.returncode not in statuses or (ended.returncode and not ended.stdout):
        note(ended.stdout)
        raise LabError(f"`{command}` failed in {folder}, so nothing of it went into the docs")
    return ended.stdout


def _as_block(printed: str, excerpt: str) -> str:
    found = re.findall(excerpt, printed)
    if re.compile(excerpt).groups == 2:
        found = [f"{name:<24}{value:>12}\n" for name, value in sorted(found)]
    if not (text := "".join(found).strip()):
        raise LabError(f"nothing that the command printed matches '{excerpt}':\n{printed}")
    return "\n".join(["```text", *map(str.rstrip, text.splitlines()), "```\n"])


def _write_changed(files: Mapping[Path, bytes]) -> Iterator[Path]:
    for path, content in files.items():
        if not path.exists() or path.read_bytes() != content:
            path.write_bytes(content)
            yield path
