"""`artifact`: lays out what a reviewer needs in a temporary folder, checks it, and archives it."""

import gzip
import io
import shutil
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, PackageLoader, StrictUndefined

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.figures.drawing.style import STYLES
from gmplab_analysis.figures.drawing.style_file import find_style
from gmplab_analysis.measures import caveats
from gmplab_analysis.output.files import Outputs
from gmplab_analysis.records.export import export_csv
from gmplab_analysis.records.results import Results
from gmplab_analysis.values import Json

from ..store.database import FILE_NAME as STORE
from ..store.reading import read_records, read_results
from ..store.store import read_store, write_store
from ..study.file import read_study
from ..study.model import Study
from ..study.restyling import restyled
from ..sweep.engine import prepare
from .doubts import doubts_about_builds, doubts_about_commit, doubts_about_settings
from .drawing import draw
from .inputs import Bundle, gather, input_digests
from .manifest import FILE_NAME, RESULTS, STUDY, STYLE, Manifest, PackedSweep, sha256_of
from .software import this_software

SUFFIX = ".tar.gz"
_SCRIPT = "review.sh"
# The start of the year 2000. GNU tar warns of files from 1970.
_DATE_OF_EVERY_FILE = 946_684_800


@dataclass(frozen=True)
class Packed:
    manifest: Manifest
    runs: int


@dataclass(frozen=True)
class Whereabouts:
    """Where the user says that the study's file and its inputs are now."""

    study: Path | None = None
    inputs: Path | None = None


def pack(folder: Path, archive: Path, given: Whereabouts, style: str | None) -> Packed:
    """Changes nothing in `folder`."""
    name = archive.name.removesuffix(SUFFIX)
    if name in (archive.name, "", ".", ".."):
        raise BadInputError(f"the archive is named {archive}; it needs a name like paper{SUFFIX}")
    outputs = Outputs(archive.parent, "artifact")
    outputs.require_free([archive.name])
    subfolders = [results.name for results in read_results(folder, brief=True)]
    if given.study and subfolders[1:]:
        raise BadInputError(f"{folder} holds several sweeps; with --study, pack one of them")
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        packed_style = _add_style(root, style)
        doubts: list[str] = []
        sweeps = [_add_sweep(root, folder, each, given, doubts) for each in subfolders]
        # From here on everything follows from the copies, even if a sweep goes on in `folder`.
        found = read_results(root / RESULTS, brief=True)
        _require_finished(found, folder)
        draw(root, root / RESULTS, packed_style)
        export_csv(table := io.StringIO(), read_records(root / RESULTS, brief=True))
        _put(root, f"{RESULTS}/records.csv", table.getvalue().encode())

        software = this_software()
        doubts += [*doubts_about_commit(software), *doubts_about_builds(found)]
        manifest = Manifest(
            software=software, doubts=doubts, style=packed_style, sweeps=sweeps, files={}
        )
        _add_instructions(root, manifest, found)
        manifest.files = {str(path.relative_to(root)): sha256_of(path) for path in _files_in(root)}
        _put(root, FILE_NAME, manifest.model_dump_json(indent=2).encode() + b"\n")
        with outputs:
            _write_archive(root, name, outputs.draft(archive.name))
    return Packed(manifest, sum(len(results.runs) for results in found))


def _add_sweep(
    root: Path, folder: Path, subfolder: str, given: Whereabouts, doubts: list[str]
) -> PackedSweep:
    """Adds the store and the study to `root`, and to `doubts` whatever would spoil a repeat."""
    copy = root / RESULTS / subfolder
    copy.mkdir(parents=True, exist_ok=True)
    with read_store(folder / subfolder) as store:
        store.copy_to(copy / STORE)
    with write_store(copy) as store:
        swept = store.study()
        assert swept  # Reading the results has shown that there is one.
        guesses = _guess_folders(swept, folder, given)
        study = _as_plot_draws_it(swept, given.study, guesses)
        if study.source.text != swept.source.text:
            store.restyle(study.source.text)
        store.anonymise()
        points, plugins = [point.resolved for point in store.planned().values()], store.plugins()

    bundle = gather(study, points, plugins, guesses)
    home = root / STUDY / subfolder
    for name, file in bundle.files.items():
        _put(home, name, file)
    planned = _plan_as_a_reviewer(home / bundle.study_file, quick=study.quick)
    _require_same_inputs(bundle, points, planned)
    doubts += doubts_about_settings(bundle, points, planned)
    return PackedSweep(
        subfolder=subfolder,
        study_file=bundle.study_file,
        quick=study.quick,
        renamed=bundle.renamed,
        host_programs=bundle.host_programs,
    )


