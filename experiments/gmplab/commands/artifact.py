from pathlib import Path
from typing import Annotated

from typer import Option

from gmplab_analysis.output.terminal import note
from gmplab_analysis.units import show

from .options import Folder


def artifact(
    folder: Folder,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE.tar.gz", help="The archive. Default: DIR's name and -artifact.tar.gz."
        ),
    ] = None,
    style: Annotated[
        str | None, Option(metavar="NAME|FILE", help="That of the figures, as for `plot`.")
    ] = None,
    study: Annotated[
        Path | None,
        Option(metavar="FILE", help="The study to take figures from. Default: the one swept."),
    ] = None,
    inputs: Annotated[
        Path | None, Option(metavar="DIR", help="The study's folder, if it has moved.")
    ] = None,
) -> None:
    """Pack a sweep for reviewers, with a script that checks it."""
    from ..artifact.manifest import STUDY
    from ..artifact.packing import SUFFIX, Whereabouts, pack

    archive = out or Path(f"{folder.resolve().name}-artifact{SUFFIX}")
    packed = pack(folder, archive, Whereabouts(study, inputs), style)
    size = show("_bytes", archive.stat().st_size)
    print(f"{archive}: {size}, {packed.runs:,} runs. Packed by {packed.manifest.software}")
    print("Besides the results, it holds these files of yours:")
    for name in packed.manifest.files:
        if name.startswith(f"{STUDY}/") or name == packed.manifest.style:
            print(f"  {name}")
    for doubt in packed.manifest.doubts:
        note(f"warning: {doubt}")