def _guess_folders(study: Study, results: Path, given: Whereabouts) -> list[Path]:
    """Where the study's folder may be. The store has its path as typed, from wherever that was."""
    if given.inputs:
        return [given.inputs]
    guesses = [above / study.folder for above in (Path(), results, *results.absolute().parents)]
    return [given.study.parent, *guesses] if given.study else guesses


def _as_plot_draws_it(swept: Study, file: Path | None, folders: Sequence[Path]) -> Study:
    """With the changes to its figures that its file has had since the sweep."""
    places = (folder / Path(swept.source.name).name for folder in folders)
    found = next(filter(Path.is_file, places), swept.source.name)
    moved = replace(swept, source=replace(swept.source, name=str(found)))
    study = restyled(Results(moved, []), file).study
    assert isinstance(study, Study)
    return study


def _plan_as_a_reviewer(file: Path, *, quick: bool) -> list[Json]:
    """The packed study's points, resolved. That they resolve shows that no file is missing."""
    try:
        return [point.resolved for point in prepare(read_study(file, quick=quick)).points]
    except BadInputError as error:
        cause = str(error).replace(f"{file.parent}/", "")
        raise BadInputError(f"a reviewer could not repeat the study: {cause}") from None


def _require_same_inputs(bundle: Bundle, stored: Sequence[Json], planned: Sequence[Json]) -> None:
    now = input_digests(planned)
    for name, digest in input_digests(stored).items():
        packed = bundle.renamed.get(name, name)
        if packed not in bundle.host_programs and now.get(packed) != digest:
            raise BadInputError(
                f"{name} is not as it was when the runs were made. Restore it, name the folder"
                " that has that version with --inputs, or sweep again"
            )


def _require_finished(found: Sequence[Results], folder: Path) -> None:
    for results in found:
        if any(cell.pending for cell in results.cells):
            raise BadInputError(f"the sweep in {folder / results.name} has not finished; resume it")


def _add_style(root: Path, style: str | None) -> str | None:
    """Returns what names the style within the artifact."""
    if style is None or style in STYLES:
        return style
    find_style(style)  # Refuses a bad one by the name that the user knows.
    _put(root, name := f"{STYLE}/{Path(style).name}", Path(style))
    return name


def _add_instructions(root: Path, manifest: Manifest, found: Sequence[Results]) -> None:
    """The script is the same in every artifact, so that no user's text is ever run by a shell."""
    templates = Environment(
        loader=PackageLoader(__package__), undefined=StrictUndefined, trim_blocks=True
    )
    sweeps = [
        {
            "packed": packed,
            "title": results.study.title,
            "origin": caveats.origin(results.cells, quick=packed.quick),
            "runs": len(results.runs),
            "failed": sum(run["status"] != "ok" for run in results.runs),
            "seconds": sum(run["environment"]["elapsed_s"] for run in results.runs),
            "compilers": sorted(
                {run["environment"].get("compiler") for run in results.runs} - {None}
            ),
        }
        for packed, results in zip(manifest.sweeps, found, strict=True)
    ]
    readme = templates.get_template("README.txt").render(manifest=manifest, sweeps=sweeps)
    _put(root, "README.txt", f"{readme}\n".encode())
    _put(root, _SCRIPT, Path(__file__).with_name("templates") / _SCRIPT)
    (root / _SCRIPT).chmod(0o755)


def _put(folder: Path, name: str, file: Path | bytes) -> None:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(file, bytes):
        path.write_bytes(file)
    else:
        shutil.copy(file, path)  # With its mode, since an outside command has to stay executable.


def _files_in(root: Path) -> list[Path]:
    """Without the locks and the ledgers that drawing and copying have left among the results."""
    return [
        path
        for path in sorted(root.rglob("*"))
        if path.is_file() and not (path.name.startswith(".") and root / RESULTS in path.parents)
    ]


def _write_archive(root: Path, name: str, draft: Path) -> None:
    """With no owner and no date, so that the same results give the same archive."""
    with (
        draft.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as zipped,
        tarfile.open(mode="w", fileobj=zipped) as archive,
    ):
        for path in _files_in(root):
            entry = tarfile.TarInfo(f"{name}/{path.relative_to(root)}")
            entry.size, entry.mtime = path.stat().st_size, _DATE_OF_EVERY_FILE
            entry.mode = 0o755 if path.stat().st_mode & 0o100 else 0o644
            with path.open("rb") as content:
                archive.addfile(entry, content)
